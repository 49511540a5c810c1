package simd

import (
	"math"
	"unsafe"
)

type float interface{ float32 | float64 }

func floatLane[F Real]() int {
	if sizeOf[F]() == 4 {
		return laneFloat32
	}
	return laneFloat64
}

func sumFloats[F float](dst, a, b []F) {
	for i := range dst {
		dst[i] = settle(a[i]+b[i], a[i], b[i])
	}
}

func prodFloats[F float](dst, a, b []F) {
	for i := vectorize(opProd+floatLane[F](), dst, a, b); i < len(dst); i++ {
		dst[i] = settle(a[i]*b[i], a[i], b[i])
	}
}

// prodComplex takes pairs of real and imaginary parts. It works in double
// precision, as Go does. The outer conversions keep a compiler from fusing a
// product with the sum, which only some processors would do.
func prodComplex[F float](dst, a, b []F) {
	for i := 0; i < len(dst); i += 2 {
		p, q, r, s := float64(a[i]), float64(a[i+1]), float64(b[i]), float64(b[i+1])
		dst[i] = settle(F(float64(p*r)-float64(q*s)), 0, 0)
		dst[i+1] = settle(F(float64(p*s)+float64(q*r)), 0, 0)
	}
}

// settle returns the result of an operation on a and b, with the rule for NaNs
// applied. Which one a plain operation gives is up to the compiler and the processor.
func settle[T Real](result, a, b T) T {
	if result != result { //nolint:gocritic // the test for a NaN
		return nanOf(a, b)
	}
	return result
}

func nanOf[F Real](a, b F) F {
	if !math.IsNaN(float64(a)) {
		a = b
	}
	if !math.IsNaN(float64(a)) {
		a = F(math.Inf(-1))
	}
	if sizeOf[F]() == 4 {
		*(*uint32)(unsafe.Pointer(&a)) |= 1 << 22
	} else {
		*(*uint64)(unsafe.Pointer(&a)) |= 1 << 51
	}
	return a
}
