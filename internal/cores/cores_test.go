package cores

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAThreadKeepsItsCPUs(t *testing.T) {
	runtime.LockOSThread() // for good, so that the binding below ends with the test
	mine := func() (cpus unix.CPUSet) {
		require.NoError(t, unix.SchedGetaffinity(0, &cpus))
		return cpus
	}
	all := mine()
	assert.Equal(t, all.Count() > 1, Leave())
	assert.True(t, MoveTo(Current()))
	assert.Equal(t, all, mine())

	var one unix.CPUSet
	here := Current()
	one.Set(here)
	require.NoError(t, unix.SchedSetaffinity(0, &one))
	assert.False(t, Leave())
	assert.False(t, MoveTo(here^1))
	assert.Equal(t, one, mine())
	assert.Equal(t, here, Current())
}
