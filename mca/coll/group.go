package coll

import (
	"context"
	"math/bits"
	"slices"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mca/btl"
)

// Group is the ranks that take part in a call, numbered from 0, and a module's
// means of reaching them. It is for the goroutine of the running call.
type Group struct {
	comm       *Comm
	rank, size int
	members    []int // their ranks in the communicator, unless they are all of it
}

// Rank returns this rank's number in the group.
func (g *Group) Rank() int { return g.rank }

// Size returns the number of ranks.
func (g *Group) Size() int { return g.size }

func (g *Group) member(rank int) int {
	if g.members == nil {
		return rank
	}
	return g.members[rank]
}

// Sub returns the group of the given ranks, in that order, or nil if this rank is
// not among them.
func (g *Group) Sub(ranks []int) *Group {
	sub := &Group{comm: g.comm, rank: slices.Index(ranks, g.rank), size: len(ranks)}
	if sub.rank < 0 {
		return nil
	}
	for _, rank := range ranks {
		sub.members = append(sub.members, g.member(rank))
	}
	return sub
}

// Life tells whether it pays to prepare for many calls.
func (g *Group) Life() Life { return g.comm.life }

// Endpoint returns this rank's endpoint.
func (g *Group) Endpoint() *btl.Endpoint { return g.comm.transport.Endpoint() }

// Peer returns a rank as the endpoint knows it.
func (g *Group) Peer(rank int) *btl.Peer { return g.comm.transport.Peer(g.member(rank)) }

// Send starts a message. Data must stay as it is until Wait has returned.
func (g *Group) Send(data []byte, to int) {
	g.comm.transport.Send(g.comm.envelope(), data, g.member(to))
}

// Recv starts a receive, for a message of exactly that length.
func (g *Group) Recv(data []byte, from int) {
	g.comm.transport.Recv(g.comm.envelope(), data, g.member(from))
}

// Wait completes all sends and receives.
func (g *Group) Wait(ctx context.Context) error { return g.comm.transport.Wait(ctx) }

// Exchange is Send, Recv and Wait.
func (g *Group) Exchange(ctx context.Context, out []byte, to int, in []byte, from int) error {
	g.Send(out, to)
	g.Recv(in, from)
	return g.Wait(ctx)
}

// Await waits for a condition in shared memory that a rank brings about, as
// [btl.Endpoint.WaitUntil] does. It fails if that rank dies or disagrees about
// the call, or if the call fails elsewhere.
func (g *Group) Await(ctx context.Context, rank int, ready func() bool) error {
	return g.comm.transport.Await(ctx, g.member(rank), ready)
}

// Stamp returns a hash of the program's calls, up to the running one. A module
// that passes data other than by messages must accept it only from a rank with the
// same stamp, and otherwise go on waiting in Await.
func (g *Group) Stamp() uint64 { return g.comm.history.chain }

// Run has a module run a call on the group, as a part of the running call.
func (g *Group) Run(ctx context.Context, m Module, call Call) error {
	c := g.comm
	if g.size == 1 {
		m = basic{}
	}
	if c.depth == len(c.nested) {
		c.nested = append(c.nested, nil)
	}
	if c.nested[c.depth] == nil {
		c.nested[c.depth] = new(Call)
	}
	kept, used := c.nested[c.depth], c.scratch.used
	*kept = call
	c.depth++
	err := m.Run(ctx, g, kept)
	c.depth--
	*kept, c.scratch.used = Call{}, used
	return err
}

// Blocks is a buffer that holds a block for each rank, in order.
type Blocks struct {
	buf     []byte
	size    int   // of each block, except where the buffer ends first
	offsets []int // takes the place of size if not nil
}

// Blocks divides buf by counts of elements. If counts is nil the blocks are equal,
// except that the last ones are shorter where the ranks do not divide it.
func (g *Group) Blocks(buf []byte, counts []int, t *Type) Blocks {
	if counts == nil {
		return Blocks{buf: buf, size: (len(buf)/t.Size + g.size - 1) / g.size * t.Size}
	}
	offsets := g.Ints(len(counts) + 1)
	offsets[0] = 0
	for i, n := range counts {
		offsets[i+1] = offsets[i] + n*t.Size
	}
	return Blocks{buf: buf, offsets: offsets}
}

// Block returns one rank's part of [Group.Blocks].
func (g *Group) Block(buf []byte, counts []int, t *Type, rank int) []byte {
	blocks := g.Blocks(buf, counts, t)
	return blocks.At(rank)
}

// Offset returns where a rank's block starts. The rank may be the group's size.
func (b *Blocks) Offset(rank int) int {
	if b.offsets != nil {
		return b.offsets[rank]
	}
	return min(rank*b.size, len(b.buf))
}

// At returns a rank's block.
func (b *Blocks) At(rank int) []byte { return b.Range(rank, rank+1) }

// Range returns the blocks from lo up to hi.
func (b *Blocks) Range(lo, hi int) []byte { return b.buf[b.Offset(lo):b.Offset(hi)] }

// Piece returns at most n bytes of buf, from the offset on.
func Piece(buf []byte, offset, n int) []byte {
	return buf[min(offset, len(buf)):min(offset+n, len(buf))]
}

// Whole rounds n bytes down to whole elements, but not below one.
func Whole(n int, t *Type) int { return max(n-n%t.Size, t.Size) }

// Scratch returns n bytes of no particular content, aligned for any type. They
// are the caller's until its Run returns.
func (g *Group) Scratch(n int) []byte { return g.comm.scratch.take(n) }

// Ints is Scratch for n integers.
func (g *Group) Ints(n int) []int { return datatype.Slice[int](g.Scratch(n * bits.UintSize / 8)) }
