package btl

import (
	"syscall"
	"time"

	"github.com/gomca/gomca/internal/contest"
	"github.com/gomca/gomca/internal/cores"
)

// pace holds how this rank spends its time while it waits.
type pace struct {
	spin        time.Duration // polling in vain, before a sleep
	idler       idler
	full        bool          // there is no second core for each rank
	slowYield   time.Duration // a yield this long went to a process that does not yield back
	mates       int           // how many other ranks take turns on the core
	resumed     time.Duration // when the latest timed yield ended
	excuse      time.Duration // how much longer than slowYield they may take, if they work as this rank does
	shyUntil    time.Duration // yields have been slow: until then, sleep instead
	shyFor      time.Duration // how long that was last
	onProbation int           // quick yields to go until the latest slow one is forgotten
	yields      uint
	sharing     int // yields in a row that went to another who polls
	creditBatch int
	seating     seating
}

// idler is what the driver does between polls that found nothing.
type idler uint8

const (
	idleSpin    idler = iota // each rank has a core
	idleYield                // let the kernel run another rank
	idleGosched              // other ranks are goroutines of this process
)

const (
	// A yield is slow if it takes a millisecond, and a turn for each rank on the core.
	turn = 100 * time.Microsecond
	// A rank whose own turns are longer, up to longestTurn, allows the others as much for a while.
	// To sleep among ranks that all work would only cost a wake-up for each message.
	longestTurn = time.Millisecond
	// A sleeper is woken ahead of a busy process, so a rank whose yields are slow
	// sleeps instead, and for longer each time. One slow yield among probation quick
	// ones means nothing, and must not start the ranks on the slower way.
	probation  = 32
	longestShy = 200 * time.Millisecond
	// timeEvery is how many yields go to one that is timed, while none is slow.
	timeEvery = 8
)

// yield lets the kernel run another process, unless that has been slow of late.
func (p *pace) yield(t time.Duration) bool {
	if t < p.shyUntil {
		return false
	}
	schedYield()
	ended := contest.Now()
	p.noteYield(t, ended)
	if p.idler == idleSpin && p.shouldMove(ended-t) {
		cores.Leave()
	}
	return true
}

// quick reports whether the next yield need not be timed.
func (p *pace) quick() bool { return p.onProbation == 0 && (p.yields+1)%timeEvery != 0 }

// yieldUntimed is yield for most of the time in which all are quick. A rank that gets
// its core back finds the caches cold, and the clock dear.
func (p *pace) yieldUntimed() bool {
	quick := p.quick()
	if p.yields++; !quick {
		return false
	}
	if p.yields%locateEvery == 1 {
		p.seating.locate()
	}
	schedYield()
	return true
}

// giveWay is yield for a caller that has not looked at the clock.
func (p *pace) giveWay() bool { return p.yieldUntimed() || p.yield(contest.Now()) }

func schedYield() { _, _, _ = syscall.RawSyscall6(syscall.SYS_SCHED_YIELD, 0, 0, 0, 0, 0, 0) } // It cannot fail.

func (p *pace) noteYield(began, ended time.Duration) {
	p.excuse, p.resumed = max(p.excuse, time.Duration(2*p.mates)*min(began-p.resumed, longestTurn)), ended
	switch took := ended - began; {
	case took <= p.slowYield:
		p.onProbation = max(p.onProbation-1, 0)
	case p.onProbation == 0:
		p.onProbation, p.shyFor = probation, 0
	case took <= p.slowYield+p.excuse:
		p.onProbation, p.excuse = probation, p.excuse/2
	default:
		p.onProbation, p.shyFor = probation, min(max(4*p.shyFor, p.slowYield), longestShy)
		p.shyUntil = ended + p.shyFor
	}
}
