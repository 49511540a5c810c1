// Package tuned is collective algorithms over messages, for any transport.
//
// Short data takes a number of steps that grows with the logarithm of the number
// of ranks. Long data goes by ways in which no rank sends much more than it must.
// Where that is to send each block straight to its place, the call is passed down.
package tuned

import (
	"context"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/coll"
)

const priority = 30

func init() { coll.Framework.Register("tuned", newComponent, mca.DefaultPriority(priority)) }

type component struct{ longVector, longBlock *mca.Param[int] }

func newComponent(p *mca.Params) coll.Component {
	return &component{
		longVector: p.Size("long_vector", 32<<10,
			"Length from which a broadcast or reduction is divided among the ranks", mca.Level(5), mca.MustAgree()),
		longBlock: p.Size("long_block", 512,
			"Length from which a rank's block is sent straight to its place, and not forwarded with others",
			mca.Level(5), mca.MustAgree()),
	}
}

func (*component) RuntimeQuery(context.Context, string) (int, error) { return priority, nil }

func (c *component) Open(_ *coll.Group, next coll.Module) coll.Module {
	return &module{Module: next, longVector: c.longVector.Get(), longBlock: c.longBlock.Get()}
}

type module struct {
	coll.Module           // the next one
	longVector, longBlock int
}

// pairVector is the longest that one of two ranks reduces alone. Shares would cross in as
// much time, and in two steps.
const pairVector = 1 << 20

// Forwarding saves messages only from this many ranks.
const (
	treeRanks  = 4
	bruckRanks = 8
	// A root deals with fewer short blocks by itself sooner than they climb a tree.
	relayRanks = 33
)

func (m *module) Run(ctx context.Context, g *coll.Group, call *coll.Call) error {
	n := g.Size()
	// A vector is divided only into shares that are worth a message each.
	divisible := func(length int) bool { return length >= m.longVector && length/n >= 8*m.longBlock }
	switch call.Kind {
	case coll.Bcast:
		if n >= treeRanks && divisible(len(call.Dst)) {
			return bcastRing(ctx, g, call)
		}
		return bcastTree(ctx, g, call.Dst, call.Root)
	case coll.Reduce:
		if !divisible(len(call.Src)) || n == 2 && len(call.Src) <= pairVector {
			return reduceTree(ctx, g, call)
		}
	case coll.Allreduce:
		if len(call.Src) >= m.longVector {
			return allreduceHalving(ctx, g, call)
		}
		return allreduceDoubling(ctx, g, call)
	case coll.ReduceScatter, coll.ReduceScatterv:
		if n >= bruckRanks && len(call.Src)/n < m.longBlock {
			return m.allreduceAndKeep(ctx, g, call)
		}
	case coll.Gather:
		if n >= relayRanks && len(call.Src) < m.longBlock {
			return gatherTree(ctx, g, call)
		}
	case coll.Scatter:
		if n >= relayRanks && len(call.Dst) < m.longBlock {
			return scatterTree(ctx, g, call)
		}
	case coll.Allgather, coll.Allgatherv:
		if n > 2 {
			blocks := g.Blocks(call.Dst, call.DstCounts, call.Type)
			coll.Copy(blocks.At(g.Rank()), call.Src)
			return m.allgather(ctx, g, blocks)
		}
	case coll.Alltoall:
		if n >= bruckRanks && len(call.Src)/n < m.longBlock {
			return alltoallBruck(ctx, g, call)
		}
	}
	return m.Module.Run(ctx, g, call)
}
