package coll

import "sync"

// arena hands out a call's temporary memory, and keeps it for the next call.
type arena struct {
	block *[]byte
	small *[]byte // the block that it keeps between calls
	used  int
	large bool // the block goes to largeBlocks after the call
}

const (
	cacheLine = 64
	// keptScratch is the most that an idle communicator holds on to.
	keptScratch = 256 << 10
)

// largeBlocks lets the collector free what no call has needed for a while.
var largeBlocks sync.Pool

func (a *arena) take(n int) []byte {
	start := a.used
	a.used += (n + cacheLine - 1) &^ (cacheLine - 1)
	if a.block == nil || a.used > len(*a.block) {
		a.grow()
	}
	return (*a.block)[start : start+n : start+n]
}

// grow finds a block with room for all that is in use, although what has been
// handed out stays where it is: the next such call then fits.
func (a *arena) grow() {
	if a.large = a.used > keptScratch; a.large {
		if a.block, _ = largeBlocks.Get().(*[]byte); a.block != nil && len(*a.block) >= a.used {
			return
		}
	}
	block := make([]byte, a.used+min(a.used, keptScratch/4))
	if a.block = &block; !a.large {
		a.small = a.block
	}
}

func (a *arena) reset() {
	if a.used = 0; a.large {
		a.shed()
	}
}

func (a *arena) shed() {
	largeBlocks.Put(a.block)
	a.block, a.large = a.small, false
}
