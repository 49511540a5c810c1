package pmi

import (
	"bytes"
	"context"
	"fmt"
	"sync"
)

// Local returns the clients of a job of n ranks that are goroutines of this
// process. They need no launcher. Abort on one returns, and makes the pending
// and later calls of all fail. A fence fails if a rank has closed.
func Local(n int) []*Client {
	j := &localJob{size: n, values: make(map[localKey][]byte), round: newRound(n)}
	j.aborted, j.abort = context.WithCancelCause(context.Background())
	j.short, j.leave = context.WithCancelCause(j.aborted)
	clients := make([]*Client, n)
	for rank := range clients {
		clients[rank] = newClient("local", localRank{j, rank})
		clients[rank].inProcess = true
	}
	return clients
}

type localJob struct {
	size           int
	aborted, short context.Context // short also ends when a rank closes
	abort, leave   context.CancelCauseFunc

	mu     sync.Mutex
	values map[localKey][]byte
	round  *round
}

type localKey struct {
	rank int
	key  string
}

// round is one fence or gather.
type round struct {
	parts   [][]byte
	arrived int
	done    chan struct{}
}

func newRound(n int) *round { return &round{parts: make([][]byte, n), done: make(chan struct{})} }

type localRank struct {
	*localJob
	rank int
}

func (r localRank) Rank() int { return r.rank }
func (r localRank) Size() int { return r.size }

func (r localRank) Put(_ context.Context, key string, value []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.values[localKey{r.rank, key}] = bytes.Clone(value)
	return context.Cause(r.aborted)
}

func (r localRank) Get(_ context.Context, rank int, key string) ([]byte, error) {
	if err := context.Cause(r.aborted); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	value, ok := r.values[localKey{rank, key}]
	if !ok {
		return nil, ErrNotFound
	}
	return bytes.Clone(value), nil
}

func (r localRank) Fence(ctx context.Context) error {
	_, err := r.Gather(ctx, nil)
	return err
}

func (r localRank) Gather(ctx context.Context, part []byte) ([][]byte, error) {
	if err := context.Cause(r.short); err != nil {
		return nil, err
	}
	r.mu.Lock()
	round := r.round
	round.parts[r.rank] = bytes.Clone(part)
	if round.arrived++; round.arrived == r.size {
		close(round.done)
		r.round = newRound(r.size)
	}
	r.mu.Unlock()

	var err error
	select {
	case <-round.done:
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-r.short.Done():
		err = context.Cause(r.short)
	}
	select {
	case <-round.done: // even if a quicker rank has closed since
		return round.parts, nil
	default:
		return nil, err
	}
}

func (r localRank) Abort(code int, reason string) {
	r.abort(fmt.Errorf("rank %d aborted the job with status %d: %s", r.rank, code, reason))
}

func (r localRank) Close() error {
	r.leave(fmt.Errorf("rank %d has left the job", r.rank))
	return nil
}
