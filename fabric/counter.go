package fabric

import (
	"context"
	"errors"
)

// Counter counts the operations that completed, and those that failed (struct
// fid_cntr).
type Counter struct{ waitable }

// CounterAttr describes a counter (struct fi_cntr_attr).
type CounterAttr struct {
	Wait    WaitObj
	WaitSet *WaitSet // in place of Wait
}

// OpenCounter opens a counter (fi_cntr_open).
func (d *Domain) OpenCounter(attr CounterAttr) (*Counter, error) {
	n, err := d.openCounter(attr)
	if attr.Wait != WaitFD || attr.WaitSet != nil || !errors.Is(err, errors.ErrUnsupported) {
		return n, err
	}
	// Most providers' counters have a descriptor only as members of a wait set.
	set, setErr := d.fab.OpenWaitSet()
	if setErr != nil {
		return nil, err
	}
	if n, err = d.openCounter(CounterAttr{WaitSet: set}); err != nil {
		return nil, errors.Join(err, set.Close())
	}
	d.lock()
	defer d.unlock()
	n.cleanups = append(n.cleanups, func() { _ = set.close() }) // else the fabric's close reports it
	return n, nil
}

func (d *Domain) openCounter(attr CounterAttr) (*Counter, error) {
	n := new(Counter)
	c, addr := place(&n.mem, cCounterAttr{})
	d.lock()
	defer d.unlock()
	return opened(n, d.openWaitable(n, opCounterOpen, addr, attr.Wait, attr.WaitSet, &c.waitObj, &c.waitSet))
}

// Read returns the number of successes (fi_cntr_read).
func (n *Counter) Read() (uint64, error) { return n.read(opCounterRead) }

// ReadErr returns the number of failures (fi_cntr_readerr).
func (n *Counter) ReadErr() (uint64, error) { return n.read(opCounterReadErr) }

func (n *Counter) read(op *op) (uint64, error) {
	n.lock()
	defer n.unlock()
	value, err := n.raw(op)
	return uint64(value), err
}

// Add adds to the successes (fi_cntr_add).
func (n *Counter) Add(value uint64) error { return n.locked(opCounterAdd, uintptr(value)) }

// Set sets the successes (fi_cntr_set).
func (n *Counter) Set(value uint64) error { return n.locked(opCounterSet, uintptr(value)) }

// AddErr adds to the failures (fi_cntr_adderr).
func (n *Counter) AddErr(value uint64) error { return n.locked(opCounterAddErr, uintptr(value)) }

// SetErr sets the failures (fi_cntr_seterr).
func (n *Counter) SetErr(value uint64) error { return n.locked(opCounterSetErr, uintptr(value)) }

// Wait waits until the successes reach threshold, as fi_cntr_wait does. It fails
// if the number of failures changes first, and returns early with the context's
// error or [ErrClosed].
func (n *Counter) Wait(ctx context.Context, threshold uint64) error {
	op := &op{name: "fi_cntr_wait"}
	before, err := n.ReadErr()
	if err != nil {
		return err
	}
	return n.wait(ctx, op, func() (bool, error) {
		if value, err := n.Read(); value >= threshold || err != nil {
			return true, err
		}
		failures, err := n.ReadErr()
		if err == nil && failures != before {
			err = n.fail(op, errAvail, "the count of failures went from %d to %d", before, failures)
		}
		return false, err
	})
}
