package simd

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gomca/gomca/internal/testenv"
)

// check compares an operation with Go's own, at any length and alignment, and in
// place.
func check[T comparable](t *testing.T, values *rapid.Generator[T], op func(dst, a, b []T), want func(a, b T) T) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		n, skip := rapid.IntRange(0, 200/sizeOf[T]()).Draw(t, "length"), rapid.IntRange(0, 3).Draw(t, "offset")
		draw := func(name string) []T { return rapid.SliceOfN(values, skip+n+1, skip+n+1).Draw(t, name)[skip:] }
		a, b := draw("a"), draw("b")
		dst := [][]T{a, b, make([]T, n+1)}[rapid.IntRange(0, 2).Draw(t, "dst")]
		expected := slices.Clone(dst)
		for i := range n {
			expected[i] = want(a[i], b[i])
		}
		op(dst[:n], a[:n], b[:n])
		require.Equal(t, expected, dst)
	})
}

func checkReal[T Real](t *testing.T, values *rapid.Generator[T]) {
	check(t, values, Sum[T], func(a, b T) T { return a + b })
	check(t, values, Prod[T], func(a, b T) T { return a * b })
	check(t, values, Min[T], func(a, b T) T { return min(a, b) })
	check(t, values, Max[T], func(a, b T) T { return max(a, b) })
}

func checkInteger[T Integer](t *testing.T) {
	values := rapid.Map(rapid.Int64(), func(x int64) T { return T(x) })
	checkReal(t, values)
	check(t, values, And[T], func(a, b T) T { return a & b })
	check(t, values, Or[T], func(a, b T) T { return a | b })
	check(t, values, Xor[T], func(a, b T) T { return a ^ b })
}

func checkComplex[T complex64 | complex128](t *testing.T) {
	values := rapid.Map(rapid.Int16(), func(x int16) T { return T(complex(float64(x>>8), float64(int8(x)))) })
	check(t, values, Sum[T], func(a, b T) T { return a + b })
	check(t, values, Prod[T], func(a, b T) T { return a * b })
}

type celsius float64

func TestResultsAreThoseOfGo(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		for _, test := range []func(*testing.T){
			checkInteger[int8], checkInteger[int16], checkInteger[int32], checkInteger[int],
			checkInteger[uint8], checkInteger[uint16], checkInteger[uint32], checkInteger[uint64],
			checkComplex[complex64], checkComplex[complex128],
		} {
			test(t)
		}
		checkReal(t, rapid.Float32())
		checkReal(t, rapid.Map(rapid.Float64(), func(x float64) celsius { return celsius(x) }))
	})
}

const (
	negativeZero = 1 << 63
	infinity     = 0x7ff << 52
	quiet        = 1 << 51
	one          = 0x3ff << 52
)

func TestNaNsAndZeros(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		for _, c := range []struct {
			op         func(dst, a, b []float64)
			a, b, want uint64
		}{
			{Sum[float64], infinity | quiet | 1, infinity | 2, infinity | quiet | 1},
			{Sum[float64], one, infinity | 2, infinity | quiet | 2},
			{Sum[float64], infinity, negativeZero | infinity, negativeZero | infinity | quiet},
			{Sum[float64], negativeZero, negativeZero, negativeZero},
			{Prod[float64], 0, infinity, negativeZero | infinity | quiet},
			{Min[float64], 0, negativeZero, negativeZero},
			{Min[float64], negativeZero, 0, negativeZero},
			{Max[float64], negativeZero, 0, 0},
			{Max[float64], 0, negativeZero, 0},
			{Min[float64], one, infinity | 7, infinity | quiet | 7},
			{Max[float64], infinity | 3, infinity | quiet | 7, infinity | quiet | 3},
		} {
			const n = 19 // whole vectors, and a tail
			dst, a, b := make([]uint64, n), slices.Repeat([]uint64{c.a}, n), slices.Repeat([]uint64{c.b}, n)
			c.op(as[float64](dst), as[float64](a), as[float64](b))
			require.Equal(t, slices.Repeat([]uint64{c.want}, n), dst, "%#x and %#x", c.a, c.b)
		}
	})
}

// everyPair returns the results of operations on all pairs of values. As complex
// numbers they pair up as the values do with their neighbours.
func everyPair[T Number, B any](bits []B, ops ...func(dst, a, b []T)) (results []byte) {
	var a, b []B
	for _, x := range bits {
		a, b = append(a, bits...), append(b, slices.Repeat([]B{x}, len(bits))...)
	}
	for _, op := range ops {
		dst := make([]T, len(as[T](a)))
		op(dst, as[T](a), as[T](b))
		results = append(results, as[byte](dst)...)
	}
	return results
}

func TestBitsAreTheSameOnEveryProcessor(t *testing.T) {
	var doubles []uint64
	var singles []uint32
	for _, x := range []float64{0, 1, 1.0 / 3, 0.1, 1 + 1e-9, 7e30, math.MaxFloat64, math.SmallestNonzeroFloat64, 1e-40, math.Inf(1)} {
		doubles, singles = append(doubles, math.Float64bits(x)), append(singles, math.Float32bits(float32(x)))
	}
	doubles = append(doubles, infinity|quiet, infinity|quiet|5, infinity|9)
	singles = append(singles, 0x7fc00000, 0x7fc00005, 0x7f800009)
	for i := range doubles {
		doubles, singles = append(doubles, doubles[i]|1<<63), append(singles, singles[i]|1<<31)
	}
	eachLevel(t, func(t *testing.T) {
		digest := sha256.Sum256(slices.Concat(
			everyPair(doubles, Sum[float64], Prod[float64], Min[float64], Max[float64]),
			everyPair(singles, Sum[float32], Prod[float32], Min[float32], Max[float32]),
			everyPair(doubles, Sum[complex128], Prod[complex128]),
			everyPair(singles, Sum[complex64], Prod[complex64]),
		))
		require.Equal(t, "200be9a8bab0908a", hex.EncodeToString(digest[:8]))
	})
}

func TestOnArm64(t *testing.T) {
	if runtime.GOARCH == "arm64" {
		t.Skip("the other tests run on it")
	}
	qemu, binary := testenv.Program(t, "qemu-aarch64"), filepath.Join(t.TempDir(), "simd.test")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", binary)
	build.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	out, err = exec.CommandContext(t.Context(), qemu, binary, "-test.v", "-test.run=Bits|NaNs").CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "PASS: TestBitsAreTheSameOnEveryProcessor")
}
