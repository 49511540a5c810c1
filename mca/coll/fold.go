package coll

import "math/bits"

// foldStep keeps the inner nodes of the tree in the first-level cache.
const foldStep = 4 << 10

// Fold computes the tree of a reduction over n operands, each as long as dst,
// which may be one of them. It may ask for an operand more than once.
func (g *Group) Fold(call *Call, dst []byte, n int, operand func(i int) []byte) {
	switch {
	case len(dst) == 0:
	case n == 1:
		copy(dst, operand(0))
	case n == 2:
		call.Op.Reduce(dst, operand(0), operand(1))
	default:
		used, step := g.comm.scratch.used, min(len(dst), Whole(foldStep, call.Type))
		spare := g.Scratch(step * (bits.Len(uint(n)) + 1))
		for at := 0; at < len(dst); at += step {
			f := folder{op: call.Op, at: at, length: min(step, len(dst)-at)}
			f.node(dst[at:][:f.length], spare[:f.length], spare[f.length:], 0, n, operand)
		}
		g.comm.scratch.used = used
	}
}

// folder works on one stretch of the operands.
type folder struct {
	op         Op
	at, length int
}

// node returns the value over the operands from lo up to hi. It puts the value in
// out unless it is a leaf, and may use left and spare on the way.
func (f *folder) node(out, left, spare []byte, lo, hi int, operand func(int) []byte) []byte {
	if hi-lo == 1 {
		return operand(lo)[f.at:][:f.length]
	}
	middle, right := lo+1<<(bits.Len(uint(hi-lo-1))-1), spare[:f.length]
	a := f.node(left, left, spare, lo, middle, operand)
	b := f.node(right, right, spare[f.length:], middle, hi, operand)
	f.op.Reduce(out, a, b)
	return out
}

// Combine computes one node of the tree, unless the operands are empty.
func (c *Call) Combine(dst, left, right []byte) {
	if len(dst) > 0 {
		c.Op.Reduce(dst, left, right)
	}
}
