package fabric

import (
	"context"
	"errors"
	"slices"

	"github.com/gomca/gomca/internal/dl"
)

// WaitSet is one descriptor for several queues and counters (struct fid_wait),
// which join it through their attributes.
type WaitSet struct{ waitable }

// OpenWaitSet opens a wait set (fi_wait_open).
func (f *Fabric) OpenWaitSet() (*WaitSet, error) {
	s := new(WaitSet)
	c, addr := place(&s.mem, cWaitAttr{})
	f.lock()
	defer f.unlock()
	return opened(s, f.openWaitable(s, opWaitOpen, addr, WaitFD, nil, &c.waitObj, nil))
}

// Wait waits until a member may have something to read (fi_wait). It returns early
// with the context's error or [ErrClosed].
func (s *WaitSet) Wait(ctx context.Context) error {
	return s.wait(ctx, opWait, func() (bool, error) {
		err := s.locked(opWait, 0)
		if errors.Is(err, errTimedOut) || errors.Is(err, ErrAgain) {
			return false, nil
		}
		return true, err
	})
}

// PollSet advances several queues and counters at once (struct fid_poll).
type PollSet struct {
	object
	contexts uintptr // room for maxBatch results
}

// OpenPollSet opens a poll set (fi_poll_open).
func (d *Domain) OpenPollSet() (*PollSet, error) {
	s := new(PollSet)
	_, addr := place(&s.mem, cPollAttr{})
	s.contexts = s.mem.alloc(maxBatch * sizeOf[uintptr]())
	d.lock()
	defer d.unlock()
	return opened(s, d.open(s, opPollOpen, addr))
}

// Add adds a [CQ] or a [Counter] (fi_poll_add).
func (s *PollSet) Add(member Waitable) error {
	s.lock()
	defer s.unlock()
	fid, err := s.sibling(opPollAdd, member)
	if err != nil {
		return err
	}
	if slices.Contains(s.holds, member.base()) {
		return s.fail(opPollAdd, ErrInvalid, "the %T is a member already", member)
	}
	if err = s.call(opPollAdd, fid, 0); err == nil {
		s.hold(member.base())
	}
	return err
}

// Remove takes a member out (fi_poll_del).
func (s *PollSet) Remove(member Waitable) error {
	s.lock()
	defer s.unlock()
	i := slices.Index(s.holds, member.base())
	if i < 0 && s.fid != 0 {
		return s.fail(opPollDel, ErrInvalid, "the %T is not a member", member)
	}
	err := s.call(opPollDel, member.base().fid, 0)
	if err == nil {
		s.holds[i].users--
		s.holds = slices.Delete(s.holds, i, i+1)
	}
	return err
}

// Poll advances the members, and fills ready with those that may have something
// to read (fi_poll). It returns how many.
func (s *PollSet) Poll(ready []Waitable) (int, error) {
	s.lock()
	defer s.unlock()
	n, err := s.count(opPoll, s.contexts, uintptr(min(len(ready), maxBatch)))
	if errors.Is(err, ErrAgain) {
		return 0, nil
	}
	found := 0
	for _, fid := range dl.Slice[uintptr](s.contexts, min(n, len(ready), maxBatch)) {
		if member, ok := s.fab.objects[fid].(Waitable); ok {
			ready[found] = member
			found++
		}
	}
	return found, err
}
