package sm

import (
	"slices"
	"sync/atomic"

	"github.com/gomca/gomca/internal/cores"
	"github.com/gomca/gomca/internal/order"
)

const (
	// locateEvery is how many waits go to one look at where the ranks are.
	locateEvery = 16
	// Among more ranks on a core, one switch is too small a part to be worth a wrong guess.
	mostMates = 7
	// mostCores is how many an affinity mask holds.
	mostCores = 1024
)

// company is what a rank knows of those that share its core. The last of them to post
// has nobody to yield to, and saves a switch if it spins until the other cores are through.
type company struct {
	cores []atomic.Uint64 // by rank, one more than the core where it last looked
	mates []int
	waits uint
	slept bool // since the last look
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

// locate also evens the cores out, since a step takes as long as the fullest does and the
// kernel is slow to. Ranks that sleep may be beside other work, and are left to the kernel.
func (c *company) locate(me int) {
	c.settle(me, cores.Current())
	if to, ok := c.roomier(me); ok && !c.slept && cores.MoveTo(to) {
		c.settle(me, to)
	}
	c.slept = false
}

func (c *company) settle(me, core int) {
	here := uint64(core + 1)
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

// roomier returns a core that has at least two ranks fewer, to the highest rank on this one.
func (c *company) roomier(me int) (core int, ok bool) {
	n := len(c.mates)
	if n < 2 || c.mates[n-1] > me {
		return 0, false
	}
	var ranks [mostCores + 1]uint16
	for rank := range c.cores {
		if at := c.cores[rank].Load(); at <= mostCores {
			ranks[at]++
		}
	}
	core = slices.IndexFunc(ranks[1:], func(there uint16) bool { return there > 0 && int(there) < n })
	return core, core >= 0
}

func spin(ready func() bool) bool {
	for range patience {
		if order.Pause(); ready() {
			return true
		}
	}
	return false
}
