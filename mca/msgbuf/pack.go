package msgbuf

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/gomca/gomca/internal/datatype"
)

// firstSize is the first allocation of a buffer: enough for most records.
const firstSize = 128

// room returns how many more bytes the message may take.
func (b *Buffer) room() int {
	if b.limit == 0 {
		return math.MaxInt
	}
	return b.limit - b.Len()
}

// reserve makes room for n more bytes, n > 0, or else sets the error.
func (b *Buffer) reserve(n int) bool { return len(b.data)+n <= b.packEnd || b.grow(n) }

// grow is the slow path of reserve. It also writes the header of a new message.
func (b *Buffer) grow(n int) bool {
	if b.err != nil {
		return false
	}
	if n > b.room() {
		b.failNoRoom(n)
		return false
	}
	if len(b.data) == 0 {
		b.data = append(allocate(headerSize+n), magic, Version)
		b.off = headerSize
	} else if n > cap(b.data)-len(b.data) {
		b.data, b.shared = slices.Grow(b.data, max(n, len(b.data)/2)), false
	}
	b.packEnd = len(b.data) + min(cap(b.data)-len(b.data), b.room())
	return true
}

// allocate returns room for a new message of at least n bytes. One that starts with a
// long item is placed so that its values start a cache line, where they copy faster.
func allocate(n int) []byte {
	if n <= 4*firstSize {
		return make([]byte, 0, max(firstSize, n))
	}
	const line, values = 64, headerSize + 3
	room := make([]byte, n+line)
	skip := -(datatype.Address(room) + values) % line
	return room[skip:skip]
}

func (b *Buffer) failNoRoom(n int) {
	b.failAt(b.Len(), ErrNoRoom, fmt.Sprintf("room for %d bytes", n), fmt.Sprintf("%d of %d free", b.room(), b.limit))
}

// more appends n reserved bytes, and returns them for the caller to fill.
func (b *Buffer) more(n int) []byte {
	b.data = b.data[:len(b.data)+n]
	return b.data[len(b.data)-n:]
}

// extend is more, after a tag.
func (b *Buffer) extend(t Type, size int) []byte {
	p := b.more(1 + size)
	p[0] = byte(t)
	return p[1:]
}

func (b *Buffer) pack8(t Type, v byte) *Buffer {
	if b.reserve(1 + 1) {
		b.extend(t, 1)[0] = v
	}
	return b
}

func (b *Buffer) pack32(t Type, v uint32) *Buffer {
	if b.reserve(1 + 4) {
		le.PutUint32(b.extend(t, 4), v)
	}
	return b
}

func (b *Buffer) pack64(t Type, v uint64) *Buffer {
	if b.reserve(1 + 8) {
		le.PutUint64(b.extend(t, 8), v)
	}
	return b
}

// packPrefix appends a tag and a count, and reserves size bytes after them.
func (b *Buffer) packPrefix(t Type, count, size int) bool {
	switch fits := len(b.data)+3+size <= b.packEnd; {
	case fits && count < 1<<7:
		b.extend(t, 1)[0] = byte(count)
	case fits && count < 1<<14:
		le.PutUint16(b.extend(t, 2), uint16(count&0x7f|0x80|count>>7<<8))
	case b.reserve(prefixSize(count) + size):
		binary.PutUvarint(b.extend(t, prefixSize(count)-1), uint64(count))
	default:
		return false
	}
	return true
}

// PackByte appends v. Like the other Pack methods it returns b, for chaining,
// and leaves any error in [Buffer.Err].
func (b *Buffer) PackByte(v byte) *Buffer { return b.pack8(TypeByte, v) }

// PackBool appends v.
func (b *Buffer) PackBool(v bool) *Buffer {
	if v {
		return b.pack8(TypeBool, 1)
	}
	return b.pack8(TypeBool, 0)
}

// PackInt32 appends v.
func (b *Buffer) PackInt32(v int32) *Buffer { return b.pack32(TypeInt32, uint32(v)) }

// PackUint32 appends v.
func (b *Buffer) PackUint32(v uint32) *Buffer { return b.pack32(TypeUint32, v) }

// PackInt64 appends v.
func (b *Buffer) PackInt64(v int64) *Buffer { return b.pack64(TypeInt64, uint64(v)) }

// PackInt appends v as an int64.
func (b *Buffer) PackInt(v int) *Buffer { return b.pack64(TypeInt64, uint64(v)) }

// PackUint64 appends v.
func (b *Buffer) PackUint64(v uint64) *Buffer { return b.pack64(TypeUint64, v) }

// PackInt128 appends v.
func (b *Buffer) PackInt128(v Int128) *Buffer {
	if b.reserve(1 + 16) {
		p := b.extend(TypeInt128, 16)
		le.PutUint64(p, v.Lo)
		le.PutUint64(p[8:], uint64(v.Hi))
	}
	return b
}

// PackFloat32 appends v, bit for bit.
func (b *Buffer) PackFloat32(v float32) *Buffer { return b.pack32(TypeFloat32, math.Float32bits(v)) }

// PackFloat64 appends v, bit for bit.
func (b *Buffer) PackFloat64(v float64) *Buffer { return b.pack64(TypeFloat64, math.Float64bits(v)) }

// PackString appends s, which may hold any bytes.
func (b *Buffer) PackString(s string) *Buffer {
	if b.packPrefix(TypeString, len(s), len(s)) {
		copy(b.more(len(s)), s)
	}
	return b
}

// PackBytes appends a copy of p, as a run of bytes.
func (b *Buffer) PackBytes(p []byte) *Buffer {
	if b.packPrefix(TypeByte|runFlag, len(p), len(p)) {
		copy(b.more(len(p)), p)
	}
	return b
}

// PackRef is [Buffer.PackBytes] without the copy: the buffer refers to p, which
// must not change until the message has been sent or unpacked, or the buffer is
// reset or freed. The receiver cannot tell the two apart.
func (b *Buffer) PackRef(p []byte) *Buffer {
	if n := prefixSize(len(p)) + len(p); n > b.room() {
		b.failNoRoom(n)
	} else if b.packPrefix(TypeByte|runFlag, len(p), 0) {
		b.refs = append(b.refs, ref{len(b.data), p})
		b.refBytes, b.packEnd = b.refBytes+len(p), 0
	}
	return b
}

// PackBuffer appends a copy of inner's whole message, as one item. An error in
// inner becomes b's.
func (b *Buffer) PackBuffer(inner *Buffer) *Buffer {
	message, err := inner.Bytes()
	if err != nil {
		b.Fail(err)
	} else if b.packPrefix(TypeBuffer, len(message), len(message)) {
		copy(b.more(len(message)), message)
	}
	return b
}

// PackStrings appends each string as an item, and returns how many fitted.
func (b *Buffer) PackStrings(src []string) (int, error) {
	for i, s := range src {
		if b.Err() != nil || b.PackString(s).err != nil {
			return i, b.Err()
		}
	}
	return len(src), b.Err()
}

// Pack appends the items of src as one run, and returns how many it packed. A
// fixed buffer takes as many as fit, and gives [ErrNoRoom] if that is not all.
// The error is also left in [Buffer.Err].
func Pack[T Number](b *Buffer, src []T) (int, error) {
	if b.Err() != nil {
		return 0, b.Err()
	}
	values := memory(src)
	if !b.packPrefix(typeOf[T]()|runFlag, len(src), len(values)) {
		return packSome(b, src)
	}
	dst := b.more(len(values))
	copy(dst, values)
	reorder(dst, sizeOf[T]())
	return len(src), nil
}

// packSome packs what fits of a run that has just failed for want of room.
func packSome[T Number](b *Buffer, src []T) (int, error) {
	n := max(b.room(), 0) / sizeOf[T]()
	for n > 0 && prefixSize(n)+n*sizeOf[T]() > b.room() {
		n--
	}
	if noRoom := b.err; n > 0 {
		b.err = nil
		n, _ = Pack(b, src[:n])
		b.Fail(noRoom)
	}
	return n, b.err
}
