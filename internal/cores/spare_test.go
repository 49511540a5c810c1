package cores

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func inCharge(t *testing.T) (threads int) {
	t.Helper()
	t.Setenv("GOMAXPROCS", "")
	before := runtime.GOMAXPROCS(runtime.NumCPU())
	t.Cleanup(func() {
		spare.threads.Store(0)
		spare.shelved.Store(false)
		runtime.GOMAXPROCS(before)
	})
	AddSpare()
	CountSpares()
	return max(runtime.NumCPU(), 2)
}

func shelve(shelved bool) (threads int) {
	spare.shelved.Store(shelved)
	catchUp()
	return runtime.GOMAXPROCS(0)
}

func TestSpareThreadsComeBack(t *testing.T) {
	all := inCharge(t)
	require.Equal(t, all, runtime.GOMAXPROCS(0))
	assert.Equal(t, 1, shelve(true))
	assert.Equal(t, all, shelve(false))
}

func TestTheProgramsOwnValueStays(t *testing.T) {
	own := inCharge(t) + 1
	runtime.GOMAXPROCS(own)
	assert.Equal(t, own, shelve(true))
	assert.Equal(t, own, shelve(false))
}

func TestAppetiteComparesCPUTimeWithTheClock(t *testing.T) {
	inCharge(t)
	anHourAgo := time.Now().Add(-time.Hour)
	busy, idle := Appetite{anHourAgo, -50 * time.Minute}, Appetite{anHourAgo, -40 * time.Minute}
	assert.Equal(t, runtime.NumCPU() > 1, busy.WantsMore())
	assert.False(t, idle.WantsMore())
}
