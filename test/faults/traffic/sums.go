package traffic

import (
	"cmp"
	"context"
	"slices"

	"github.com/gomca/gomca/mpi"
)

// sums has a goroutine for each of many accumulates that overlap. The terms are
// small whole numbers, so their order does not matter.
func (l *lane) sums(ctx context.Context) (err error) {
	want := make([]float64, 1+l.noise.size(l.plan)/8)
	w, err := mpi.NewWindow[float64](ctx, l.comm, len(want))
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, w.Close()) }()
	sum, err := w.Accumulator(ctx, mpi.Sum)
	if err != nil {
		return err
	}
	var tasks []func(context.Context) error
	for range 8 * l.comm.Size() {
		from, to, offset := l.plan.IntN(l.comm.Size()), l.plan.IntN(l.comm.Size()), l.plan.IntN(len(want))
		n, term := l.plan.IntN(len(want)-offset+1), float64(1+l.plan.IntN(1000))
		for i := 0; i < n && to == l.comm.Rank(); i++ {
			want[offset+i] += term
		}
		if from == l.comm.Rank() {
			whim, terms := l.whim.fork(), slices.Repeat([]float64{term}, n)
			tasks = append(tasks, func(ctx context.Context) error {
				defer clear(terms)
				return whim.persist(ctx, func(ctx context.Context) error { return sum.Accumulate(ctx, terms, to, offset) })
			})
		}
	}
	if err := together(ctx, tasks...); err != nil {
		return err
	}
	return cmp.Or(w.Fence(ctx), differ(w.Local(), want))
}
