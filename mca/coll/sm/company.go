package sm

import (
	"slices"

	"github.com/gomca/gomca/internal/order"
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
	mates []int
	inJob []int // scratch for findMates
	waits uint
}

// lastOnCore reports whether this rank has a few mates, and they have all posted.
func (b *board) lastOnCore(s *step) bool {
	if b.waits++; b.waits%locateEvery == 1 && b.ep.Yields() {
		b.findMates()
	}
	return len(b.mates) > 0 && !slices.ContainsFunc(b.mates, func(rank int) bool {
		g := b.posted(s, rank)
		return !g.reached()
	})
}

// findMates leaves out ranks of other groups, and all if there are too many.
func (b *board) findMates() {
	b.inJob, b.mates = b.ep.Mates(b.inJob[:0]), b.mates[:0]
	for rank := 0; rank < b.ranks && len(b.inJob) <= mostMates; rank++ {
		if slices.Contains(b.inJob, b.g.Peer(rank).Rank()) {
			b.mates = append(b.mates, rank)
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
