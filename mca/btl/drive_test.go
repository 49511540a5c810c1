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
