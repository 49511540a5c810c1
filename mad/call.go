package mad

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gomca/gomca/mad/field"
)

const (
	saTimeoutFactor = 8
	maxRedirects    = 3

	// A packet that is unanswered after this fraction of the timeout has been
	// handled or dropped, and fills no buffer on the way. It then leaves the
	// port's window, so that dead nodes time out side by side.
	leasesPerTimeout = 25
)

// call is a request from Go until its callback. It is in exactly one place:
// the port's flow while it waits, or the port's pending map while a try is out.
// Whoever takes it from there, under the port's lock, owns it.
type call struct {
	ctx  context.Context
	req  Request
	done func(Message, error)

	out       Datagram
	buf       [Size]byte
	class     Class // as sent
	tries     int
	redirects int
	sentAt    time.Time
	busy      bool // the latest try was answered "busy"

	// These belong to flow.
	next   *call
	node   *node
	leased bool
}

var spareCalls = sync.Pool{New: func() any { return new(call) }}

func (r *Request) failure(tries int, err error) error {
	return &CallError{To: r.To, Class: r.Class, Method: r.Method, Attr: r.Attr, Tries: tries, Err: err}
}

func (c *call) finish(reply Message, err error) {
	if err != nil {
		err = c.req.failure(c.tries, err)
	}
	reply.Tries = c.tries
	done := c.done
	*c = call{}
	spareCalls.Put(c)
	done(reply, err)
}

func (p *Port) prepare(c *call) (err error) {
	if c.req.IsResponse() {
		return errors.New("a response cannot be a call")
	}
	if c.out, err = p.encode(c.req.To, c.req.Packet, c.buf[:0]); err != nil {
		return err
	}
	class, _ := field.HeaderMgmtClass.Get(c.out.MAD)
	c.class = Class(class)
	c.out.Timeout = p.opts.Timeout
	if c.class == ClassSA {
		c.out.Timeout *= saTimeoutFactor
	}
	c.out.Timeout = cmp.Or(max(c.req.Timeout, 0), c.out.Timeout)
	c.req.Tries = cmp.Or(max(c.req.Tries, 0), p.opts.Tries)
	return nil
}

// The methods from here to settle run under p.mu.

// stamp gives an encoded packet a fresh TID. Each try has its own, since the
// kernel refuses one that it still waits on.
func (p *Port) stamp(mad []byte) uint32 {
	p.tid++
	_ = field.HeaderTID.Set(mad, uint64(p.tid)) // an encoded packet has room
	return p.tid
}

func (p *Port) send(d Datagram) error {
	if p.err != nil {
		return p.err
	}
	p.stats.Sent++
	return p.transport.Send(d)
}

// pump sends as many waiting calls as the windows allow.
func (p *Port) pump() {
	for c := p.flow.next(); c != nil; c = p.flow.next() {
		tid := p.stamp(c.out.MAD)
		err := context.Cause(c.ctx)
		if err == nil {
			c.tries++
			err = p.send(c.out)
		}
		if err != nil {
			p.flow.remove(c)
			go c.finish(Message{}, err)
			continue
		}
		c.sentAt, c.busy = time.Now(), false
		p.pending[tid] = c
		p.wakeBy(p.due(c))
	}
}

// due returns when a pending call next needs attention.
func (p *Port) due(c *call) time.Time {
	if c.leased {
		return c.sentAt.Add(min(c.out.Timeout, p.opts.Timeout/leasesPerTimeout))
	}
	return c.sentAt.Add(c.out.Timeout)
}

func (p *Port) wakeBy(t time.Time) {
	if !p.wakeAt.IsZero() && !t.Before(p.wakeAt) {
		return
	}
	p.wakeAt = t
	if p.timer == nil {
		p.timer = time.AfterFunc(time.Until(t), p.expire)
	} else {
		p.timer.Reset(time.Until(t))
	}
}

// retry queues another try after a failed one, and reports whether any is left.
func (p *Port) retry(c *call) bool {
	if !c.busy {
		p.stats.Lost++
	}
	if c.tries-c.redirects >= c.req.Tries {
		p.flow.remove(c)
		return false
	}
	p.flow.retry(c)
	return true
}

// settle gives the outcome of a try to its call: a reply, or why there is none.
// What matches no call is late or a duplicate.
func (p *Port) settle(class Class, reply Message, err error) {
	tid := uint32(reply.TID)
	p.mu.Lock()
	c := p.pending[tid]
	if c == nil || c.class != class {
		p.mu.Unlock()
		return
	}
	if err == nil && reply.Status&StatusBusy != 0 && c.tries-c.redirects < c.req.Tries {
		c.busy = true // Its timeout is the pause before the next try.
		p.mu.Unlock()
		return
	}
	delete(p.pending, tid)
	again := false
	switch {
	case errors.Is(err, ErrTimeout):
		again = p.retry(c)
	case err == nil && reply.Status&StatusRedirect != 0 && c.redirect(reply.Data):
		p.flow.remove(c)
		p.flow.add(c)
		again = true
	default:
		p.flow.answered(c, c.tries-c.redirects > 1)
	}
	p.pump()
	p.mu.Unlock()
	if again {
		return
	}
	if err == nil {
		err = reply.check()
	}
	c.finish(reply, err)
}

// check returns the error that a well-formed reply amounts to.
func (m *Message) check() error {
	if m.Status != 0 {
		return m.Status
	}
	if m.isTable() {
		_, err := m.stride()
		return err
	}
	return nil
}

// redirect points the call at the address in a ClassPortInfo, if it may go on.
func (c *call) redirect(data []byte) bool {
	var info ClassPortInfo
	if c.class.IsSubnet() || c.redirects == maxRedirects || Unmarshal(data, &info) != nil || !info.RedirectLID.IsUnicast() {
		return false
	}
	to := &c.out.Addr
	to.LID, to.GID, to.SL = info.RedirectLID, info.RedirectGID, info.RedirectSL
	to.QP, to.QKey = cmp.Or(info.RedirectQP, to.QP), cmp.Or(info.RedirectQKey, to.QKey)
	c.redirects++
	return true
}

// expire ends the leases and tries whose time is up.
func (p *Port) expire() {
	var failed []*call
	p.mu.Lock()
	now := time.Now()
	p.wakeAt = time.Time{}
	for tid, c := range p.pending {
		if !p.due(c).After(now) {
			p.flow.release(c)
		}
		if due := p.due(c); due.After(now) {
			p.wakeBy(due)
			continue
		}
		delete(p.pending, tid)
		if !p.retry(c) {
			failed = append(failed, c)
		}
	}
	p.pump()
	p.mu.Unlock()
	for _, c := range failed {
		c.finish(Message{}, ErrTimeout)
	}
}
