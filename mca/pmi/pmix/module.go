//go:build !mcalite

package pmix

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/pmi"
)

// module publishes, at every fence, one batch of all that was put since the last.
// So Get asks the library only for what exists. Asked for anything else the
// library waits, and told not to wait it misses values under mpirun 5.
type module struct {
	lib  *library
	self proc
	size int

	batch  *msgbuf.Buffer // keys and values in turn
	fences int

	connected context.Context // ends when the launcher hangs up
	leaving   atomic.Bool     // which it may now do
}

func batchKey(fence int) string { return "gomca." + strconv.Itoa(fence) }

func (m *module) Rank() int { return int(m.self.rank) }
func (m *module) Size() int { return m.size }

func (m *module) Put(_ context.Context, key string, value []byte) error {
	return m.batch.PackString(key).PackBytes(value).Err()
}

func (m *module) Fence(ctx context.Context) error {
	batch, err := m.batch.Bytes()
	if err != nil {
		return err
	}
	m.fences++
	if err := m.lib.Put(batchKey(m.fences), batch); err != nil {
		return err
	}
	m.batch.Reset()
	_, err = await(ctx, func() (struct{}, error) { return struct{}{}, m.lib.CommitAndFence() })
	return err
}

func (m *module) Get(ctx context.Context, rank int, key string) ([]byte, error) {
	for fence := m.fences; fence > 0; fence-- {
		data, err := await(ctx, func() ([]byte, error) { return m.lib.Bytes(m.self.withRank(uint32(rank)), batchKey(fence)) })
		if err != nil {
			return nil, err
		}
		for batch := msgbuf.From(data); batch.Remaining() > 0; {
			if k, value := batch.UnpackString(), batch.UnpackBytes(); k == key || batch.Err() != nil {
				return value, batch.Err()
			}
		}
	}
	return nil, pmi.ErrNotFound
}

// abortPatience is how long a rank that has aborted waits for the launcher, which
// may be what has failed.
const abortPatience = 10 * time.Second

// Abort waits to be killed. mpirun 5 can lose count of a rank that has aborted and
// is exiting by itself as the order to kill it arrives, and then never ends.
func (m *module) Abort(code int, _ string) {
	m.leaving.Store(true)
	ctx, cancel := context.WithTimeout(m.connected, abortPatience)
	defer cancel()
	if _, err := await(ctx, func() (struct{}, error) { return struct{}{}, m.lib.Abort(code) }); err == nil {
		<-ctx.Done()
	}
}

func (m *module) Close() error {
	if err := m.lib.CommitAndFence(); err != nil {
		return err
	}
	m.leaving.Store(true)
	return m.lib.Finalize()
}
