package btl

import (
	"math/rand/v2"
	"time"
)

// Go's scheduler passes a goroutine to another thread now and then, and that may sit on
// a peer's core. The kernel then leaves the two ranks to take turns for many
// milliseconds, although a core is idle. So one of them moves.

// sharedAfter is how many yields in a row show that, and not the runtime's own threads.
const sharedAfter = 3

// shouldMove takes the length of a yield. The peer sees the same, so a coin decides.
func (p *pace) shouldMove(took time.Duration) bool {
	if took < politeAfter || took > p.slowYield {
		p.sharing = 0
		return false
	}
	if p.sharing++; p.sharing < sharedAfter || rand.N(2) == 0 {
		return false
	}
	p.sharing = 0
	return true
}
