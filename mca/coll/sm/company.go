package sm

import (
	"slices"
	"sync/atomic"

	"github.com/gomca/gomca/internal/order"
	"github.com/gomca/gomca/mca/btl"
)

const (
	// locateEvery is how many waits go to one look at where the ranks are.
	locateEvery = 16
	// Among more ranks on a core, one switch is too small a part to be worth a wrong guess.
	mostMates = 7
)

// company is what a rank knows of those that share its core. The last of them to post
// has nobody to yield to, and saves a switch if it spins until the other cores are through.
type company struct {
	cores []atomic.Uint64 // by rank, one more than the core where it last looked
	mates []int
	waits uint
}

// lastOnCore reports whether this rank has a few mates, and they have all posted.
func (b *board) lastOnCore(s *step) bool {
	if b.waits++; b.waits%locateEvery == 1 && b.ep.Yields() {
		b.locate(b.me)
	}
	return len(b.mates) > 0 && len(b.mates) <= mostMates && !slices.ContainsFunc(b.mates, func(rank int) bool {
		g := b.posted(s, rank)
		return !g.reached()
	})
}

func (c *company) locate(me int) {
	here := uint64(btl.Core() + 1)
	if c.cores[me].Load() != here {
		c.cores[me].Store(here)
	}
	c.mates = c.mates[:0]
	for rank := range c.cores {
		if rank != me && c.cores[rank].Load() == here {
			c.mates = append(c.mates, rank)
		}
	}
}

func spin(ready func() bool) bool {
	for range patience {
		if order.Pause(); ready() {
			return true
		}
	}
	return false
}
