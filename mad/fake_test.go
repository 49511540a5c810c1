package mad

import (
	"bytes"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// fakeWire is a transport whose far side is a function. It stands in for what
// ibsim lacks: delay, silence, reordering, and several classes.
type fakeWire struct {
	far    func(w *fakeWire, d Datagram)
	in     chan Datagram
	closed chan struct{}
	mu     sync.Mutex
	sent   []Datagram
}

func newWire(far func(*fakeWire, Datagram)) *fakeWire {
	return &fakeWire{far: far, in: make(chan Datagram, 1<<12), closed: make(chan struct{})}
}

func (w *fakeWire) Send(d Datagram) error {
	d.MAD = bytes.Clone(d.MAD)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent = append(w.sent, d)
	w.far(w, d)
	return nil
}

func (w *fakeWire) Receive() (Datagram, error) {
	select {
	case d := <-w.in:
		return d, nil
	case <-w.closed:
		return Datagram{}, ErrClosed
	}
}

func (w *fakeWire) Listen(Service) (func() error, error) { return func() error { return nil }, nil }

func (w *fakeWire) Close() error {
	close(w.closed)
	return nil
}

func (w *fakeWire) history() []Datagram {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sent
}

// answer replies to d after a delay, with its own packet as edit leaves it.
func (w *fakeWire) answer(d Datagram, delay time.Duration, edit func(*Packet)) {
	p, _ := Parse(d.MAD)
	if p.Method |= MethodResponse; edit != nil {
		edit(&p)
	}
	b, _ := p.AppendBinary(nil)
	deliver := func() { w.in <- Datagram{Addr: d.Addr, MAD: b} }
	// In a synctest bubble a timer that is due at once runs on its caller's thread, and
	// the race detector can crash there.
	if delay <= 0 {
		go deliver()
		return
	}
	time.AfterFunc(delay, deliver)
}

func openPort(t *testing.T, transport Transport, opts Options) *Port {
	p := NewPort(transport, opts)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p
}

func nodeInfoOf(lid LID) Request {
	return Request{To: Addr{LID: lid}, Packet: Packet{Class: ClassSubnet, Method: MethodGet, Attr: AttrNodeInfo}}
}
