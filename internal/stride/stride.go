// Package stride packs evenly spaced blocks of memory into a row, and unpacks them.
package stride

import "unsafe"

// Layout is blocks of Block bytes whose starts lie Stride apart in Data.
type Layout struct {
	Data          []byte
	Block, Stride int
}

// Pack fills packed with the blocks' bytes from an offset on. It may start and end within a block.
func (l *Layout) Pack(packed []byte, at int) {
	head, tail := l.from(at, len(packed))
	packed = packed[copy(packed, head):]
	count, rest := tail.split(len(packed))
	move(start(packed, l.Block), start(tail.Data, l.Stride), l.Block, count)
	copy(packed[len(packed)-len(rest):], rest)
}

// Unpack is the inverse of Pack. It writes nothing between the blocks.
func (l *Layout) Unpack(packed []byte, at int) {
	head, tail := l.from(at, len(packed))
	packed = packed[copy(head, packed):]
	count, rest := tail.split(len(packed))
	move(start(tail.Data, l.Stride), start(packed, l.Block), l.Block, count)
	copy(rest, packed[len(packed)-len(rest):])
}

// from returns what n bytes from an offset take of a block that has begun, and the blocks after it.
func (l *Layout) from(at, n int) (head []byte, tail Layout) {
	data := l.Data
	if at > 0 && n > 0 {
		data = data[at/l.Block*l.Stride:]
		if within := at % l.Block; within > 0 {
			head, data = data[within:l.Block:len(data)], data[min(l.Stride, len(data)):]
		}
	}
	return head, Layout{data, l.Block, l.Stride}
}

// split returns how many whole blocks n bytes are, and the part of the next that they
// take. It panics unless Data has them all, which is the only check of bounds.
func (l *Layout) split(n int) (count int, rest []byte) {
	count, n = n/l.Block, n%l.Block
	if count > 0 {
		_ = l.Data[(count-1)*l.Stride+l.Block-1]
	}
	if n > 0 {
		rest = l.Data[count*l.Stride : len(l.Data) : len(l.Data)][:n]
	}
	return count, rest
}

// series is the address of a first block, and the distance to each next one.
type series struct {
	first unsafe.Pointer
	step  int
}

func start(b []byte, step int) series { return series{unsafe.Pointer(unsafe.SliceData(b)), step} }

// move copies count blocks. Short ones take one or two moves of a fixed width, since a
// call for each would cost several times as much.
func move(dst, src series, block, count int) {
	switch {
	case block == 8:
		moveWhole[[8]byte](dst, src, count)
	case block == 4:
		moveWhole[[4]byte](dst, src, count)
	case block == 16:
		moveWhole[[16]byte](dst, src, count)
	case block == 1:
		moveWhole[byte](dst, src, count)
	case block == 2:
		moveWhole[[2]byte](dst, src, count)
	case block < 4:
		moveEnds[[2]byte](dst, src, block, count)
	case block < 8:
		moveEnds[[4]byte](dst, src, block, count)
	case block < 16:
		moveEnds[[8]byte](dst, src, block, count)
	case block <= 32:
		moveEnds[[16]byte](dst, src, block, count)
	case block <= 64:
		moveEnds[[32]byte](dst, src, block, count)
	default:
		for i := range count {
			copy(unsafe.Slice((*byte)(unsafe.Add(dst.first, i*dst.step)), block),
				unsafe.Slice((*byte)(unsafe.Add(src.first, i*src.step)), block))
		}
	}
}

// moveWhole copies blocks of the size of W. No pointer ever passes the last block.
func moveWhole[W any](dst, src series, count int) {
	d, s := dst.first, src.first
	if d == nil || s == nil {
		return
	}
	for ; count > 4; count -= 4 {
		*(*W)(d) = *(*W)(s)
		*(*W)(unsafe.Add(d, dst.step)) = *(*W)(unsafe.Add(s, src.step))
		*(*W)(unsafe.Add(d, 2*dst.step)) = *(*W)(unsafe.Add(s, 2*src.step))
		*(*W)(unsafe.Add(d, 3*dst.step)) = *(*W)(unsafe.Add(s, 3*src.step))
		d, s = unsafe.Add(d, 4*dst.step), unsafe.Add(s, 4*src.step)
	}
	for i := range count {
		*(*W)(unsafe.Add(d, i*dst.step)) = *(*W)(unsafe.Add(s, i*src.step))
	}
}

// moveEnds copies blocks of up to twice the size of W, as a start and an end that may overlap.
func moveEnds[W any](dst, src series, block, count int) {
	end := block - int(unsafe.Sizeof(*new(W)))
	for i := range count {
		d, s := unsafe.Add(dst.first, i*dst.step), unsafe.Add(src.first, i*src.step)
		*(*W)(d) = *(*W)(s)
		*(*W)(unsafe.Add(d, end)) = *(*W)(unsafe.Add(s, end))
	}
}
