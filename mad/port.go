package mad

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"time"
)

// The defaults of [Options].
const (
	DefaultTimeout    = 250 * time.Millisecond
	DefaultTries      = 4
	DefaultWindow     = 64
	DefaultNodeWindow = 2
)

// Options configures a [Port]. A zero member means its default.
type Options struct {
	// Timeout is the wait for a reply to one try. The subnet administrator,
	// which is software and may have a table to build, is given eight times it.
	Timeout time.Duration
	// Tries is how often a request is sent before its call fails.
	Tries int
	// Window is the most packets in flight in all.
	Window int
	// NodeWindow is the most packets in flight to one LID or directed route.
	NodeWindow int

	// MKey, SMKey, CCKey and BKey go in requests that have no Key of their own:
	// those of subnet management, subnet administration, congestion control and
	// baseboard management.
	MKey, SMKey, CCKey, BKey uint64

	// Trace receives a summary and a hex dump of every packet, without its keys.
	Trace io.Writer
}

func (o *Options) key(c Class) uint64 {
	switch c {
	case ClassSubnet, ClassDirected:
		return o.MKey
	case ClassSA:
		return o.SMKey
	case ClassCongestion:
		return o.CCKey
	case ClassBaseboard:
		return o.BKey
	}
	return 0
}

// Request is a packet and where to send it.
type Request struct {
	To Addr
	Packet
	// Timeout and Tries replace the port's, unless zero.
	Timeout time.Duration
	Tries   int
}

// Message is a packet that arrived.
type Message struct {
	// From is the sender. After a redirection, later calls may go straight there.
	From Addr
	Packet
	// Tries is how many packets a call sent to get this reply.
	Tries int
}

// Stats counts what a port has done.
type Stats struct {
	Sent uint64 // tries, and messages that await no reply
	Lost uint64 // tries that got no reply
}

// Port is an open local port. Its methods may be called from any goroutine.
type Port struct {
	transport Transport
	opts      Options
	received  chan struct{} // closed when the receiving goroutine ends
	closing   func() error

	mu      sync.Mutex
	err     error // why the port no longer works
	tid     uint32
	stats   Stats
	pending map[uint32]*call // by the low half of the TID; the kernel owns the top
	flow    flow
	timer   *time.Timer
	wakeAt  time.Time // when timer fires; zero if it is idle
	servers map[serviceKey]*Server
}

// NewPort starts a port on a transport, which it then owns. Most programs use
// [Open] or [DialSim] instead.
func NewPort(t Transport, opts Options) *Port {
	opts.Timeout = cmp.Or(max(opts.Timeout, 0), DefaultTimeout)
	opts.Tries = cmp.Or(max(opts.Tries, 0), DefaultTries)
	opts.Window = cmp.Or(max(opts.Window, 0), DefaultWindow)
	opts.NodeWindow = cmp.Or(max(opts.NodeWindow, 0), DefaultNodeWindow)
	if opts.Trace != nil {
		t = &tracer{Transport: t, w: opts.Trace}
	}
	p := &Port{
		transport: t,
		opts:      opts,
		received:  make(chan struct{}),
		closing:   sync.OnceValue(t.Close),
		tid:       rand.Uint32(),
		pending:   map[uint32]*call{},
		flow:      newFlow(opts.Window, opts.NodeWindow),
		servers:   map[serviceKey]*Server{},
	}
	go p.receive()
	return p
}

// Options returns the port's options, with the defaults filled in.
func (p *Port) Options() Options { return p.opts }

// Stats returns the counts so far.
func (p *Port) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stats
}

// Close fails every call under way with [ErrClosed] and releases the transport.
// It must not be called from a callback of [Port.Go].
func (p *Port) Close() error {
	p.fail(ErrClosed)
	err := p.closing()
	<-p.received
	return err
}

// Call sends a request and waits for its reply. It tries again after silence or
// a busy status, and follows redirection. Errors are of type [*CallError]; if
// the cause is a [Status], the reply comes with it.
func (p *Port) Call(ctx context.Context, req Request) (Message, error) {
	type result struct {
		reply Message
		err   error
	}
	done := make(chan result, 1)
	p.Go(ctx, req, func(reply Message, err error) {
		reply.Data = bytes.Clone(reply.Data)
		done <- result{reply, err}
	})
	select {
	case r := <-done:
		return r.reply, r.err
	case <-ctx.Done():
		return Message{}, req.failure(0, context.Cause(ctx))
	}
}

// Go is [Port.Call] without the waiting, for scans of thousands of nodes. Any
// number of calls may be queued. Once ctx ends no further try is sent.
//
// done is called exactly once, on some other goroutine. It must not block, but
// may call Go. The reply's Data is valid only until it returns.
func (p *Port) Go(ctx context.Context, req Request, done func(Message, error)) {
	c := spareCalls.Get().(*call)
	c.ctx, c.req, c.done = ctx, req, done
	err := p.prepare(c)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err = cmp.Or(err, p.err); err != nil {
		go c.finish(Message{}, err)
		return
	}
	p.flow.add(c)
	p.pump()
}

// Send sends a packet that expects no reply, such as a trap. A zero TID is
// replaced by a fresh one.
func (p *Port) Send(to Addr, packet Packet) error {
	d, err := p.encode(to, packet, nil)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if packet.TID == 0 && !packet.IsResponse() {
		p.stamp(d.MAD)
	}
	return p.send(d)
}

// encode fits a packet to its address, and appends it to buf.
func (p *Port) encode(to Addr, packet Packet, buf []byte) (Datagram, error) {
	const generalQP, generalQKey = 1, 0x80010000
	request := !packet.IsResponse()
	switch {
	case !packet.Class.IsSubnet():
		if to.IsDirected() {
			return Datagram{}, errors.New("only subnet management can use a directed route; this class needs a LID")
		}
		to.QP, to.QKey = cmp.Or(to.QP, generalQP), cmp.Or(to.QKey, generalQKey)
	case request && to.IsDirected():
		to.LID = cmp.Or(to.LID, PermissiveLID)
		if to.LID != PermissiveLID && to.ReturnLID == 0 {
			return Datagram{}, errors.New("a combined address needs its ReturnLID")
		}
		packet.Class, packet.Directed = ClassDirected, Directed{Path: to.Route, SLID: to.ReturnLID}
	case request:
		packet.Class = ClassSubnet
	}
	if packet.Class.HasOUI() && packet.OUI == 0 {
		return Datagram{}, fmt.Errorf("vendor class %#02x needs an OUI", uint8(packet.Class))
	}
	if request {
		packet.Key = cmp.Or(packet.Key, p.opts.key(packet.Class))
	}
	b, err := packet.AppendBinary(buf)
	return Datagram{Addr: to, MAD: b}, err
}

func (p *Port) receive() {
	defer close(p.received)
	for {
		d, err := p.transport.Receive()
		if err != nil {
			p.fail(err)
			return
		}
		header, err := parseHeader(d.MAD)
		switch {
		case err != nil: // Nothing says whose it is.
		case d.Err != nil:
			p.settle(header.Class, Message{Packet: header}, d.Err)
		default:
			packet, err := Parse(d.MAD)
			if header.IsResponse() {
				packet.TID = header.TID
				p.settle(header.Class, Message{From: d.Addr, Packet: packet}, err)
			} else if err == nil {
				p.deliver(Message{From: d.Addr, Packet: packet})
			}
		}
	}
}

// fail ends every call, and all later ones, with err.
func (p *Port) fail(err error) {
	p.mu.Lock()
	if p.err != nil {
		p.mu.Unlock()
		return
	}
	p.err = err
	calls := p.flow.drain()
	for _, c := range p.pending {
		calls = append(calls, c)
	}
	clear(p.pending)
	if p.timer != nil {
		p.timer.Stop()
	}
	for _, s := range p.servers {
		s.end(err)
	}
	p.mu.Unlock()
	for _, c := range calls {
		c.finish(Message{}, err)
	}
}
