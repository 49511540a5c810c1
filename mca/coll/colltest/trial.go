package colltest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mca/coll"
	"github.com/gomca/gomca/mpi"
)

// reference works out any rank's input, and this one's result, with no messages.
type reference[T comparable] struct {
	element[T]
	*trial
	me, ranks int
	count     int // of a vector, or of an equal block
}

// block returns the number of elements that go from one rank to another.
func (r *reference[T]) block(from, to int) int {
	switch r.kind {
	case coll.Gatherv, coll.Allgatherv:
		to = 0
	case coll.Scatterv, coll.ReduceScatterv:
		from = 0
	case coll.Alltoallv:
	default:
		return r.count
	}
	x := scramble(scramble(r.seed, uint64(from)), uint64(to))
	return int(x>>8%uint64(r.count+2)) * min(int(x%4), 1)
}

// data returns what one rank has for another.
func (r *reference[T]) data(from, to int) []T {
	values, key := make([]T, r.block(from, to)), scramble(scramble(r.seed, uint64(to)), uint64(from))
	for i := range values {
		values[i] = r.from(scramble(key, uint64(i)))
	}
	return values
}

// reduced returns the tree over what the ranks from lo up to hi have for one.
func (r *reference[T]) reduced(lo, hi, to int) []T {
	if hi-lo == 1 {
		return r.data(lo, to)
	}
	left := 1
	for 2*left < hi-lo {
		left *= 2
	}
	a := r.reduced(lo, lo+left, to)
	r.op(a, a, r.reduced(lo+left, hi, to))
	return a
}

// joined returns a block for each rank, and their lengths.
func (r *reference[T]) joined(block func(rank int) []T) (all []T, counts []int) {
	for rank := range r.ranks {
		b := block(rank)
		all, counts = append(all, b...), append(counts, len(b))
	}
	return all, counts
}

// arguments is a rank's input and the result that it should get.
type arguments[T any] struct {
	src, want            []T
	srcCounts, dstCounts []int
	srcAt, dstAt         int // where the shorter buffer lies in the longer, in place
}

func (r *reference[T]) arguments() (a arguments[T]) {
	isRoot := r.me == r.root
	before := func(counts []int) (sum int) {
		for _, n := range counts[:r.me] {
			sum += n
		}
		return sum
	}
	switch r.kind {
	case coll.Bcast:
		a.want = r.data(r.root, 0)
	case coll.Reduce, coll.Allreduce:
		if a.src = r.data(r.me, 0); isRoot || r.kind == coll.Allreduce {
			a.want = r.reduced(0, r.ranks, 0)
		}
	case coll.Scan:
		a.src, a.want = r.data(r.me, 0), r.reduced(0, r.me+1, 0)
	case coll.Exscan:
		a.src, a.want = r.data(r.me, 0), r.reduced(0, max(r.me, 1), 0)
	case coll.Gather, coll.Gatherv, coll.Allgather, coll.Allgatherv:
		if a.src = r.data(r.me, 0); isRoot || r.kind >= coll.Allgather {
			a.want, a.dstCounts = r.joined(func(from int) []T { return r.data(from, 0) })
			a.srcAt = before(a.dstCounts)
		}
	case coll.Scatter, coll.Scatterv:
		if a.want = r.data(r.root, r.me); isRoot {
			a.src, a.srcCounts = r.joined(func(to int) []T { return r.data(r.root, to) })
			a.dstAt = before(a.srcCounts)
		}
	case coll.Alltoall, coll.Alltoallv:
		a.src, a.srcCounts = r.joined(func(to int) []T { return r.data(r.me, to) })
		a.want, a.dstCounts = r.joined(func(from int) []T { return r.data(from, r.me) })
	case coll.ReduceScatter, coll.ReduceScatterv:
		a.src, a.srcCounts = r.joined(func(to int) []T { return r.data(r.me, to) })
		a.want = r.reduced(0, r.ranks, r.me)
	}
	return a
}

// try makes the call, in buffers that lie between guard elements.
func (e element[T]) try(ctx context.Context, c *mpi.Comm, t *trial) (err error) {
	typ := datatype.Of[T]()
	t.typeName = typ.Name
	r := reference[T]{e, t, c.Rank(), c.Size(), (t.bytes + typ.Size - 1) / typ.Size}
	a := r.arguments()
	if !t.inPlace {
		a.srcAt, a.dstAt = 0, len(a.src)+1
	}
	room := make([]T, max(a.srcAt+len(a.src), a.dstAt+len(a.want))+2)
	if t.memory == allShared || t.memory == someShared && r.me%2 == 1 {
		if room, err = mpi.Alloc[T](c, len(room)); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, mpi.Free(c, room)) }()
	}
	for i := range room {
		room[i] = e.from(uint64(i))
	}
	dst, src := room[1+a.dstAt:][:len(a.want)], room[1+a.srcAt:][:len(a.src)]
	copy(src, a.src)
	if t.kind == coll.Bcast && r.me == t.root {
		copy(dst, a.want)
	}
	want := slices.Clone(room)
	if t.kind != coll.Exscan || r.me > 0 {
		copy(want[1+a.dstAt:], a.want)
	}

	if t.background>>(c.Rank()%64)&1 != 0 {
		_, err = r.start(c, dst, src, a).Wait(ctx)
	} else {
		err = r.call(ctx, c, dst, src, a)
	}
	if err == nil && !slices.Equal(room, want) {
		i := 0
		for room[i] == want[i] {
			i++
		}
		return fmt.Errorf("%w at index %d of dst, which has %d elements", errWrong, i-1-a.dstAt, len(dst))
	}
	return err
}

func (r *reference[T]) call(ctx context.Context, c *mpi.Comm, dst, src []T, a arguments[T]) error {
	switch r.kind {
	case coll.Bcast:
		return mpi.Bcast(ctx, c, dst, r.root)
	case coll.Reduce:
		return mpi.Reduce(ctx, c, dst, src, r.op, r.root)
	case coll.Allreduce:
		return mpi.Allreduce(ctx, c, dst, src, r.op)
	case coll.Scan:
		return mpi.Scan(ctx, c, dst, src, r.op)
	case coll.Exscan:
		return mpi.Exscan(ctx, c, dst, src, r.op)
	case coll.Gather:
		return mpi.Gather(ctx, c, dst, src, r.root)
	case coll.Gatherv:
		return mpi.Gatherv(ctx, c, dst, a.dstCounts, src, r.root)
	case coll.Scatter:
		return mpi.Scatter(ctx, c, dst, src, r.root)
	case coll.Scatterv:
		return mpi.Scatterv(ctx, c, dst, src, a.srcCounts, r.root)
	case coll.Allgather:
		return mpi.Allgather(ctx, c, dst, src)
	case coll.Allgatherv:
		return mpi.Allgatherv(ctx, c, dst, a.dstCounts, src)
	case coll.Alltoall:
		return mpi.Alltoall(ctx, c, dst, src)
	case coll.Alltoallv:
		return mpi.Alltoallv(ctx, c, dst, a.dstCounts, src, a.srcCounts)
	case coll.ReduceScatter:
		return mpi.ReduceScatter(ctx, c, dst, src, r.op)
	case coll.ReduceScatterv:
		return mpi.ReduceScatterv(ctx, c, dst, src, a.srcCounts, r.op)
	}
	return mpi.Barrier(ctx, c)
}

func (r *reference[T]) start(c *mpi.Comm, dst, src []T, a arguments[T]) mpi.Request {
	switch r.kind {
	case coll.Bcast:
		return mpi.Ibcast(c, dst, r.root)
	case coll.Reduce:
		return mpi.Ireduce(c, dst, src, r.op, r.root)
	case coll.Allreduce:
		return mpi.Iallreduce(c, dst, src, r.op)
	case coll.Scan:
		return mpi.Iscan(c, dst, src, r.op)
	case coll.Exscan:
		return mpi.Iexscan(c, dst, src, r.op)
	case coll.Gather:
		return mpi.Igather(c, dst, src, r.root)
	case coll.Gatherv:
		return mpi.Igatherv(c, dst, a.dstCounts, src, r.root)
	case coll.Scatter:
		return mpi.Iscatter(c, dst, src, r.root)
	case coll.Scatterv:
		return mpi.Iscatterv(c, dst, src, a.srcCounts, r.root)
	case coll.Allgather:
		return mpi.Iallgather(c, dst, src)
	case coll.Allgatherv:
		return mpi.Iallgatherv(c, dst, a.dstCounts, src)
	case coll.Alltoall:
		return mpi.Ialltoall(c, dst, src)
	case coll.Alltoallv:
		return mpi.Ialltoallv(c, dst, a.dstCounts, src, a.srcCounts)
	case coll.ReduceScatter:
		return mpi.IreduceScatter(c, dst, src, r.op)
	case coll.ReduceScatterv:
		return mpi.IreduceScatterv(c, dst, src, a.srcCounts, r.op)
	}
	return mpi.Ibarrier(c)
}
