package hugepage

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/datatype"
)

// extents returns so many of them, as a mapping of their own in which the first used bytes
// of each are written, on small pages.
func extents(t *testing.T, n, used int) []byte {
	t.Helper()
	if !available() || collapse(datatype.Address(mapping(t, n, extent)), uintptr(n*extent)) != 0 {
		t.Skip("this kernel has no huge pages to give")
	}
	return mapping(t, n, used)
}

func mapping(t *testing.T, n, used int) []byte {
	t.Helper()
	all, err := unix.Mmap(-1, 0, (n+2)*extent, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, unix.Munmap(all)) })
	mem := all[extent-datatype.Address(all)%extent:][:n*extent]
	require.NoError(t, unix.Mprotect(mem, unix.PROT_READ|unix.PROT_WRITE))
	require.NoError(t, unix.Prctl(unix.PR_SET_THP_DISABLE, 1, 0, 0, 0))
	for at := 0; at < len(mem); at += extent {
		copy(mem[at:], pattern[:used])
	}
	require.NoError(t, unix.Prctl(unix.PR_SET_THP_DISABLE, 0, 0, 0, 0))
	return mem
}

var pattern = bytes.Repeat([]byte("0123456789abcde"), extent/15+1)[:extent]

// hugeBytes returns how much of a mapping is on huge pages.
func hugeBytes(t *testing.T, mem []byte) int {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	_, entry, _ := strings.Cut(string(maps), fmt.Sprintf("\n%x-", datatype.Address(mem)))
	_, field, _ := strings.Cut(entry, "AnonHugePages:")
	var kib int
	_, err = fmt.Sscan(field, &kib)
	require.NoError(t, err)
	return kib << 10
}

// carry notes so many bytes of traffic, with no limit on the time for moves.
func carry(p *Promoter, buf []byte, traffic int) {
	for ; traffic > 0; traffic -= len(buf) {
		p.spent = 0
		p.Note(buf)
	}
}

func TestABusyBufferMovesAndKeepsItsBytes(t *testing.T) {
	mem := extents(t, 2, extent)
	var p Promoter
	carry(&p, mem[:extent], toll-extent)
	assert.Zero(t, hugeBytes(t, mem), "before the toll is paid")
	carry(&p, mem[:extent], extent)
	assert.Equal(t, extent, hugeBytes(t, mem))
	assert.True(t, bytes.Equal(pattern, mem[:extent]))
}

func TestABufferCountsForEachExtentThatItLiesIn(t *testing.T) {
	mem := extents(t, 2, extent)
	var p Promoter
	across := mem[extent-Shortest : extent+3*Shortest]
	carry(&p, across, 2*toll)
	assert.Equal(t, extent, hugeBytes(t, mem))
	carry(&p, across, 3*toll)
	assert.Equal(t, 2*extent, hugeBytes(t, mem))
}

func TestMovesAddLittleMemory(t *testing.T) {
	const n, used = 12, 128 << 10
	mem := extents(t, n, used)
	var p Promoter
	require.Equal(t, n*(extent-used), bytes.Count(mem, []byte{0}), "pages that are only read do not count as there")
	for at := 0; at < len(mem); at += extent {
		carry(&p, mem[at:at+used], toll)
	}
	assert.Equal(t, mostAdded/(extent-used)*extent, hugeBytes(t, mem))
}

func TestMemoryThatRefusesHugePagesIsLeftAlone(t *testing.T) {
	mem := extents(t, 1, extent)
	require.NoError(t, unix.Madvise(mem, unix.MADV_NOHUGEPAGE))
	var p Promoter
	carry(&p, mem, 2*toll)
	assert.Zero(t, hugeBytes(t, mem))
}

func TestMovesWaitWhenTheirTimeIsUsedUp(t *testing.T) {
	mem := extents(t, 1, extent)
	p := Promoter{spent: 1 << 62}
	for range 2 * toll / extent {
		p.Note(mem)
	}
	assert.Zero(t, hugeBytes(t, mem))
	carry(&p, mem, 1)
	assert.Equal(t, extent, hugeBytes(t, mem))
}
