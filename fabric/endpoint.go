package fabric

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/gomca/gomca/internal/dl"
)

// A port is what active, passive and scalable endpoints share.
type port struct{ object }

// Name returns the raw address at which peers reach the endpoint (fi_getname).
// Many providers have one only after Enable or Listen.
func (p *port) Name() ([]byte, error) {
	return p.readAddress(func(buf, size uintptr) error { return p.call(opGetName, buf, size) })
}

// SetName chooses the endpoint's address, before it is enabled (fi_setname).
func (p *port) SetName(raw []byte) error {
	var mem arena
	defer mem.free()
	return p.locked(opSetName, mem.address(raw), uintptr(len(raw)))
}

// Option returns a setting (fi_getopt).
func (p *port) Option(name Option) (int, error) {
	var value [8]byte
	err := p.RawOption(name, value[:])
	return int(binary.NativeEndian.Uint64(value[:])), err
}

// SetOption changes a setting (fi_setopt).
func (p *port) SetOption(name Option, value int) error {
	return p.SetRawOption(name, binary.NativeEndian.AppendUint64(nil, uint64(value)))
}

// RawOption fills value with a setting that is not a size, such as one that a
// provider defines.
func (p *port) RawOption(name Option, value []byte) error {
	var mem arena
	defer mem.free()
	_, size := place(&mem, len(value))
	return p.withBytes(value, func(addr uintptr) error { return p.option(opGetOpt, name, addr, size) })
}

// SetRawOption changes a setting that is not a size.
func (p *port) SetRawOption(name Option, value []byte) error {
	return p.withBytes(slices.Clone(value), func(addr uintptr) error { return p.option(opSetOpt, name, addr, uintptr(len(value))) })
}

func (p *port) option(op *op, name Option, value, size uintptr) error {
	// The shm of 1.x keeps options in a structure that enabling makes.
	if e, ok := p.self.(*Endpoint); ok && p.fid != 0 && !e.enabled && p.fab.provider == "shm" && p.fab.lib.version.Major() == 1 {
		return p.fail(op, ErrBadState, "in this release the endpoint has options only once it is enabled")
	}
	return p.call(op, optEndpoint, uintptr(name), value, size)
}

// enable is fi_enable, in which providers start threads and make files.
func (p *port) enable() (err error) {
	dl.KeepSignals(func() { err = p.control("fi_enable", ctlEnable, 0) })
	return err
}

// Endpoint transfers data (struct fid_ep). It is an active endpoint, a context
// of a scalable one, a shared receive context or an alias.
//
// The methods that post an operation return [ErrAgain] if the provider has no
// room. Otherwise the operation ends with a [Completion] that carries its id, and
// until then the provider owns the buffers.
type Endpoint struct {
	port
	*path
	txFlags, rxFlags Flags // for the operations that take none
	mrLocal          bool  // whether the domain demands MRLocal
}

// A path is the state that an endpoint shares with its aliases.
type path struct {
	domain  *Domain
	root    *object // what regions are bound to
	info    Info
	enabled bool
	av      *AV
	tx, rx  side
	hasEQ   bool
	cqs     []*CQ     // that may report its operations
	shared  *Endpoint // its shared receive context
	groups  []Addr
	claimed map[uint64]*slot
	atomics *atomicLimits
}

// A side is the transmit or the receive half of an endpoint.
type side struct {
	usable    bool
	reports   bool // whether it has a CQ
	selective bool // whether the CQ reports only operations with FlagCompletion
}

func (d *Domain) newEndpoint(info *Info) *Endpoint {
	e := &Endpoint{path: &path{domain: d, info: *info}, txFlags: info.Tx.OpFlags, rxFlags: info.Rx.OpFlags}
	e.mrLocal = d.info.Domain.MRMode&MRLocal != 0
	e.root, e.tx.usable, e.rx.usable = &e.object, true, true
	e.info.Endpoint.MaxMsgSize = min(info.Endpoint.MaxMsgSize, math.MaxInt64)
	e.cleanups = append(e.cleanups, func() { d.fab.slots.abandon(e.path) })
	return e
}

// OpenEndpoint opens an active endpoint (fi_endpoint). With the Info of an
// [EventConnRequest], it is the endpoint that accepts that request.
func (d *Domain) OpenEndpoint(info *Info) (*Endpoint, error) {
	d.lock()
	defer d.unlock()
	var handle uintptr
	if info.request != nil {
		var err error
		if handle, err = info.request.take(&d.object, opEndpoint); err != nil {
			return nil, err
		}
	}
	e := d.newEndpoint(info)
	return opened(e, d.openDevice(e, opEndpoint, info, handle))
}

// Bind attaches an [AV], a [CQ], a [Counter], an [EQ] or a shared context, before
// the endpoint is enabled (fi_ep_bind). For a queue or a counter, flags say which
// operations it reports, as in FlagTransmit|FlagRecv.
func (e *Endpoint) Bind(to Object, flags Flags) error {
	e.lock()
	defer e.unlock()
	if err := e.bind(to, flags); err != nil {
		return err
	}
	switch to := to.(type) {
	case *AV:
		e.av = to
	case *EQ:
		e.hasEQ = true
	case *Endpoint:
		e.shared, e.rx.usable = to, false
	case *CQ:
		e.cqs = append(e.cqs, to)
		selective := flags&FlagSelectiveCompletion != 0
		if flags&FlagTransmit != 0 {
			e.tx.reports, e.tx.selective = true, selective
		}
		if flags&FlagRecv != 0 {
			e.rx.reports, e.rx.selective = true, selective
		}
	}
	if e.shared != nil {
		// What is posted to a shared context completes at one of its endpoints.
		e.shared.cqs = slices.DeleteFunc(e.shared.cqs, func(q *CQ) bool { return q.fid == 0 || slices.Contains(e.cqs, q) })
		e.shared.cqs = append(e.shared.cqs, e.cqs...)
	}
	return nil
}

// Enable makes the endpoint ready for operations, once everything is bound to it
// (fi_enable).
func (e *Endpoint) Enable() error {
	e.lock()
	defer e.unlock()
	return e.ensureEnabled()
}

func (e *Endpoint) ensureEnabled() error {
	op := &op{name: "fi_enable"}
	connected := e.info.Endpoint.Type == EndpointMsg
	switch {
	case e.fid == 0:
		return e.fail(op, ErrClosed, "")
	case e.enabled:
		return nil
	case !connected && e.av == nil:
		return e.fail(op, errNoAV, "")
	case connected && !e.hasEQ && !slices.ContainsFunc(e.domain.holds, isEQ):
		return e.fail(op, errNoEQ, "")
	}
	err := e.enable()
	e.enabled = err == nil
	return err
}

// prepareToClose lends an address vector to an endpoint that never got one. In
// release 1.17, rxm and net follow the null pointer as they close it.
//
// An enabled endpoint of rxm leaves its queues and counters a callback with a pointer
// to itself, which fi_trywait would call.
func (e *Endpoint) prepareToClose() {
	if e.enabled && strings.HasSuffix(e.fab.provider, ";ofi_rxm") {
		for _, held := range e.holds {
			if w, ok := held.self.(Waitable); ok {
				w.waits().sleepsOn.spoiled = true
			}
		}
	}
	if e.fid == 0 || e.av != nil || e.enabled || e.root != &e.object || e.info.Endpoint.Type != EndpointRDM {
		return
	}
	av := new(AV)
	_, attr := place(&av.mem, cAVAttr{count: 1})
	if e.domain.open(av, opAVOpen, attr) == nil {
		_ = e.bindOnly(av, 0) // the close goes ahead in any case
		e.cleanups = append(e.cleanups, func() { _ = av.close() })
	}
}

func isEQ(o *object) bool {
	_, ok := o.self.(*EQ)
	return ok
}

// Cancel asks that an outstanding operation with this id be given up (fi_cancel).
// It still ends with a completion, whose error is [ErrCanceled] if the request
// came in time. An id that is not outstanding is ignored.
func (e *Endpoint) Cancel(id uint64) error {
	e.lock()
	defer e.unlock()
	if _, err := e.lookup(opCancel); err != nil {
		return err
	}
	for _, s := range e.fab.slots.all {
		if s.path == e.path && s.id == id && s.state == posted {
			s.canceled = true
			return e.call(opCancel, s.context)
		}
	}
	return nil
}

// TxSizeLeft returns how many more operations can surely be transmitted without
// [ErrAgain] (fi_tx_size_left).
func (e *Endpoint) TxSizeLeft() (int, error) { return e.sizeLeft(opTxSizeLeft) }

// RxSizeLeft returns how many more receives can surely be posted
// (fi_rx_size_left).
func (e *Endpoint) RxSizeLeft() (int, error) { return e.sizeLeft(opRxSizeLeft) }

func (e *Endpoint) sizeLeft(op *op) (int, error) {
	e.lock()
	defer e.unlock()
	return e.count(op)
}

// OpFlags returns the flags of the operations that take none, for the side
// FlagTransmit or FlagRecv (FI_GETOPSFLAG).
func (e *Endpoint) OpFlags(side Flags) (Flags, error) {
	var mem arena
	defer mem.free()
	flags, addr := place(&mem, side)
	e.lock()
	defer e.unlock()
	err := e.control("fi_control(FI_GETOPSFLAG)", ctlGetOpsFlag, addr)
	return *flags &^ side, err
}

// SetOpFlags changes what [Endpoint.OpFlags] returns. The flags include the side
// (FI_SETOPSFLAG).
func (e *Endpoint) SetOpFlags(flags Flags) error {
	var mem arena
	defer mem.free()
	_, addr := place(&mem, flags)
	e.lock()
	defer e.unlock()
	err := e.control("fi_control(FI_SETOPSFLAG)", ctlSetOpsFlag, addr)
	if err == nil {
		e.noteOpFlags(flags)
	}
	return err
}

func (e *Endpoint) noteOpFlags(flags Flags) {
	if flags&FlagTransmit != 0 {
		e.txFlags = flags
	} else {
		e.rxFlags = flags
	}
}

// Alias returns a second handle on the endpoint, whose operations have other
// flags, given as for [Endpoint.SetOpFlags] (fi_ep_alias).
func (e *Endpoint) Alias(flags Flags) (*Endpoint, error) {
	e.lock()
	defer e.unlock()
	alias := &Endpoint{path: e.path, txFlags: e.txFlags, rxFlags: e.rxFlags, mrLocal: e.mrLocal}
	alias.noteOpFlags(flags)
	return opened(alias, e.openWith(alias, func(result uintptr) error {
		_, addr := place(&alias.mem, cAlias{fid: result, flags: flags})
		return e.control("fi_ep_alias", ctlAlias, addr)
	}))
}
