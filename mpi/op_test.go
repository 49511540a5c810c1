package mpi_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// checkOp compares an Op with its meaning, with dst apart, as a, and as b. The text of
// a number tells -0 from 0, and makes NaNs equal.
func checkOp[T any](t *testing.T, name string, op mpi.Op[T], values []T, meaning func(a, b T) T) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 7, 64, 331} {
		a, b, want := make([]T, n), make([]T, n), make([]T, n)
		for i := range n {
			a[i], b[i] = values[random.IntN(len(values))], values[random.IntN(len(values))]
			want[i] = meaning(a[i], b[i])
		}
		apart, asA, asB := make([]T, n), slices.Clone(a), slices.Clone(b)
		op(apart, a, b)
		op(asA, asA, b)
		op(asB, a, asB)
		for _, got := range [][]T{apart, asA, asB} {
			require.Equal(t, fmt.Sprint(want), fmt.Sprint(got), "%s of %T", name, a)
		}
	}
}

func checkNumbers[T mpi.Number](t *testing.T, values ...T) {
	checkOp(t, "Sum", mpi.Sum, values, func(a, b T) T { return a + b })
	checkOp(t, "Prod", mpi.Prod, values, func(a, b T) T { return a * b })
}

func checkReals[T mpi.Real](t *testing.T, values ...T) {
	checkNumbers(t, values...)
	checkOp(t, "Min", mpi.Min, values, func(a, b T) T { return min(a, b) })
	checkOp(t, "Max", mpi.Max, values, func(a, b T) T { return max(a, b) })

	var locs []mpi.Loc[T]
	for i, value := range slices.Concat(values, values) {
		locs = append(locs, mpi.Loc[T]{Value: value, Index: i})
	}
	pick := func(ahead func(a, b T) bool) func(a, b mpi.Loc[T]) mpi.Loc[T] {
		beats := func(a, b T) bool { return ahead(a, b) || math.IsNaN(float64(a)) && !math.IsNaN(float64(b)) }
		return func(a, b mpi.Loc[T]) mpi.Loc[T] {
			if beats(b.Value, a.Value) || !beats(a.Value, b.Value) && b.Index < a.Index {
				return b
			}
			return a
		}
	}
	checkOp(t, "MinLoc", mpi.MinLoc, locs, pick(func(a, b T) bool { return a < b }))
	checkOp(t, "MaxLoc", mpi.MaxLoc, locs, pick(func(a, b T) bool { return a > b }))
}

func checkIntegers[T mpi.Integer](t *testing.T) {
	values := []T{0, 1, 2, 101, ^T(0), ^T(100)}
	for bit := T(64); bit != 0; bit *= 2 {
		values = append(values, bit, bit-1)
	}
	checkReals(t, values...)
	checkOp(t, "BitAnd", mpi.BitAnd, values, func(a, b T) T { return a & b })
	checkOp(t, "BitOr", mpi.BitOr, values, func(a, b T) T { return a | b })
	checkOp(t, "BitXor", mpi.BitXor, values, func(a, b T) T { return a ^ b })
}

func checkFloats[T ~float32 | ~float64](t *testing.T) {
	checkReals(t, 0, T(math.Copysign(0, -1)), 1, -2.5, 0.1, 1e30, T(math.Inf(1)), T(math.Inf(-1)), T(math.NaN()))
}

func TestOpsMeanWhatGoDoesAndWorkInPlace(t *testing.T) {
	type (
		metres float64
		count  uint16
		flag   bool
	)
	for _, check := range []func(*testing.T){
		checkIntegers[int], checkIntegers[int8], checkIntegers[int16], checkIntegers[int32], checkIntegers[int64],
		checkIntegers[uint], checkIntegers[uint8], checkIntegers[count], checkIntegers[uint32], checkIntegers[uint64],
		checkIntegers[uintptr], checkFloats[float32], checkFloats[float64], checkFloats[metres],
	} {
		check(t)
	}
	checkNumbers[complex64](t, 1, 1i, 2-3i, -0.5+4i)
	checkNumbers[complex128](t, 1, 1i, 2-3i, -0.5+4i)
	flags := []flag{false, true}
	checkOp(t, "And", mpi.And, flags, func(a, b flag) flag { return a && b })
	checkOp(t, "Or", mpi.Or, flags, func(a, b flag) flag { return a || b })
	checkOp(t, "Xor", mpi.Xor, flags, func(a, b flag) flag { return a != b })
}

func TestOpGetsTheLowerRanksFirst(t *testing.T) {
	type digits struct{ Value, Scale int }
	join := func(dst, a, b []digits) {
		for i := range dst {
			dst[i] = digits{a[i].Value*b[i].Scale + b[i].Value, a[i].Scale * b[i].Scale}
		}
	}
	mpitest.Run(t, 7, func(ctx context.Context, c *mpi.Comm) error {
		buf := []digits{{c.Rank() + 1, 10}}
		require.NoError(t, mpi.Allreduce(ctx, c, buf, buf, join))
		assert.Equal(t, 1234567, buf[0].Value)
		return nil
	})
}
