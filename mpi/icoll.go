package mpi

import (
	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/coll"
)

func (c *Comm) start(call *coll.Call) Request {
	r := c.p2p.Shadow.Run(pml.Task(c.coll.Start(call)))
	if c.coll.Queued() {
		c.p2p.Shadow.Hurry(false)
	}
	return Request(r)
}

// Ibarrier starts a [Barrier].
//
// Like the other non-blocking collectives it takes its place among the
// communicator's collectives at the call, and runs in the background once those
// before it have ended. The program must leave the buffers alone until the request
// has completed. To cancel it is to end the context of a blocking one.
func Ibarrier(c *Comm) Request { return c.start(&coll.Call{Kind: coll.Barrier, Type: coll.Byte}) }

// Ibcast starts a [Bcast].
func Ibcast[T any](c *Comm, buf []T, root int) Request {
	return c.start(&coll.Call{Kind: coll.Bcast, Type: datatype.Of[T](), Dst: datatype.Bytes(buf), Root: root})
}

// Ireduce starts a [Reduce].
func Ireduce[T any](c *Comm, dst, src []T, op Op[T], root int) Request {
	return c.start(&coll.Call{
		Kind: coll.Reduce, Type: datatype.Of[T](), Op: onBytes(op), Root: root,
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Iallreduce starts an [Allreduce].
func Iallreduce[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return c.start(&coll.Call{
		Kind: coll.Allreduce, Type: datatype.Of[T](), Op: onBytes(op),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Iscan starts a [Scan].
func Iscan[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return c.start(&coll.Call{
		Kind: coll.Scan, Type: datatype.Of[T](), Op: onBytes(op),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Iexscan starts an [Exscan].
func Iexscan[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return c.start(&coll.Call{
		Kind: coll.Exscan, Type: datatype.Of[T](), Op: onBytes(op),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Igather starts a [Gather].
func Igather[T any](c *Comm, dst, src []T, root int) Request {
	return c.start(&coll.Call{
		Kind: coll.Gather, Type: datatype.Of[T](), Root: root,
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Igatherv starts a [Gatherv].
func Igatherv[T any](c *Comm, dst []T, counts []int, src []T, root int) Request {
	return c.start(&coll.Call{
		Kind: coll.Gatherv, Type: datatype.Of[T](), Root: root,
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src), DstCounts: counts,
	})
}

// Iscatter starts a [Scatter].
func Iscatter[T any](c *Comm, dst, src []T, root int) Request {
	return c.start(&coll.Call{
		Kind: coll.Scatter, Type: datatype.Of[T](), Root: root,
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Iscatterv starts a [Scatterv].
func Iscatterv[T any](c *Comm, dst, src []T, counts []int, root int) Request {
	return c.start(&coll.Call{
		Kind: coll.Scatterv, Type: datatype.Of[T](), Root: root,
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src), SrcCounts: counts,
	})
}

// Iallgather starts an [Allgather].
func Iallgather[T any](c *Comm, dst, src []T) Request {
	return c.start(&coll.Call{
		Kind: coll.Allgather, Type: datatype.Of[T](),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Iallgatherv starts an [Allgatherv].
func Iallgatherv[T any](c *Comm, dst []T, counts []int, src []T) Request {
	return c.start(&coll.Call{
		Kind: coll.Allgatherv, Type: datatype.Of[T](),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src), DstCounts: counts,
	})
}

// Ialltoall starts an [Alltoall].
func Ialltoall[T any](c *Comm, dst, src []T) Request {
	return c.start(&coll.Call{
		Kind: coll.Alltoall, Type: datatype.Of[T](),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// Ialltoallv starts an [Alltoallv].
func Ialltoallv[T any](c *Comm, dst []T, dstCounts []int, src []T, srcCounts []int) Request {
	return c.start(&coll.Call{
		Kind: coll.Alltoallv, Type: datatype.Of[T](),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src), DstCounts: dstCounts, SrcCounts: srcCounts,
	})
}

// IreduceScatter starts a [ReduceScatter].
func IreduceScatter[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return c.start(&coll.Call{
		Kind: coll.ReduceScatter, Type: datatype.Of[T](), Op: onBytes(op),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src),
	})
}

// IreduceScatterv starts a [ReduceScatterv].
func IreduceScatterv[T any](c *Comm, dst, src []T, counts []int, op Op[T]) Request {
	return c.start(&coll.Call{
		Kind: coll.ReduceScatterv, Type: datatype.Of[T](), Op: onBytes(op),
		Dst: datatype.Bytes(dst), Src: datatype.Bytes(src), SrcCounts: counts,
	})
}
