package btl

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyRepeatedSlowYieldsMakeARankSleep(t *testing.T) {
	p, clock := pace{slowYield: time.Millisecond}, time.Duration(0)
	yield := func(took time.Duration) (shy time.Duration) {
		p.noteYield(clock, clock+took)
		clock += took
		shy = max(p.shyUntil-clock, 0)
		clock += shy
		return shy
	}
	forget := func() {
		for range probation {
			assert.Zero(t, yield(time.Microsecond))
		}
	}
	for range 3 {
		assert.Zero(t, yield(time.Second))
		forget()
	}
	for _, want := range []time.Duration{0, 1, 4, 16, 64, 200, 200} {
		assert.Equal(t, want*time.Millisecond, yield(3*time.Millisecond))
		assert.Zero(t, yield(time.Microsecond))
	}
	forget()
	assert.Zero(t, yield(time.Second))
}

func TestRanksThatAllWorkKeepYielding(t *testing.T) {
	const mates, work = 39, 400 * time.Microsecond
	p, clock := pace{slowYield: 5 * time.Millisecond, mates: mates}, time.Duration(0)
	round := func(own time.Duration) (shy bool) {
		p.noteYield(clock+own, clock+own+mates*work)
		clock += own + mates*work
		return p.shyUntil > clock
	}
	for range 100 {
		assert.False(t, round(work))
		assert.False(t, round(time.Microsecond), "the others may be a turn behind")
	}
	round(time.Microsecond)
	assert.True(t, round(time.Microsecond), "only the others work")
}

func TestOnlyARunOfYieldsToAPeerMakesARankMove(t *testing.T) {
	moves := func(lengths ...time.Duration) (n int) {
		p := pace{slowYield: time.Millisecond}
		for i := range 1000 {
			if p.shouldMove(lengths[i%len(lengths)]) {
				n++
			}
		}
		return n
	}
	const toPeer = 100 * time.Microsecond
	assert.Positive(t, moves(toPeer))
	assert.Zero(t, moves(toPeer, toPeer, time.Microsecond), "the runtime's own threads")
	assert.Zero(t, moves(3*time.Millisecond), "a busy process")
}
