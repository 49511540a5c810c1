package traffic

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gomca/gomca/mpi"
)

// crowd has a goroutine for each send and each receive. The receives take any
// message, of any length, whose tag then says what it should hold.
func (l *lane) crowd(ctx context.Context) error {
	type letter struct {
		from, to int
		payload  []byte
		received atomic.Bool
	}
	letters := make([]letter, pick(l.plan, 4, 16, 100)*l.comm.Size())
	receive := func(ctx context.Context) error {
		got, status, err := mpi.RecvSlice[byte](ctx, l.comm, mpi.AnySource, mpi.AnyTag)
		if err != nil {
			return err
		}
		m := &letters[status.Tag]
		if m.from != status.Source || m.to != l.comm.Rank() || m.received.Swap(true) {
			return fmt.Errorf("wrong data: message %d from rank %d has come twice, or gone astray", status.Tag, status.Source)
		}
		return differ(got, m.payload)
	}

	var tasks []func(context.Context) error
	add := func(call func(context.Context) error) {
		whim := l.whim.fork()
		tasks = append(tasks, func(ctx context.Context) error {
			whim.dawdle()
			return whim.persist(ctx, call)
		})
	}
	for tag := range letters {
		m := &letters[tag]
		m.from, m.to, m.payload = l.plan.IntN(l.comm.Size()), l.plan.IntN(l.comm.Size()), l.noise.cut(l.plan, l.noise.size(l.plan))
		if m.from == l.comm.Rank() {
			add(func(ctx context.Context) error {
				buf := slices.Clone(m.payload)
				defer spoil(buf)
				return mpi.Send(ctx, l.comm, buf, m.to, tag)
			})
		}
		if m.to == l.comm.Rank() {
			add(receive)
		}
	}
	return together(ctx, tasks...)
}
