package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mpi"
)

// collective is one call, as this rank makes it.
type collective struct {
	name      string
	src, want []uint64
	inPlace   bool // dst may be src
	run       func(ctx context.Context, dst, src []uint64) error
	start     func(dst, src []uint64) mpi.Request
}

// compose treats words as the maps x → high·x + low. It is associative and does not
// commute, so its result shows the order of the ranks.
func compose(dst, a, b []uint64) {
	for i := range dst {
		high, low := uint32(b[i]>>32)|1, uint32(b[i])
		dst[i] = uint64(high*(uint32(a[i]>>32)|1))<<32 | uint64(high*uint32(a[i])+low)
	}
}

func add(dst, a, b []uint64) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func (l *lane) words(count int) []uint64 {
	words := make([]uint64, count)
	copy(datatype.Bytes(words), l.noise.cut(l.plan, 8*count))
	return words
}

func (l *lane) planCollective() collective {
	c, me, size := l.comm, l.comm.Rank(), l.comm.Size()
	block, root := l.noise.size(l.plan)/8/size, l.plan.IntN(size)
	all := make([][]uint64, size)
	for rank := range all {
		all[rank] = l.words(block * size)
	}
	op, plain := mpi.Op[uint64](compose), compose
	if l.plan.IntN(2) == 0 {
		op, plain = mpi.Sum, add
	}
	fold := func(ranks int) []uint64 {
		result := slices.Clone(all[0])
		for _, theirs := range all[1:ranks] {
			plain(result, result, theirs)
		}
		return result
	}
	// column joins a block of each rank's, whose length is given.
	column := func(index int, lengths []int) (joined []uint64) {
		for rank, theirs := range all {
			joined = append(joined, theirs[index*block:][:lengths[rank]]...)
		}
		return joined
	}
	atRoot := func(words []uint64) []uint64 {
		if me != root {
			return nil
		}
		return words
	}
	even, uneven := slices.Repeat([]int{block}, size), make([]int, size)
	for rank := range uneven {
		uneven[rank] = l.plan.IntN(block + 1)
	}

	switch l.plan.IntN(12) {
	case 0:
		return collective{
			name:  "barrier",
			run:   func(ctx context.Context, _, _ []uint64) error { return mpi.Barrier(ctx, c) },
			start: func(_, _ []uint64) mpi.Request { return mpi.Ibarrier(c) },
		}
	case 1, 2:
		return collective{
			name: "bcast", src: all[me], want: all[root],
			run: func(ctx context.Context, dst, src []uint64) error {
				copy(dst, src)
				return mpi.Bcast(ctx, c, dst, root)
			},
			start: func(dst, src []uint64) mpi.Request {
				copy(dst, src)
				return mpi.Ibcast(c, dst, root)
			},
		}
	case 3:
		return collective{
			name: "reduce", src: all[me], want: atRoot(fold(size)), inPlace: me == root,
			run:   func(ctx context.Context, dst, src []uint64) error { return mpi.Reduce(ctx, c, dst, src, op, root) },
			start: func(dst, src []uint64) mpi.Request { return mpi.Ireduce(c, dst, src, op, root) },
		}
	case 4:
		return collective{
			name: "scan", src: all[me], want: fold(me + 1), inPlace: true,
			run:   func(ctx context.Context, dst, src []uint64) error { return mpi.Scan(ctx, c, dst, src, op) },
			start: func(dst, src []uint64) mpi.Request { return mpi.Iscan(c, dst, src, op) },
		}
	case 5:
		return collective{
			name: "gatherv", src: all[me][:uneven[me]], want: atRoot(column(0, uneven)),
			run:   func(ctx context.Context, dst, src []uint64) error { return mpi.Gatherv(ctx, c, dst, uneven, src, root) },
			start: func(dst, src []uint64) mpi.Request { return mpi.Igatherv(c, dst, uneven, src, root) },
		}
	case 6:
		return collective{
			name: "scatter", src: atRoot(all[root]), want: all[root][me*block:][:block],
			run:   func(ctx context.Context, dst, src []uint64) error { return mpi.Scatter(ctx, c, dst, src, root) },
			start: func(dst, src []uint64) mpi.Request { return mpi.Iscatter(c, dst, src, root) },
		}
	case 7:
		return collective{
			name: "allgather", src: all[me][:block], want: column(0, even),
			run:   func(ctx context.Context, dst, src []uint64) error { return mpi.Allgather(ctx, c, dst, src) },
			start: func(dst, src []uint64) mpi.Request { return mpi.Iallgather(c, dst, src) },
		}
	case 8:
		return collective{
			name: "alltoall", src: all[me], want: column(me, even), inPlace: true,
			run:   func(ctx context.Context, dst, src []uint64) error { return mpi.Alltoall(ctx, c, dst, src) },
			start: func(dst, src []uint64) mpi.Request { return mpi.Ialltoall(c, dst, src) },
		}
	case 9:
		return collective{
			name: "reduce-scatter", src: all[me], want: fold(size)[me*block:][:block],
			run:   func(ctx context.Context, dst, src []uint64) error { return mpi.ReduceScatter(ctx, c, dst, src, op) },
			start: func(dst, src []uint64) mpi.Request { return mpi.IreduceScatter(c, dst, src, op) },
		}
	}
	return collective{
		name: "allreduce", src: all[me], want: fold(size), inPlace: true,
		run:   func(ctx context.Context, dst, src []uint64) error { return mpi.Allreduce(ctx, c, dst, src, op) },
		start: func(dst, src []uint64) mpi.Request { return mpi.Iallreduce(c, dst, src, op) },
	}
}

// collectives makes a series of calls. Some series a rank wrecks, by withdrawing
// from a call or making another. Each rank must then hear of it, and each call
// that it completes before must be right.
func (l *lane) collectives(ctx context.Context) error {
	const calls = 24
	pool := &buffers{comm: l.comm, whim: l.whim}
	// Few are, as the ranks may take half a second to find out.
	wrecked, wrecker, mismatch := l.plan.IntN(16*calls), l.plan.IntN(l.comm.Size()), l.plan.IntN(2) == 0 && l.comm.Size() > 1
	var err error
	for i := 0; i < calls && err == nil; i++ {
		call, background := l.planCollective(), l.plan.IntN(4) == 0
		l.whim.dawdle()
		switch {
		case i != wrecked || l.comm.Rank() != wrecker:
			err = l.perform(ctx, call, background, pool)
		case mismatch:
			err = mpi.Bcast(ctx, l.comm, make([]int16, 1+l.noise.size(l.whim.Rand)/2), l.whim.IntN(l.comm.Size()))
		default:
			brief, cancel := context.WithTimeout(ctx, l.whim.moment())
			err = l.perform(brief, call, background, pool)
			cancel()
		}
	}
	if err == nil || errors.Is(err, context.DeadlineExceeded) {
		err = mpi.Barrier(ctx, l.comm)
	}
	// A call whose context ends before it begins is one that the rank has not made.
	_, differed := errors.AsType[*mpi.MismatchError](err)
	_, withdrawn := errors.AsType[*mpi.WithdrawnError](err)
	switch {
	case wrecked < calls && mismatch && err == nil:
		return fmt.Errorf("rank %d differed in call %d, and no later one failed", wrecker, wrecked)
	case err == nil, wrecked < calls && (differed || withdrawn && !mismatch):
		return pool.close()
	}
	return err
}

func (l *lane) perform(ctx context.Context, call collective, background bool, pool *buffers) error {
	in, err := pool.get(8 * len(call.src))
	if err != nil {
		return err
	}
	out := in
	if !call.inPlace || !l.whim.oneIn(3) {
		if out, err = pool.get(8 * len(call.want)); err != nil {
			return err
		}
	}
	defer spoil(in)
	defer spoil(out)
	dst, src := datatype.Slice[uint64](out), datatype.Slice[uint64](in)
	copy(src, call.src)
	if background {
		request := call.start(dst, src)
		stop := context.AfterFunc(ctx, request.Cancel)
		l.whim.dawdle()
		_, err = request.Wait(context.Background())
		if !stop() && errors.Is(err, mpi.ErrCanceled) {
			err = ctx.Err()
		}
	} else {
		err = call.run(ctx, dst, src)
	}
	if err == nil {
		err = differ(dst, call.want)
	}
	if err != nil {
		return fmt.Errorf("%s of %d words: %w", call.name, len(src), err)
	}
	return nil
}
