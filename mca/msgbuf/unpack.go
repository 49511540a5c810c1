package msgbuf

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Next returns the type of the next item, or [None] at the end of the message
// or after an error.
func (b *Buffer) Next() Type {
	switch {
	case b.err != nil:
		return None
	case b.runLeft > 0:
		return b.runType
	case b.off < len(b.data):
		return Type(b.data[b.off] &^ runFlag)
	}
	return None
}

// expect reports whether the next item has type t, and if not, sets the error.
func (b *Buffer) expect(t Type) bool {
	switch next := b.Next(); {
	case next == t:
		b.flatten()
		return true
	case b.err != nil:
	case b.runLeft == 0 && b.Remaining() == 0:
		b.failAt(b.off, ErrShort, t.String(), "the end of the message")
	default:
		b.failAt(b.off, ErrBadData, t.String(), next.String())
	}
	return false
}

// count reads the count after the tag at off, and returns the offset after it.
func (b *Buffer) count() (n, after int, ok bool) {
	v, size := binary.Uvarint(b.data[b.off+1:])
	switch {
	case size == 0:
		b.failAt(b.off+1, ErrShort, "a count", "the end of the message")
	case size < 0 || v > math.MaxInt:
		b.failAt(b.off+1, ErrBadData, "a count", "a number too large for one")
	default:
		return int(v), b.off + 1 + size, true
	}
	return 0, 0, false
}

// openRun steps into the next item, which must have type t, unless the position
// is inside a run already. A lone value counts as a run of one.
func (b *Buffer) openRun(t Type) bool {
	if !b.expect(t) {
		return false
	}
	if b.runLeft > 0 {
		return true
	}
	n, after, ok := 1, b.off+1, true
	if b.data[b.off]&runFlag != 0 {
		n, after, ok = b.count()
	}
	if ok {
		b.runType, b.runLeft, b.off, b.unpackEnd = t, n, after, 0
	}
	return ok
}

// takeRun consumes n values of the open run, or as many as a cut message holds.
func (b *Buffer) takeRun(n, size int) []byte {
	rest := b.data[b.off:]
	if n > len(rest) || n*size > len(rest) {
		b.failAt(b.off, ErrShort, fmt.Sprintf("%d of %v", n, b.runType), fmt.Sprintf("%d bytes", len(rest)))
		n = len(rest) / size
	}
	b.off += n * size
	if b.runLeft -= n; b.runLeft == 0 && b.err == nil {
		b.unpackEnd = len(b.data)
	}
	return rest[:n*size]
}

// zeros is what a value unpacks from after an error.
var zeros [16]byte

// take consumes one value and returns its bytes.
func (b *Buffer) take(t Type, size int) []byte {
	if end := b.off + 1 + size; end <= b.unpackEnd && b.data[b.off] == byte(t) {
		b.off = end
		return b.data[end-size:]
	}
	return b.takeSlow(t, size)
}

func (b *Buffer) takeSlow(t Type, size int) []byte {
	for b.openRun(t) {
		if b.runLeft > 0 {
			if value := b.takeRun(1, size); len(value) > 0 {
				return value
			}
		}
	}
	return zeros[:]
}

// peekCount is the fast path of count. If the next item has the given tag and
// a count of one or two bytes, it returns that and the offset after it. If not,
// the offset is past unpackEnd.
func (b *Buffer) peekCount(tag Type) (n, after int) {
	if b.off+3 <= b.unpackEnd {
		switch p := b.data[b.off : b.off+3]; {
		case p[0] != byte(tag):
		case p[1] < 0x80:
			return int(p[1]), b.off + 2
		case p[2] < 0x80:
			return int(p[1]&0x7f) | int(p[2])<<7, b.off + 3
		}
	}
	return 0, b.unpackEnd + 1
}

// takeSized consumes a string or a nested buffer and returns its bytes.
func (b *Buffer) takeSized(t Type) []byte {
	if n, start := b.peekCount(t); start+n <= b.unpackEnd {
		b.off = start + n
		return b.data[start:b.off]
	}
	return b.takeSizedSlow(t)
}

func (b *Buffer) takeSizedSlow(t Type) []byte {
	if !b.expect(t) {
		return nil
	}
	if b.data[b.off] != byte(t) {
		b.failAt(b.off, ErrBadData, t.String(), Type(b.data[b.off]).String())
		return nil
	}
	n, start, ok := b.count()
	if !ok {
		return nil
	}
	if have := len(b.data) - start; n > have {
		b.failAt(b.off, ErrShort, fmt.Sprintf("a %v of %d bytes", t, n), fmt.Sprintf("%d bytes", have))
		return nil
	}
	b.off, b.unpackEnd = start+n, len(b.data)
	return b.data[start:b.off]
}

// UnpackByte consumes a byte. Like the other Unpack methods it returns the zero
// value on failure, and leaves the error in [Buffer.Err].
func (b *Buffer) UnpackByte() byte { return b.take(TypeByte, 1)[0] }

// UnpackBool consumes a bool.
func (b *Buffer) UnpackBool() bool { return b.take(TypeBool, 1)[0] != 0 }

// UnpackInt32 consumes an int32.
func (b *Buffer) UnpackInt32() int32 { return int32(le.Uint32(b.take(TypeInt32, 4))) }

// UnpackUint32 consumes a uint32.
func (b *Buffer) UnpackUint32() uint32 { return le.Uint32(b.take(TypeUint32, 4)) }

// UnpackInt64 consumes an int64.
func (b *Buffer) UnpackInt64() int64 { return int64(le.Uint64(b.take(TypeInt64, 8))) }

// UnpackInt consumes an int64, as an int.
func (b *Buffer) UnpackInt() int { return int(le.Uint64(b.take(TypeInt64, 8))) }

// UnpackUint64 consumes a uint64.
func (b *Buffer) UnpackUint64() uint64 { return le.Uint64(b.take(TypeUint64, 8)) }

// UnpackInt128 consumes an Int128.
func (b *Buffer) UnpackInt128() Int128 {
	p := b.take(TypeInt128, 16)
	return Int128{Lo: le.Uint64(p), Hi: int64(le.Uint64(p[8:]))}
}

// UnpackFloat32 consumes a float32.
func (b *Buffer) UnpackFloat32() float32 {
	return math.Float32frombits(le.Uint32(b.take(TypeFloat32, 4)))
}

// UnpackFloat64 consumes a float64.
func (b *Buffer) UnpackFloat64() float64 {
	return math.Float64frombits(le.Uint64(b.take(TypeFloat64, 8)))
}

// UnpackCount consumes a number, packed by [Buffer.PackInt], that says how many
// items or records follow. One that is negative, or more than the rest of the
// message could hold, is an error, so the result is safe to loop over.
func (b *Buffer) UnpackCount() int {
	at := b.off
	n := b.UnpackInt64()
	if n < 0 || n > int64(b.Remaining()) {
		b.failAt(at, ErrBadData, fmt.Sprintf("a count of 0 to %d", b.Remaining()), fmt.Sprint(n))
		return 0
	}
	return int(n)
}

// UnpackString consumes a string.
func (b *Buffer) UnpackString() string { return string(b.takeSized(TypeString)) }

// UnpackStringMax consumes a string. Of one longer than limit bytes it returns
// the first limit, and the error is [ErrNoRoom].
func (b *Buffer) UnpackStringMax(limit int) string {
	if limit < 0 {
		b.Fail(fmt.Errorf("msgbuf: %w: negative limit %d", ErrBadParam, limit))
		return ""
	}
	at := b.off
	s := b.takeSized(TypeString)
	if len(s) > limit {
		b.failAt(at, ErrNoRoom, fmt.Sprintf("a string of at most %d bytes", limit), fmt.Sprintf("%d bytes", len(s)))
		s = s[:limit]
	}
	return string(s)
}

// UnpackStrings fills dst as [Buffer.UnpackStringMax] would, and returns how
// many strings it stored, counting one that was cut to the limit.
func (b *Buffer) UnpackStrings(dst []string, limit int) (int, error) {
	n := 0
	for ; n < len(dst) && b.Err() == nil; n++ {
		at := b.off
		s := b.UnpackStringMax(limit)
		if b.off == at {
			break
		}
		dst[n] = s
	}
	return n, b.Err()
}

// UnpackBytes consumes what one call of [Buffer.PackBytes] or [Buffer.PackRef]
// packed, and returns a copy.
func (b *Buffer) UnpackBytes() []byte { return UnpackSlice[byte](b) }

// UnpackBuffer consumes a nested buffer. The result is never nil, and shares
// b's bytes without writing to them. It starts with b's error, if any, but its
// later errors are its own: check both.
func (b *Buffer) UnpackBuffer() *Buffer {
	inner := new(Buffer)
	b.unpackBuffer(inner) // apart, so that this inlines and inner can stay on the stack
	return inner
}

func (b *Buffer) unpackBuffer(inner *Buffer) {
	message := b.takeSized(TypeBuffer)
	if b.err != nil {
		inner.err, inner.shared = b.err, true
		return
	}
	b.shared = true
	inner.load(message)
	b.Fail(inner.err)
}

// Unpack fills dst and returns how many items it stored. It need not match the
// calls that packed them: it may take part of a run, or span several. If the
// message has too few, or other items come first, dst gets what there is and
// the error, which is also left in [Buffer.Err], says why.
func Unpack[T Number](b *Buffer, dst []T) (int, error) {
	if b == nil {
		return 0, errNil
	}
	t, out := typeOf[T](), memory(dst)
	if n, start := b.peekCount(t | runFlag); n == len(dst) && start+len(out) <= b.unpackEnd {
		b.off = start + copy(out, b.data[start:])
		reorder(out, sizeOf[T]())
		return n, nil
	}
	return b.unpackRuns(t, sizeOf[T](), len(dst), out)
}

func (b *Buffer) unpackRuns(t Type, size, count int, dst []byte) (int, error) {
	if count == 0 && b.runLeft == 0 && b.Remaining() >= 2 && b.data[b.off] == byte(t|runFlag) && b.data[b.off+1] == 0 {
		b.openRun(t) // the counterpart of packing an empty slice
	}
	left := count
	for left > 0 && b.openRun(t) {
		before := b.runLeft
		n := copy(dst, b.takeRun(min(left, before), size))
		reorder(dst[:n], size)
		dst, left = dst[n:], left-(before-b.runLeft)
	}
	return count - left, b.err
}

// UnpackSlice consumes what one call of [Pack] packed, or the rest of it, into
// a new slice. Any error is left in [Buffer.Err].
func UnpackSlice[T Number](b *Buffer) []T {
	values := b.takeRest(typeOf[T](), sizeOf[T]())
	if values == nil {
		return nil
	}
	dst := make([]T, len(values)/sizeOf[T]())
	copy(memory(dst), values)
	reorder(memory(dst), sizeOf[T]())
	return dst
}

// takeRest consumes the next run, or the rest of the open one.
func (b *Buffer) takeRest(t Type, size int) []byte {
	if b == nil {
		return nil
	}
	if n, start := b.peekCount(t | runFlag); start+n*size <= b.unpackEnd {
		b.off = start + n*size
		return b.data[start:b.off]
	}
	if !b.openRun(t) {
		return nil
	}
	return b.takeRun(b.runLeft, size)
}
