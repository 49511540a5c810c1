// Package datatype describes the element types of messages, and views slices of
// them as bytes.
package datatype

import (
	"fmt"
	"hash/fnv"
	"io"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Type describes an element type.
type Type struct {
	key unsafe.Pointer // the runtime's descriptor
	// Err says why values of the type cannot be sent as they lie in memory.
	Err error
	// ID is a hash of the name, the package and the layout, the same in every process.
	ID uint32
	// Index numbers the types of this process from 0.
	Index int
	// Size is the number of bytes that an element takes in a message.
	Size int
	Name string

	inverse uint64 // of Size, times 1<<32 and rounded up
}

// Count returns how many elements n bytes are, without dividing. They are a whole
// number of them, and less than 4 GiB.
func (t *Type) Count(n int) int { return int(uint64(n) * t.inverse >> 32) }

var (
	mu    sync.Mutex
	known = map[reflect.Type]*Type{}
	made  atomic.Int64
	// recent spares the fast path the lock. A collision only costs time.
	recent [1024]atomic.Pointer[Type]
)

// Of returns the description of T, which is the same pointer on every call.
func Of[T any]() *Type { return lookUp((*T)(nil), describe) }

// Opaque returns a new type of single bytes. Messages of two such types match if they
// have the same name and layout, which is any number that tells what the bytes mean.
func Opaque(name string, layout uint32) *Type {
	hash := fnv.New32a()
	fmt.Fprintln(hash, name, layout)
	return newType(name, 1, hash.Sum32())
}

func newType(name string, size int, id uint32) *Type {
	return &Type{ID: id, Index: int(made.Add(1) - 1), Size: size, Name: name, inverse: (1<<32-1)/uint64(size) + 1}
}

// lookUp finds the type that a nil pointer points to. It gets its slow path as an
// argument because the compiler then inlines it, and Of as well.
func lookUp(pointer any, miss func(any) *Type) *Type {
	if t := recent[uintptr(keyOf(pointer))>>5%uintptr(len(recent))].Load(); t != nil && t.key == keyOf(pointer) {
		return t
	}
	return miss(pointer)
}

// keyOf returns the descriptor of a value's type, which is the first word of the interface.
func keyOf(value any) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&value)) }

func describe(pointer any) *Type {
	key, rt := keyOf(pointer), reflect.TypeOf(pointer).Elem()
	mu.Lock()
	defer mu.Unlock()
	t := known[rt]
	if t == nil {
		hash := fnv.New32a()
		spell(hash, rt)
		t = newType(rt.String(), max(int(rt.Size()), 1), hash.Sum32())
		t.key = key
		if path, inner := findPointer(rt); inner != nil && path == "" {
			t.Err = fmt.Errorf("elements of type %s hold pointers", rt)
		} else if inner != nil {
			t.Err = fmt.Errorf("elements of type %s hold pointers: field %s is of type %s", rt, path, inner)
		}
		known[rt] = t
	}
	recent[uintptr(key)>>5%uintptr(len(recent))].Store(t)
	return t
}

// spell writes all that tells a type from another of the same name.
func spell(w io.Writer, rt reflect.Type) {
	fmt.Fprintln(w, rt.PkgPath(), rt, rt.Kind(), rt.Size())
	switch kind := rt.Kind(); {
	case kind == reflect.Array || isPlainSlice(rt):
		spell(w, rt.Elem())
	case kind == reflect.Struct:
		for field := range rt.Fields() {
			fmt.Fprintln(w, field.Name, field.Offset)
			spell(w, field.Type)
		}
	}
}

// findPointer returns the first part of a type that is or hides a pointer, and
// the path of fields to it.
func findPointer(rt reflect.Type) (path string, inner reflect.Type) {
	switch rt.Kind() {
	case reflect.Array:
		return findPointer(rt.Elem())
	case reflect.Struct:
		for field := range rt.Fields() {
			if path, inner := findPointer(field.Type); inner != nil && path == "" {
				return field.Name, inner
			} else if inner != nil {
				return field.Name + "." + path, inner
			}
		}
	case reflect.Pointer, reflect.UnsafePointer, reflect.Slice, reflect.String,
		reflect.Map, reflect.Chan, reflect.Func, reflect.Interface:
		return "", rt
	}
	return "", nil
}

// Bytes returns the memory of s, whose type must have no pointers. Elements
// that take no memory get a new byte each, so that their number travels.
func Bytes[T any](s []T) []byte {
	var zero T
	if unsafe.Sizeof(zero) == 0 {
		return make([]byte, len(s))
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(zero)))
}

// Slice is the inverse of Bytes. The bytes must be aligned for T.
func Slice[T any](b []byte) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/max(int(unsafe.Sizeof(zero)), 1))
}

// Address returns the address of b's first byte. It stays true only for memory
// that is mapped or on the heap, and kept alive.
func Address(b []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

// Storage returns the bytes from which Slice made s, up to its capacity.
func Storage[T any](s []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), cap(s)*max(int(unsafe.Sizeof(zero)), 1))
}
