package msgbuf

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"
)

// Version is the format that this package writes. It is in each message's
// header, and a later release reads every earlier version.
const Version = 1

const (
	magic      = 0xb5
	headerSize = 2    // magic, Version
	runFlag    = 0x80 // on a tag: a count follows, then that many values
)

// A Type is the type of an item. Its value is the item's tag in a message.
type Type byte

// The types of item.
const (
	None Type = iota // no item: the end of the message
	TypeByte
	TypeBool
	TypeInt32
	TypeUint32
	TypeInt64
	TypeUint64
	TypeInt128
	TypeFloat32
	TypeFloat64
	TypeString
	TypeBuffer
)

var typeNames = [...]string{
	"no item", "byte", "bool", "int32", "uint32", "int64", "uint64", "int128",
	"float32", "float64", "string", "buffer",
}

// String returns the name that errors use for the type.
func (t Type) String() string {
	if int(t) < len(typeNames) {
		return typeNames[t]
	}
	return fmt.Sprintf("unknown type %#02x", byte(t))
}

// Int128 is the signed integer Hi×2⁶⁴ + Lo.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Number is the set of types whose slices pack as one block.
type Number interface {
	byte | int32 | uint32 | int64 | uint64 | Int128 | float32 | float64
}

// typeOf returns T's tag. The size is known when it is compiled, which leaves a
// comparison or two. A switch over all types would cost as much as copying 200 bytes.
func typeOf[T Number]() Type {
	var zero T
	pointer, size := any((*T)(nil)), unsafe.Sizeof(zero)
	switch {
	case size == 1:
		return TypeByte
	case size == 16:
		return TypeInt128
	case size == 4 && pointer == (*float32)(nil):
		return TypeFloat32
	case size == 4 && pointer == (*int32)(nil):
		return TypeInt32
	case size == 4:
		return TypeUint32
	case pointer == (*float64)(nil):
		return TypeFloat64
	case pointer == (*int64)(nil):
		return TypeInt64
	}
	return TypeUint64
}

func sizeOf[T Number]() int { return int(unsafe.Sizeof(*new(T))) }

// memory returns the bytes that s occupies.
func memory[T Number](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

var le = binary.LittleEndian

// reorder converts values of the given size between this host's byte order and
// the format's, which is little-endian.
func reorder(values []byte, size int) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		reverseWords(values, min(size, 8)) // an Int128 is two words
	}
}

func reverseWords(values []byte, size int) {
	for word := range slices.Chunk(values, size) {
		slices.Reverse(word)
	}
}

// prefixSize returns the size of a tag and the count n.
func prefixSize(n int) int { return 1 + (bits.Len(uint(n)|1)+6)/7 }
