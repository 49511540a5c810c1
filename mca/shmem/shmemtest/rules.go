package shmemtest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/shmem"
)

var rules = []struct {
	name  string
	check func(*testing.T, *suite)
}{
	{"NewSegmentsAreZeroedAlignedAndExact", newSegments},
	{"ProcessesSeeEachOthersWrites", sharing},
	{"MappingsOutliveUnlink", afterUnlink},
	{"MappingsOutliveTheCreator", afterCreator},
	{"AKilledCreatorLeavesNothingAfterASweep", killedCreator},
	{"ASweepSparesALiveCreator", liveCreator},
	{"AStaleDescriptorNeverAttachesAnotherSegment", staleDescriptor},
	{"AWrongDescriptorIsRefused", wrongDescriptor},
	{"CreationIsExclusive", exclusive},
	{"AnImpossibleSizeIsAnError", impossibleSize},
	{"CloseLeavesNothing", closeLeavesNothing},
	{"GoroutinesMayShareAManager", concurrent},
}

const someSize = 10_000

func create(t *testing.T, m *shmem.Manager, path string, size int) *shmem.Segment {
	t.Helper()
	segment, err := m.Create(path, size)
	require.NoError(t, err)
	return segment
}

func attach(t *testing.T, m *shmem.Manager, d shmem.Descriptor) *shmem.Segment {
	t.Helper()
	segment, err := m.Attach(d)
	require.NoError(t, err)
	return segment
}

func requireFilled(t *testing.T, segment *shmem.Segment, value byte) {
	t.Helper()
	require.Equal(t, segment.Descriptor().Size, bytes.Count(segment.Bytes(), []byte{value}), "bytes that are %d", value)
}

// freshPath is unique in its last element, which some components take alone.
func freshPath(t *testing.T) string { return filepath.Join(t.TempDir(), "shmemtest "+rand.Text()) }

func newSegments(t *testing.T, s *suite) {
	m, page := s.open(t), os.Getpagesize()
	for _, size := range []int{1, page - 24, page - 1, page, page + 1, 5<<20 + 3} {
		segment := create(t, m, "", size)
		memory, d := segment.Bytes(), segment.Descriptor()
		assert.Equal(t, s.component, d.Component)
		assert.Equal(t, []int{size, size, size}, []int{d.Size, len(memory), cap(memory)})
		assert.Zero(t, int(uintptr(unsafe.Pointer(&memory[0])))%page)
		requireFilled(t, segment, 0)
		if d.Path != "" {
			info, err := os.Stat(d.Path)
			require.NoError(t, err)
			assert.Equal(t, fs.FileMode(0o600), info.Mode())
		}

		copy(memory, bytes.Repeat([]byte{0xff}, size))
		requireFilled(t, attach(t, m, d), 0xff)
		require.NoError(t, segment.Close())
		assert.Nil(t, segment.Bytes())
		require.NoError(t, segment.Close())
	}
}

func sharing(t *testing.T, s *suite) {
	m, p := s.open(t), s.startPeer(t)
	mine := create(t, m, "", someSize)
	copy(mine.Bytes(), bytes.Repeat([]byte{7}, someSize))
	assert.Equal(t, mine.Descriptor(), p.ask(doAttach, mine.Descriptor()))
	p.ask(doIncrement, shmem.Descriptor{})
	requireFilled(t, mine, 8)

	require.NoError(t, mine.Detach())
	requireFilled(t, attach(t, m, mine.Descriptor()), 8)
}

// attachesOrIsGone reports whether a segment full of ones can be attached.
func attachesOrIsGone(t *testing.T, m *shmem.Manager, d shmem.Descriptor) bool {
	t.Helper()
	segment, err := m.Attach(d)
	if err != nil {
		require.ErrorIs(t, err, fs.ErrNotExist)
		return false
	}
	requireFilled(t, segment, 1)
	require.NoError(t, segment.Detach())
	return true
}

func afterUnlink(t *testing.T, s *suite) {
	m, p := s.open(t), s.startPeer(t)
	d := p.ask(doCreate, shmem.Descriptor{Size: someSize})
	segment := attach(t, m, d)
	p.ask(doUnlink, d)
	p.ask(doUnlink, d)
	p.ask(doIncrement, d)
	requireFilled(t, segment, 1)
	if attaches := attachesOrIsGone(t, m, d); s.lifetime != nil {
		assert.Equal(t, s.lifetime.AfterUnlink, attaches, "attaches after unlink")
	}
}

func afterCreator(t *testing.T, s *suite) {
	m, p := s.open(t), s.startPeer(t)
	d := p.ask(doCreate, shmem.Descriptor{Path: freshPath(t), Size: someSize})
	segment := attach(t, m, d)
	defer func() { require.NoError(t, segment.Unlink()) }()
	p.ask(doIncrement, d)
	p.kill()
	sweep(t, s)
	requireFilled(t, segment, 1)
	if attaches := attachesOrIsGone(t, m, d); s.lifetime != nil {
		assert.Equal(t, s.lifetime.AfterCreator, attaches, "attaches after the creator has gone")
	}
}

func sweep(t *testing.T, s *suite) {
	t.Helper()
	_, err := shmem.Sweep(t.Context(), s.registry(t))
	require.NoError(t, err)
}

func killedCreator(t *testing.T, s *suite) {
	m, p, r := s.open(t), s.startPeer(t), s.registry(t)
	d := p.ask(doCreate, shmem.Descriptor{Size: someSize})
	p.kill()
	// A plugin outlives its host for a moment.
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := shmem.Sweep(t.Context(), r)
		require.NoError(c, err)
		segment, err := m.Attach(d)
		if err == nil {
			require.NoError(c, segment.Detach())
		}
		require.ErrorIs(c, err, fs.ErrNotExist)
	}, patience, 10*time.Millisecond)
}

func liveCreator(t *testing.T, s *suite) {
	m, p := s.open(t), s.startPeer(t)
	theirs, mine := p.ask(doCreate, shmem.Descriptor{Size: someSize}), create(t, m, "", someSize)
	require.NoError(t, mine.Detach())
	sweep(t, s)
	attach(t, m, theirs)
	attach(t, m, mine.Descriptor())
}

func staleDescriptor(t *testing.T, s *suite) {
	m := s.open(t)
	paths := []string{"", freshPath(t)}
	var fsys unix.Statfs_t
	if unix.Statfs(filepath.Dir(paths[1]), &fsys) == nil && fsys.Type == unix.OVERLAYFS_SUPER_MAGIC {
		paths = paths[:1] // it reuses inodes, and hides their generations
	}
	for _, path := range paths {
		old := create(t, m, path, someSize)
		require.NoError(t, old.Close())
		successor := create(t, m, path, someSize)
		_, err := m.Attach(old.Descriptor())
		require.ErrorIs(t, err, fs.ErrNotExist)
		require.NoError(t, old.Unlink())
		require.NoError(t, successor.Detach())
		attach(t, m, successor.Descriptor())
		require.NoError(t, successor.Unlink())
	}
}

func wrongDescriptor(t *testing.T, s *suite) {
	m := s.open(t)
	good := create(t, m, "", someSize).Descriptor()
	larger, restamped := good, good
	larger.Size <<= 20
	restamped.Stamp++
	for _, d := range []shmem.Descriptor{larger, restamped, {Component: s.component, Size: 1, ID: -1}, {}} {
		_, err := m.Attach(d)
		require.Error(t, err, "%+v", d)
	}
	attach(t, m, good) // a failure harms nobody else
}

func exclusive(t *testing.T, s *suite) {
	m, path := s.open(t), freshPath(t)
	first := create(t, m, path, someSize)
	defer func() { require.NoError(t, first.Close()) }()
	copy(first.Bytes(), bytes.Repeat([]byte{1}, someSize))

	// Without names there is no clash, and the second is simply another segment.
	if second, err := m.Create(path, someSize); err != nil {
		require.ErrorIs(t, err, fs.ErrExist)
	} else {
		requireFilled(t, second, 0)
		require.NoError(t, second.Close())
	}
	requireFilled(t, attach(t, m, first.Descriptor()), 1)
}

func impossibleSize(t *testing.T, s *suite) {
	m := s.open(t)
	for _, size := range []int{-1, 0, shmem.MaxSize, shmem.MaxSize + 1} {
		_, err := m.Create("", size)
		require.Error(t, err, "size %d", size)
	}
	create(t, m, "", someSize)
}

// holdings counts this process's open descriptors and shared mappings.
func holdings(t *testing.T) [2]int {
	t.Helper()
	fds, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	maps, err := os.ReadFile("/proc/self/maps")
	require.NoError(t, err)
	return [2]int{len(fds), strings.Count(string(maps), " rw-s ")}
}

func closeLeavesNothing(t *testing.T, s *suite) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // so that no finalizer hides a leak
	r := s.registry(t)
	cycle := func() shmem.Descriptor {
		m, err := shmem.Open(t.Context(), r, "")
		require.NoError(t, err)
		require.NoError(t, create(t, m, "", someSize).Close())
		left := create(t, m, "", someSize)
		attach(t, m, left.Descriptor())
		require.NoError(t, m.Close())

		assert.Nil(t, left.Bytes())
		require.NoError(t, errors.Join(left.Close(), m.Close()))
		_, err = m.Create("", someSize)
		require.ErrorIs(t, err, fs.ErrClosed)
		return left.Descriptor()
	}
	cycle()
	before := holdings(t)
	d := cycle()
	after := holdings(t)
	assert.LessOrEqual(t, after[0], before[0], "open descriptors")
	assert.LessOrEqual(t, after[1], before[1], "shared mappings")
	_, err := s.open(t).Attach(d)
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func concurrent(t *testing.T, s *suite) {
	m, r := s.open(t), s.registry(t)
	var group errgroup.Group
	group.SetLimit(8)
	for id := range 100 {
		group.Go(func() error {
			mine, err := m.Create("", someSize)
			if err != nil {
				return err
			}
			mine.Bytes()[someSize-1] = byte(id)
			_, sweepErr := shmem.Sweep(t.Context(), r)
			again, err := m.Attach(mine.Descriptor())
			if err != nil {
				return err
			}
			assert.Equal(t, byte(id), again.Bytes()[someSize-1])
			return errors.Join(sweepErr, again.Close(), mine.Close())
		})
	}
	require.NoError(t, group.Wait())
}
