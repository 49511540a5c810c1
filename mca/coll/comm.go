package coll

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/mca/btl"
)

// Comm runs the collectives of one communicator. It is safe for concurrent use.
//
// Calls are numbered in the order in which they are made. One that is refused,
// for its arguments or because its context has ended, keeps its number: if all
// ranks' calls are refused they still agree, and otherwise they find out. Once a
// call has failed in any other way, all later ones fail too, on every rank.
type Comm struct {
	turns turns
	news  news

	// The rest belongs to the call whose turn it is.
	top       Module
	all       Group
	call      Call
	nested    []*Call
	depth     int
	lent      Envelope // to the transport
	scratch   arena
	transport Transport
	history   history
	life      Life
	parted    bool // Close has started all its messages

	starter Starter // top, if it is one
	// These are bound once, so that Start need not allocate.
	resume func(context.Context) error
	ready  func(patient bool) bool
}

// Life is how long a communicator is expected to be in use. Its ranks agree on that.
type Life bool

// A communicator is known to last, like that of a whole job, or may see only a few calls.
const (
	Lasting Life = true
	Brief   Life = false
)

// NewComm returns a communicator's collectives. It does not communicate.
func (s *Stack) NewComm(t Transport, life Life) *Comm {
	c := &Comm{transport: t, top: basic{}, life: life}
	c.all = Group{comm: c, rank: t.Rank(), size: t.Size()}
	c.news.failsAt.Store(math.MaxUint64)
	if t.Size() > 1 {
		for _, offer := range slices.Backward(s.offers) {
			c.top = offer.Component.Open(&c.all, c.top)
		}
	}
	c.resume = func(ctx context.Context) error { return c.run(ctx, nil, inBackground) }
	if c.starter, _ = c.top.(Starter); c.starter != nil {
		c.ready = c.starter.Ready
	}
	t.Listen((*listener)(c))
	return c
}

// Run makes a blocking call, after all earlier ones. It may change the call, but
// does not keep it.
func (c *Comm) Run(ctx context.Context, call *Call) error { return c.run(ctx, call, inForeground) }

// awaitForeground takes the turn for a blocking call that did not find it free.
func (c *Comm) awaitForeground(ctx context.Context) error {
	if c.retry(inForeground) {
		return nil
	}
	turn, err := c.queue(inForeground)
	if err != nil {
		return err
	}
	return c.awaitTurn(ctx, turn, inForeground)
}

// retry takes the turn if that was only held by a call that was ready to end.
func (c *Comm) retry(m manner) bool {
	c.transport.Hurry(m == inForeground || !c.transport.Endpoint().Crowded())
	return c.turns.tryEnter(m)
}

// queue takes a place behind the calls that have not ended.
func (c *Comm) queue(m manner) (<-chan struct{}, error) {
	turn, err := c.turns.enter(m)
	c.transport.Hurry(false)
	return turn, err
}

// awaitTurn leaves a refused call in the queue if ctx ends first.
func (c *Comm) awaitTurn(ctx context.Context, turn <-chan struct{}, m manner) error {
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
	}
	if m == inForeground {
		c.turns.demote()
	}
	go func() {
		<-turn
		c.history.add(signature(refused), Byte)
		c.turns.leave(inBackground)
	}()
	return ctx.Err()
}

var errPanic = errors.New("its reduction panicked")

// admit numbers a call whose turn it is. If it refuses the call, it ends the turn.
func (c *Comm) admit(ctx context.Context, call *Call, m manner) error {
	s, err := call.check(c.all.rank, c.all.size)
	if err != nil {
		return c.refuse(fmt.Errorf("%v: %w", call.Kind, err), m)
	} else if err := ctx.Err(); err != nil {
		return c.refuse(err, m)
	}
	c.history.add(s, call.Type)
	c.call = *call
	return nil
}

// run runs a call and ends its turn. One in the background has been admitted, and is not passed.
func (c *Comm) run(ctx context.Context, call *Call, m manner) (err error) {
	if m == inForeground {
		if !c.turns.tryEnter(m) {
			err = c.awaitForeground(ctx)
		}
		if err == nil {
			err = c.admit(ctx, call, m)
		}
		if err != nil {
			return err
		}
	}
	defer func() {
		if err != nil {
			err = c.fail(ctx, err)
			c.news.heard.Store(true)
		}
		c.call = Call{}
		c.scratch.reset()
		c.turns.leave(m)
	}()
	if c.doomed() {
		return btl.ErrClosed // The failure that is known takes its place.
	}
	if overlap(c.call.Dst, c.call.Src) {
		c.all.separate(&c.call)
	}
	if call := &c.call; memcopy.Fresh(call.Dst) && (c.all.rank != call.Root || !call.Kind.In(1<<Bcast|1<<Exscan)) {
		memcopy.Populate(call.Dst)
	}
	err = errPanic
	return c.top.Run(ctx, &c.all, &c.call)
}

func (c *Comm) refuse(err error, m manner) error {
	c.history.add(signature(refused), Byte)
	c.turns.leave(m)
	return err
}

// doomed reports whether the latest call is among those that have failed.
func (c *Comm) doomed() bool { return c.history.latest.Load() >= c.news.failsAt.Load() }

// envelope returns that of the latest call.
func (c *Comm) envelope() *Envelope {
	e := c.history.entry(c.history.latest.Load())
	c.lent = Envelope{Tag: int32(c.history.before >> 33), Signature: e.signature.Load(), Type: e.typ.Load()}
	return &c.lent
}

// Unheard returns the communicator's failure, unless a call or Unheard has
// returned it before.
func (c *Comm) Unheard() error {
	if err := c.news.cause(); err != nil && !c.news.heard.Swap(true) {
		return err
	}
	return nil
}
