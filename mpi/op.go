package mpi

import (
	"math"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/simd"
	"github.com/gomca/gomca/mca/coll"
)

// Op is a reduction. It sets each dst[i] from a[i], which comes from the lower
// ranks, and b[i]. It must be associative, but need not be commutative.
//
// It is called on any part of the buffers, with three slices of one length that it
// must not keep. Dst may be a or b, so it must read both elements before it writes
// the result. A non-blocking collective calls it from another goroutine, or within
// a Wait, a Test or the communicator's next collective.
type Op[T any] func(dst, a, b []T)

// byteOp is an Op as package coll calls it.
type byteOp[T any] Op[T]

func (op byteOp[T]) Reduce(dst, a, b []byte) {
	op(datatype.Slice[T](dst), datatype.Slice[T](a), datatype.Slice[T](b))
}

func onBytes[T any](op Op[T]) coll.Op {
	if op == nil {
		return nil
	}
	return byteOp[T](op)
}

// Integer is any integer type.
type Integer = simd.Integer

// Real is any integer or floating-point type.
type Real = simd.Real

// Number is any integer, floating-point or complex type.
type Number = simd.Number

// Sum is the [Op] that adds. Integers wrap around.
func Sum[T Number](dst, a, b []T) { simd.Sum(dst, a, b) }

// Prod is the [Op] that multiplies. Integers wrap around.
func Prod[T Number](dst, a, b []T) { simd.Prod(dst, a, b) }

// Min is the [Op] of Go's min: a NaN wins, and -0 is less than 0.
func Min[T Real](dst, a, b []T) { simd.Min(dst, a, b) }

// Max is the [Op] of Go's max: a NaN wins, and 0 is greater than -0.
func Max[T Real](dst, a, b []T) { simd.Max(dst, a, b) }

// BitAnd is the [Op] that keeps the bits that are set on all ranks.
func BitAnd[T Integer](dst, a, b []T) { simd.And(dst, a, b) }

// BitOr is the [Op] that keeps the bits that are set on any rank.
func BitOr[T Integer](dst, a, b []T) { simd.Or(dst, a, b) }

// BitXor is the [Op] that keeps the bits that are set on an odd number of ranks.
func BitXor[T Integer](dst, a, b []T) { simd.Xor(dst, a, b) }

// And is the [Op] that is true where all ranks' elements are.
func And[T ~bool](dst, a, b []T) { BitAnd(datatype.Bytes(dst), datatype.Bytes(a), datatype.Bytes(b)) }

// Or is the [Op] that is true where any rank's element is.
func Or[T ~bool](dst, a, b []T) { BitOr(datatype.Bytes(dst), datatype.Bytes(a), datatype.Bytes(b)) }

// Xor is the [Op] that is true where an odd number of ranks' elements are.
func Xor[T ~bool](dst, a, b []T) { BitXor(datatype.Bytes(dst), datatype.Bytes(a), datatype.Bytes(b)) }

// Loc is a value and where it is from, such as a rank or an index, for [MinLoc] and
// [MaxLoc].
type Loc[T Real] struct {
	Value T
	Index int
}

// MinLoc is the [Op] that takes the element with the least Value, and of equal ones
// that with the lowest Index. A NaN wins, as in [Min].
func MinLoc[T Real](dst, a, b []Loc[T]) { pickLoc(dst, a, b, false) }

// MaxLoc is [MinLoc] for the greatest Value.
func MaxLoc[T Real](dst, a, b []Loc[T]) { pickLoc(dst, a, b, true) }

func pickLoc[T Real](dst, a, b []Loc[T], greatest bool) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		x, y := a[i], b[i]
		second := y.Index < x.Index
		switch {
		case x.Value < y.Value:
			second = greatest
		case x.Value > y.Value:
			second = !greatest
		case x.Value != y.Value && isNaN(x.Value) != isNaN(y.Value):
			second = isNaN(y.Value)
		}
		if second {
			x = y
		}
		dst[i] = x
	}
}

func isNaN[T Real](x T) bool { return math.IsNaN(float64(x)) }
