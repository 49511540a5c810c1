package sm

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/order"
)

// A writer sets its own header's writingTo and then loads the peer's left. A rank
// that leaves sets left and then loads writingTo. So either the write does not
// start, or Leave waits for its end.

// leaveNap is about as long as one direct copy takes.
const leaveNap = 100 * time.Microsecond

func (l *link) Leave() {
	l.m.header.left.Store(1)
	for l.header.writingTo.Load() == uint32(l.m.job.Rank)+1 && !l.ended() {
		time.Sleep(leaveNap)
	}
}

// ended reports whether the peer's bell is gone, as it is once the last thread of
// its process has left the kernel.
func (l *link) ended() bool {
	return errors.Is(unix.Sendto(l.m.bell, nil, 0, &l.bell), unix.ECONNREFUSED)
}

func (l *link) BeginWrite() bool {
	l.m.header.writingTo.Store(uint32(l.rank) + 1)
	return l.header.left.Load() == 0
}

func (l *link) EndWrite() { order.Release32(&l.m.header.writingTo, 0) }

func (l *link) Left() bool {
	l.copied.Store(0) // It keeps the load behind those of a copy.
	return l.header.left.Load() != 0
}
