package coll

import (
	"context"
	"errors"

	"github.com/gomca/gomca/mca/btl"
)

// Close makes later calls fail with [btl.ErrClosed], and returns at once. It is
// called once, and the caller must then call finish.
//
// Finish waits for the calls under way and for every rank's Close, and then frees
// the modules and abandons the transport. It returns nil if all ranks have made
// the same calls and none has failed.
func (c *Comm) Close() (finish func() error) {
	turn, err := c.turns.enter(lastOfAll)
	if err != nil {
		return func() error { return err }
	}
	select {
	case <-turn:
		c.parted = c.part()
		return c.meet
	default:
		return func() error {
			c.transport.Hurry(false)
			<-turn
			c.part()
			return c.meet()
		}
	}
}

// Parted reports whether Close has started all the messages that its finish waits for. No
// rank then needs finish to be called soon, which may spare a runtime a goroutine.
func (c *Comm) Parted() bool { return c.parted }

// mostNeighbours is how many ranks of a host tell each other in one round. More would use
// up rings and connections on links that the program may not need.
const mostNeighbours = 8

// partsInOneRound is false for a lasting communicator, to which a goroutine is no great cost.
func (c *Comm) partsInOneRound() bool {
	g := &c.all
	if c.life == Lasting || g.size > mostNeighbours {
		return false
	}
	for rank := range g.size {
		if g.Peer(rank).Host() != g.Peer(0).Host() {
			return false
		}
	}
	return true
}

// part numbers the last call, and reports whether it has started its only round.
func (c *Comm) part() bool {
	g := &c.all
	if c.history.add(signature(closing), Byte); c.doomed() || !c.partsInOneRound() {
		return false
	}
	for i := 1; i < g.size; i++ {
		g.Recv(nil, (g.rank+g.size-i)%g.size)
		g.Send(nil, (g.rank+i)%g.size)
	}
	return true
}

func (c *Comm) meet() (err error) {
	ctx := context.Background()
	switch {
	case c.doomed():
		err = btl.ErrClosed
	case c.partsInOneRound():
		err = c.all.Wait(ctx)
	default:
		err = disseminate(ctx, &c.all)
	}
	if err != nil {
		err = c.fail(ctx, err)
	}
	c.transport.Abandon(btl.ErrClosed)
	return errors.Join(err, c.top.Close())
}

// Stop makes the calls under way fail with [btl.ErrClosed], and Close's finish
// too, without a word to the other ranks. It is for a rank that leaves the job.
func (c *Comm) Stop() {
	c.news.learn(failure{cause: btl.ErrClosed})
	c.news.heard.Store(true)
	c.transport.Abandon(btl.ErrClosed)
}
