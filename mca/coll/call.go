package coll

import (
	"errors"
	"fmt"
	"math"

	"github.com/gomca/gomca/internal/datatype"
)

// Kind names a collective operation.
type Kind uint8

// The operations. One that ends in v has a count for each rank.
const (
	Barrier Kind = iota
	Bcast
	Reduce
	Allreduce
	Scan
	Exscan
	Gather
	Gatherv
	Scatter
	Scatterv
	Allgather
	Allgatherv
	Alltoall
	Alltoallv
	ReduceScatter
	ReduceScatterv

	// These take a place in the order of calls, but reach no module.
	closing
	refused
)

var kindNames = [...]string{
	"Barrier", "Bcast", "Reduce", "Allreduce", "Scan", "Exscan", "Gather", "Gatherv", "Scatter", "Scatterv",
	"Allgather", "Allgatherv", "Alltoall", "Alltoallv", "ReduceScatter", "ReduceScatterv",
	"Close", "a collective with bad arguments or an ended context",
}

// String returns the operation's name.
func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return fmt.Sprintf("operation %d", k)
	}
	return kindNames[k]
}

// In reports whether bit k of a set is on.
func (k Kind) In(set uint32) bool { return set>>(k&31)&1 != 0 }

// Sets of kinds.
const (
	rooted      = 1<<Bcast | 1<<Reduce | 1<<Gather | 1<<Gatherv | 1<<Scatter | 1<<Scatterv
	elementwise = 1<<Reduce | 1<<Allreduce | 1<<Scan | 1<<Exscan
	reducing    = elementwise | 1<<ReduceScatter | 1<<ReduceScatterv
	gathering   = 1<<Gather | 1<<Gatherv | 1<<Allgather | 1<<Allgatherv
	scattering  = 1<<Scatter | 1<<Scatterv
	// Every rank knows all the counts of these.
	sharedCounts = 1<<Allgatherv | 1<<ReduceScatterv
	uncounted    = 1<<Barrier | 1<<Gatherv | 1<<Scatterv | 1<<Alltoallv | 1<<closing | 1<<refused
)

// Type describes the elements of a call: their Name and their Size in bytes.
type Type = datatype.Type

// Byte is the type of calls that move plain bytes, or nothing.
var Byte = datatype.Of[byte]()

// Op is a reduction. It is associative, but need not be commutative.
type Op interface {
	// Reduce sets each element of dst from those of a, which comes from the lower
	// ranks, and b. The slices have one length and are aligned for the type. Dst
	// may be a or b.
	Reduce(dst, a, b []byte)
}

// Call is one rank's arguments for an operation.
//
// A module gets only calls whose lengths fit together. A buffer that the rank has
// no use for is nil, and Dst and Src do not overlap except in these ways: they
// may be the same in Reduce, Allreduce, Scan and Exscan; Src may be the rank's own
// block of Dst when gathering; and Dst its own block of Src when scattering.
type Call struct {
	Kind Kind
	Root int
	Type *Type
	Op   Op
	// Bcast has only Dst, which the root reads.
	Dst, Src []byte
	// DstCounts and SrcCounts divide a buffer into a block for each rank, in
	// elements. Where they are nil the blocks are equal.
	DstCounts, SrcCounts []int
}

// check returns what is wrong with a rank's arguments, or else what all ranks must agree on.
func (c *Call) check(rank, size int) (signature, error) {
	agreed := func(length int) signature { return sign(c.Kind, uint64(c.Root), length) }
	switch {
	case c.Type.Err != nil:
		return 0, c.Type.Err
	case uint(c.Root) >= uint(size):
		return 0, fmt.Errorf("no root %d in a communicator of %d", c.Root, size)
	case c.Kind.In(reducing) && c.Op == nil:
		return 0, errors.New("the reduction is nil")
	case rank == c.Root:
	case c.Kind.In(scattering):
		c.Src, c.SrcCounts = nil, nil
		if c.Kind == Scatterv {
			return agreed(0), nil
		}
		return agreed(len(c.Dst)), nil
	case c.Kind.In(rooted) && c.Kind != Bcast:
		c.Dst, c.DstCounts = nil, nil
		if c.Kind == Gatherv {
			return agreed(0), nil
		}
		return agreed(len(c.Src)), nil
	}
	dst, src := len(c.Dst), len(c.Src)
	switch c.Kind {
	case Barrier, Bcast:
		return agreed(dst), nil
	case Reduce, Allreduce, Scan, Exscan:
		if dst == src {
			return agreed(src), nil
		}
		return 0, c.lengthError("as many as src")
	case Gather, Allgather:
		if dst == size*src {
			return agreed(src), nil
		}
		return 0, c.lengthError(fmt.Sprintf("%d times as many as src", size))
	case Scatter, ReduceScatter:
		if src == size*dst {
			return agreed(dst), nil
		}
		return 0, c.lengthError(fmt.Sprintf("1/%d as many as src", size))
	case Alltoall:
		if dst == src && src/c.Type.Size%size == 0 {
			return agreed(src / size), nil
		}
		return 0, c.lengthError(fmt.Sprintf("as many as src, and a multiple of %d", size))
	}
	return c.checkCounted(rank, size)
}

func (c *Call) lengthError(want string) error {
	return fmt.Errorf("dst has %d elements and src %d, but dst must have %s",
		len(c.Dst)/c.Type.Size, len(c.Src)/c.Type.Size, want)
}

// checkCounted is check for the operations with counts.
func (c *Call) checkCounted(rank, size int) (signature, error) {
	var agreed int
	keeps, gives := len(c.Dst)/c.Type.Size, len(c.Src)/c.Type.Size
	if c.Kind.In(gathering) || c.Kind == Alltoallv {
		if err := checkCounts("dst", c.DstCounts, keeps, size); err != nil {
			return 0, err
		}
		keeps, agreed = c.DstCounts[rank], len(c.Dst)
	}
	if !c.Kind.In(gathering) {
		if err := checkCounts("src", c.SrcCounts, gives, size); err != nil {
			return 0, err
		}
		gives, agreed = c.SrcCounts[rank], len(c.Src)
	}
	if keeps != gives {
		return 0, fmt.Errorf("this rank's own block has %d elements in dst, but %d in src", keeps, gives)
	}
	if c.Kind.In(sharedCounts) {
		return sign(c.Kind, hashCounts(hashCounts(0, c.DstCounts), c.SrcCounts), agreed), nil
	}
	return sign(c.Kind, uint64(c.Root), 0), nil
}

func checkCounts(buffer string, counts []int, length, size int) error {
	if len(counts) != size {
		return fmt.Errorf("%s has %d counts for %d ranks", buffer, len(counts), size)
	}
	sum := 0
	for rank, n := range counts {
		if n < 0 || n > math.MaxInt-sum {
			return fmt.Errorf("%s has a count of %d for rank %d", buffer, n, rank)
		}
		sum += n
	}
	if sum != length {
		return fmt.Errorf("%s has %d elements, but its counts add up to %d", buffer, length, sum)
	}
	return nil
}

func overlap(a, b []byte) bool {
	x, y := datatype.Address(a), datatype.Address(b)
	return x < y+uint64(len(b)) && y < x+uint64(len(a))
}

// Same reports whether two slices of one length are the same memory.
func Same(a, b []byte) bool { return datatype.Address(a) == datatype.Address(b) }

// separate moves the source of a call whose buffers overlap out of the way,
// unless modules must cope with that overlap.
func (g *Group) separate(c *Call) {
	switch {
	case c.Kind.In(elementwise) && Same(c.Dst, c.Src):
	case c.Kind.In(gathering) && Same(g.Block(c.Dst, c.DstCounts, c.Type, g.rank), c.Src):
	case c.Kind.In(scattering) && Same(g.Block(c.Src, c.SrcCounts, c.Type, g.rank), c.Dst):
	default:
		c.Src = append(g.Scratch(len(c.Src))[:0], c.Src...)
	}
}
