package ofi

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/shmem"
)

const (
	// The shm provider keeps each endpoint in a sparse file of about this size, here.
	shmDir      = "/dev/shm"
	shmFileSize = 16 << 20
)

// openSweepable opens an endpoint of the shm provider. Its file cannot be unlinked
// early, since peers open it when they first send. So it gets a name under which,
// if this process is killed, the next sweep takes it.
func (d *device) openSweepable() (err error) {
	_, _ = shmem.SweepDir(shmDir) // Leftovers that stay do this job no harm.
	var st unix.Statfs_t
	if err := unix.Statfs(shmDir, &st); err == nil && st.Blocks > 0 && int64(st.Bavail)*st.Bsize < shmFileSize {
		return fmt.Errorf("it needs %d bytes in %s, where %d are free", shmFileSize, shmDir, int64(st.Bavail)*st.Bsize)
	}
	if d.file, err = shmem.NewForeign(shmDir); err != nil {
		return err
	}
	if d.ep, err = d.openEndpoint(append([]byte(filepath.Base(d.file.Path())), 0)); err != nil {
		return err
	}
	return d.file.Reserve()
}

// reachesByShm says why the shm provider cannot be used for a rank, if so.
func (m *module) reachesByShm(rank int) error {
	if _, local := slices.BinarySearch(m.job.Local, rank); !local {
		return fmt.Errorf("%w: provider shm does not reach other hosts", btl.ErrOutOfScope)
	}
	if version := m.lib.Version(); version.Major() >= 2 && housemates.has(m.job, rank) {
		return fmt.Errorf("provider shm of libfabric %v loses messages between ranks in one process", version)
	}
	return nil
}

// Leave and Left matter under shm, where a read is a copy from the peer's process
// that no registration guards.
func (l *link) Leave() {
	if l.bell != nil {
		l.m.bell.state.CompareAndSwap(atHome, closedUp)
	}
}

func (l *link) Left() bool { return l.bell != nil && l.bell.state.Load() != atHome }

// BeginWrite is for a link that copies directly, which this does not.
func (*link) BeginWrite() bool { return false }
func (*link) EndWrite()        {}

var _ btl.Leaver = (*link)(nil)

// Endpoints of the shm provider in one process share a single mapping of each
// file, which goes when its owner closes, under the feet of any that still send to
// it. So the ranks of a job that share a process close their devices together.
var housemates = households{byJob: map[[32]byte]*household{}}

type households struct {
	mu    sync.Mutex
	byJob map[[32]byte]*household
}

type household struct {
	ranks []int
	left  []*device
}

func (hs *households) join(job *btl.Job) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	h := hs.byJob[job.Secret]
	if h == nil {
		h = new(household)
		hs.byJob[job.Secret] = h
	}
	h.ranks = append(h.ranks, job.Rank)
}

func (hs *households) has(job *btl.Job, rank int) bool {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	return slices.Contains(hs.byJob[job.Secret].ranks, rank)
}

func (hs *households) leave(job *btl.Job, d *device) (err error) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	h := hs.byJob[job.Secret]
	if h.left = append(h.left, d); len(h.left) < len(h.ranks) {
		return nil
	}
	delete(hs.byJob, job.Secret)
	for _, d := range h.left {
		err = errors.Join(err, d.close())
	}
	return err
}
