package order

// Lag times the first look at a word in which another core is about to answer.
//
// A look that comes too early takes the cache line from the writer, who must fetch it
// back, and the answer then crosses twice. So a Lag learns how long answers take, and
// holds the look back until then. That only pays if they come at a steady time. Now and
// then it looks early on purpose, and if the answer keeps being there it cuts the wait.
//
// The zero value does not wait.
type Lag struct {
	ticks  int // halves of a turn of the loop in Wait, which takes a cycle or two
	misses int // since the last early look that missed
	early  int // hits of early looks since then
}

const (
	// A miss adds so many ticks and a hit takes one away, so one look in nine misses.
	missTicks    = 8
	leastTicks   = 32
	mostTicks    = 3000
	missesToTest = 16
)

// Wait passes the time before the look, and reports whether there was any.
func (l *Lag) Wait() bool {
	if l.ticks < leastTicks {
		return false
	}
	idle(l.turns())
	return true
}

func (l *Lag) turns() int {
	if l.misses == missesToTest {
		return l.ticks * 3 / 8
	}
	return l.ticks / 2
}

// idle has finer steps than Pause.
//
//go:noinline
func idle(turns int) {
	for range turns { //nolint:revive // It is there to take time.
	}
}

// Note says whether the look after Wait found the answer.
func (l *Lag) Note(hit bool) {
	switch testing := l.misses == missesToTest; {
	case testing && hit:
		if l.early++; l.early > 1 { // One may be due to an interrupt.
			l.ticks = l.ticks * 5 / 8
		}
	case testing:
		l.misses, l.early = 0, 0
	case hit:
		l.ticks = max(l.ticks-1, 0)
	default:
		l.ticks, l.misses = min(l.ticks+missTicks, mostTicks), l.misses+1
	}
}
