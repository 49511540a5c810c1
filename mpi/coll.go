package mpi

import (
	"context"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mca/coll"
)

// Barrier returns when every rank has called it.
func Barrier(ctx context.Context, c *Comm) error {
	return c.coll.Run(ctx, &coll.Call{Kind: coll.Barrier, Type: coll.Byte})
}

// Bcast copies the root's buf into every other rank's.
func Bcast[T any](ctx context.Context, c *Comm, buf []T, root int) error {
	return c.coll.Run(ctx, &coll.Call{Kind: coll.Bcast, Type: datatype.Of[T](), Dst: datatype.Bytes(buf), Root: root})
}

// Reduce is [Allreduce] for the root alone. The others' dst is ignored, and may be
// nil.
func Reduce[T any](ctx context.Context, c *Comm, dst, src []T, op Op[T], root int) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Reduce, Type: datatype.Of[T](), Op: onBytes(op), Root: root,
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Allreduce combines the ranks' src, element by element, into every rank's dst,
// which may be src. For a given number of ranks the result has the same bits on
// every rank, in every run and on every transport.
func Allreduce[T any](ctx context.Context, c *Comm, dst, src []T, op Op[T]) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Allreduce, Type: datatype.Of[T](), Op: onBytes(op),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Scan gives each rank what [Allreduce] would over the ranks up to and including
// itself.
func Scan[T any](ctx context.Context, c *Comm, dst, src []T, op Op[T]) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Scan, Type: datatype.Of[T](), Op: onBytes(op),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Exscan is [Scan] over the ranks before this one. It leaves the dst of rank 0 as
// it is.
func Exscan[T any](ctx context.Context, c *Comm, dst, src []T, op Op[T]) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Exscan, Type: datatype.Of[T](), Op: onBytes(op),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Gather puts the ranks' src one after another into the root's dst, which is
// c.Size() times as long. The others' dst is ignored, and may be nil.
func Gather[T any](ctx context.Context, c *Comm, dst, src []T, root int) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Gather, Type: datatype.Of[T](), Root: root,
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Gatherv is [Gather] in which the src of rank i has counts[i] elements. Only the
// root needs the counts.
func Gatherv[T any](ctx context.Context, c *Comm, dst []T, counts []int, src []T, root int) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Gatherv, Type: datatype.Of[T](), Root: root,
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src), DstCounts: counts,
	})
}

// Scatter deals the root's src, which is c.Size() times as long as dst, to the ranks
// in order. The others' src is ignored, and may be nil.
func Scatter[T any](ctx context.Context, c *Comm, dst, src []T, root int) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Scatter, Type: datatype.Of[T](), Root: root,
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Scatterv is [Scatter] in which the dst of rank i has counts[i] elements. Only the
// root needs the counts.
func Scatterv[T any](ctx context.Context, c *Comm, dst, src []T, counts []int, root int) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Scatterv, Type: datatype.Of[T](), Root: root,
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src), SrcCounts: counts,
	})
}

// Allgather is [Gather] into every rank's dst. Src may be this rank's block of dst.
func Allgather[T any](ctx context.Context, c *Comm, dst, src []T) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Allgather, Type: datatype.Of[T](),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Allgatherv is [Allgather] in which the src of rank i has counts[i] elements.
func Allgatherv[T any](ctx context.Context, c *Comm, dst []T, counts []int, src []T) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Allgatherv, Type: datatype.Of[T](),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src), DstCounts: counts,
	})
}

// Alltoall cuts dst and src into c.Size() equal blocks. Block j of rank i's src
// becomes block i of rank j's dst. Dst may be src, at the cost of a copy.
func Alltoall[T any](ctx context.Context, c *Comm, dst, src []T) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Alltoall, Type: datatype.Of[T](),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Alltoallv is [Alltoall] in which this rank sends srcCounts[i] elements to rank i,
// and receives dstCounts[i] from it.
func Alltoallv[T any](ctx context.Context, c *Comm, dst []T, dstCounts []int, src []T, srcCounts []int) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.Alltoallv, Type: datatype.Of[T](),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src), DstCounts: dstCounts, SrcCounts: srcCounts,
	})
}

// ReduceScatter combines the ranks' src, which is c.Size() times as long as dst, and
// deals the result to the ranks in order.
func ReduceScatter[T any](ctx context.Context, c *Comm, dst, src []T, op Op[T]) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.ReduceScatter, Type: datatype.Of[T](), Op: onBytes(op),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// ReduceScatterv is [ReduceScatter] in which the dst of rank i has counts[i]
// elements.
func ReduceScatterv[T any](ctx context.Context, c *Comm, dst, src []T, counts []int, op Op[T]) error {
	return c.coll.Run(ctx, &coll.Call{
		Kind: coll.ReduceScatterv, Type: datatype.Of[T](), Op: onBytes(op),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src), SrcCounts: counts,
	})
}
