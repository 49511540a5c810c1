package mpi

// Op is a reduction: it sets each dst[i] from a[i] and b[i].
type Op[T any] func(dst, a, b []T)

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

// Sum is the [Op] that adds.
func Sum[T Number](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// Prod is the [Op] that multiplies.
func Prod[T Number](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// Min is the [Op] that takes the lesser.
func Min[T Real](dst, a, b []T) {
	for i := range dst {
		dst[i] = min(a[i], b[i])
	}
}

// Max is the [Op] that takes the greater.
func Max[T Real](dst, a, b []T) {
	for i := range dst {
		dst[i] = max(a[i], b[i])
	}
}
