// Package simd combines slices element by element, with vector instructions where
// the processor has them: AVX-512 or AVX2, chosen at run time.
//
// Each function sets dst[i] from a[i] and b[i], for all of dst, which may be a or b.
// The result has the same bits on every processor. Where processors differ, the
// rule is that of x86: a NaN in a wins, then one in b, either made quiet; and an
// invalid operation gives the NaN that has the sign bit and no payload.
package simd

import (
	"reflect"
	"unsafe"
)

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Real is any integer or floating-point type.
type Real interface{ Integer | ~float32 | ~float64 }

// Number is any integer, floating-point or complex type.
type Number interface {
	Real | ~complex64 | ~complex128
}

// A kernel is named by the sum of an operation and a lane.
const (
	opSum = iota << 5
	opProd
	opMin
	opMax
	opAnd
	opOr
	opXor
)

// The lane of an integer is its size, and for opMin and opMax its sign.
const (
	laneFloat32  = 3
	laneFloat64  = 5
	laneUnsigned = 16
)

// vectorize returns how many elements a kernel has done, which is all or none.
func vectorize[T any](kernel int, dst, a, b []T) int {
	if n := len(dst) * int(unsafe.Sizeof(dst[0])); n >= shortest &&
		run(kernel, unsafe.Pointer(&dst[0]), unsafe.Pointer(&a[:len(dst):len(a)][0]), unsafe.Pointer(&b[:len(dst):len(b)][0]), n) {
		return len(dst)
	}
	return 0
}

// shortest is the least number of bytes that is worth a kernel.
const shortest = 64

func sizeOf[T any]() int {
	var x T
	return int(unsafe.Sizeof(x))
}

func kindOf[T any]() reflect.Kind { return reflect.TypeFor[T]().Kind() }

// as views s as elements of another type, of the same size or a part of it.
func as[U, T any](s []T) []U {
	return unsafe.Slice((*U)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[T]()/sizeOf[U]())
}

// Sum adds.
func Sum[T Number](dst, a, b []T) {
	if len(dst)*int(unsafe.Sizeof(dst[0])) >= shortest && vectorize(opSum+sumLane[T](), dst, a, b) > 0 {
		return
	}
	for i := range dst {
		x := a[i] + b[i]
		if x != x { //nolint:gocritic // the test for a NaN
			sumWithNaNs(dst[i:], a[i:], b[i:])
			return
		}
		dst[i] = x
	}
}

// sumLane is worked out by the compiler. A complex64 starts with a float32.
func sumLane[T Number]() int {
	switch one := T(1); {
	case one/2 == 0:
		return int(unsafe.Sizeof(one))
	case *(*float32)(unsafe.Pointer(&one)) == 1:
		return laneFloat32
	}
	return laneFloat64
}

func sumWithNaNs[T Number](dst, a, b []T) {
	if sumLane[T]() == laneFloat32 {
		sumFloats(as[float32](dst), as[float32](a), as[float32](b))
	} else {
		sumFloats(as[float64](dst), as[float64](a), as[float64](b))
	}
}

// Prod multiplies. A part of a complex product that is NaN has no payload.
func Prod[T Number](dst, a, b []T) {
	switch kindOf[T]() {
	case reflect.Float64:
		prodFloats(as[float64](dst), as[float64](a), as[float64](b))
	case reflect.Float32:
		prodFloats(as[float32](dst), as[float32](a), as[float32](b))
	case reflect.Complex128:
		prodComplex(as[float64](dst), as[float64](a), as[float64](b))
	case reflect.Complex64:
		prodComplex(as[float32](dst), as[float32](a), as[float32](b))
	default:
		for i := vectorize(opProd+sizeOf[T](), dst, a, b); i < len(dst); i++ {
			dst[i] = a[i] * b[i]
		}
	}
}

// Min is Go's min: a NaN wins, and -0 is less than 0.
func Min[T Real](dst, a, b []T) {
	for i := vectorize(opMin+orderedLane[T](), dst, a, b); i < len(dst); i++ {
		dst[i] = settle(min(a[i], b[i]), a[i], b[i])
	}
}

// Max is Go's max: a NaN wins, and 0 is greater than -0.
func Max[T Real](dst, a, b []T) {
	for i := vectorize(opMax+orderedLane[T](), dst, a, b); i < len(dst); i++ {
		dst[i] = settle(max(a[i], b[i]), a[i], b[i])
	}
}

func orderedLane[T Real]() int {
	switch one := T(1); {
	case one/2 != 0:
		return floatLane[T]()
	case -one > 0:
		return laneUnsigned + sizeOf[T]()
	}
	return sizeOf[T]()
}

// And is the bitwise and.
func And[T Integer](dst, a, b []T) {
	for i := vectorize(opAnd, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] & b[i]
	}
}

// Or is the bitwise or.
func Or[T Integer](dst, a, b []T) {
	for i := vectorize(opOr, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] | b[i]
	}
}

// Xor is the bitwise exclusive or.
func Xor[T Integer](dst, a, b []T) {
	for i := vectorize(opXor, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] ^ b[i]
	}
}
