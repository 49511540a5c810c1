package sm

import (
	"context"
	"errors"

	"github.com/gomca/gomca/mca/coll"
	"github.com/gomca/gomca/mca/shmem"
)

// stage is the module for a group of ranks on one host.
type stage struct {
	*component
	board   *board // nil if there is none, or none yet
	group   *coll.Group
	next    coll.Module
	spent   int // on calls by messages, before it has tried to make a board
	tried   bool
	segment *shmem.Segment
	direct  direct
	races   map[class]*race
	started started
}

func (s *stage) Close() error { return errors.Join(s.release(), s.next.Close()) }

func (s *stage) Run(ctx context.Context, g *coll.Group, call *coll.Call) error {
	b := s.board
	if b == nil || g != s.group {
		return s.runWithoutBoard(ctx, g, call)
	}
	var err error
	switch kind := call.Kind; {
	case s.started.underWay():
		err = s.started.finish(ctx, b)
	case b.ranks == 2 && kind.In(traded) && tradedOf(call) <= min(b.mostTraded, untimed):
		err = b.trade(ctx, call)
	case b.ranks == 2 && kind.In(passed) && blockOf(call) <= min(b.mostPassed, untimed):
		err = b.pass(ctx, call)
	case kind.In(uneven):
		return s.passDown(ctx, call)
	case b.ranks != 2:
		err = s.runAmongMany(ctx, call)
	case kind == coll.Exscan:
		err = s.exscanInPair(ctx, call)
	default:
		err = s.runLong(ctx, call)
	}
	b.flush()
	return err
}

// The calls whose lengths not every rank knows, those in which both ranks of a pair post,
// and those in which one does.
const (
	uneven = 1<<coll.Gatherv | 1<<coll.Scatterv | 1<<coll.Alltoallv
	traded = 1<<coll.Barrier | 1<<coll.Allreduce | 1<<coll.Allgather | 1<<coll.Allgatherv | 1<<coll.Alltoall | 1<<coll.ReduceScatter
	passed = 1<<coll.Bcast | 1<<coll.Reduce | 1<<coll.Scan | 1<<coll.Exscan | 1<<coll.Gather | 1<<coll.Scatter
)

// untimed is the longest block for which one step of a pair need not be timed against a direct copy.
const untimed = 32<<10 - 1

// tradedOf returns the length of the longer post of a pair.
func tradedOf(call *coll.Call) int {
	switch n := len(call.Src); call.Kind {
	case coll.Allgatherv:
		return max(n, len(call.Dst)-n)
	case coll.Alltoall, coll.ReduceScatter:
		return n / 2
	default:
		return n
	}
}

// blockOf returns the length of what one rank passes to another.
func blockOf(call *coll.Call) int {
	if call.Kind == coll.Bcast || call.Kind == coll.Scatter {
		return len(call.Dst)
	}
	return len(call.Src)
}

func (s *stage) runWithoutBoard(ctx context.Context, g *coll.Group, call *coll.Call) error {
	if g != s.group || s.tried {
		return s.next.Run(ctx, g, call)
	}
	if s.spent += costByMessages(g.Size(), call); g.Life() == coll.Brief && s.spent < costOfSetUp {
		return s.next.Run(ctx, g, call)
	}
	s.tried = true
	if err := s.setUp(ctx); err != nil {
		return err
	}
	return s.Run(ctx, g, call)
}

func (s *stage) exscanInPair(ctx context.Context, call *coll.Call) error {
	bcast := coll.Call{Kind: coll.Bcast, Type: call.Type, Dst: call.Dst}
	if s.board.me == 0 {
		bcast.Dst = call.Src
	}
	return s.group.Run(ctx, s, bcast)
}

func (s *stage) runAmongMany(ctx context.Context, call *coll.Call) error {
	switch b, n := s.board, len(call.Dst); {
	case call.Kind == coll.Barrier:
		return b.barrier(ctx)
	case call.Kind == coll.Bcast && n <= shortStep:
		return b.shortBcast(ctx, call)
	case call.Kind == coll.Allreduce && n <= b.foldAlone():
		return b.shortAllreduce(ctx, call)
	case call.Kind == coll.Allgather && len(call.Src) <= shortStep:
		return b.shortAllgather(ctx, call)
	case call.Kind == coll.Alltoall && n <= shortStep:
		return b.shortAlltoall(ctx, call)
	}
	return s.runLong(ctx, call)
}

// passDown first wakes any who sleep on what this rank has posted.
func (s *stage) passDown(ctx context.Context, call *coll.Call) error {
	s.board.flush()
	return s.next.Run(ctx, s.group, call)
}

const (
	// shortStep fits any circle.
	shortStep = 4 << 10
	// mostSteps limits how finely a call is cut when each step has a lane for each of
	// many ranks.
	mostSteps = 4
	// narrowest is the least lane that is worth any number of steps.
	narrowest = 2 << 10
	// worthAMiss is how many bytes a rank reduces in the time that it takes, after a turn of
	// others on its core, to start on one more rank's post.
	worthAMiss = 4 << 10
)

// foldAlone returns the longest vector that a rank reduces all by itself. With a longer
// one it pays for the ranks to reduce a share each, at the cost of a second step. That
// is dear if they must take turns on the cores.
func (b *board) foldAlone() int {
	if b.crowded {
		return max(64<<10/b.ranks, worthAMiss)
	}
	return 8 << 10 / b.ranks
}

func (s *stage) runLong(ctx context.Context, call *coll.Call) error {
	var f flow
	f.plan(s.board, call)
	if other := rival(s.board.ranks, call, f.longest); other != byRing {
		return s.runEitherWay(ctx, call, &f, other)
	}
	return s.runStaged(ctx, call, &f)
}

// takesShares reports whether the ranks reduce a share each, in place of the flow.
func (b *board) takesShares(f *flow) bool {
	switch kind := f.call.Kind; {
	case b.ranks == 2 || f.longest <= b.foldAlone():
		return false
	case kind == coll.Reduce: // The more ranks take turns on a core, the less the root is helped.
		return f.longest > worthAMiss*b.perCore
	default:
		return kind == coll.Allreduce
	}
}

// runStaged passes the data through the circles.
func (s *stage) runStaged(ctx context.Context, call *coll.Call, f *flow) error {
	b := s.board
	switch {
	case b.ranks == 2 && call.Kind.In(traded) && f.longest <= b.mostTraded:
		return b.trade(ctx, call)
	case b.ranks == 2 && call.Kind.In(passed) && f.longest <= b.mostPassed:
		return b.pass(ctx, call)
	case b.takesShares(f):
		return s.reduceByShares(ctx, call, f)
	}
	if f.shunLanes(b); !f.fits(b) {
		return s.passDown(ctx, call)
	}
	return f.run(ctx, b)
}

// reduceByShares has each rank reduce a share of the vector, and then collects them.
func (s *stage) reduceByShares(ctx context.Context, call *coll.Call, f *flow) error {
	b := s.board
	shares := s.group.Blocks(call.Src, nil, call.Type)
	f.scatterReduced(b, call, shareOf(s.group, call), shares)
	if f.shunLanes(b); !f.fits(b) {
		return s.passDown(ctx, call)
	}
	if err := f.run(ctx, b); err != nil {
		return err
	}
	return b.collectShares(ctx, call, f.dst)
}

// shareOf returns where this rank keeps its share of a reduction's result.
func shareOf(g *coll.Group, call *coll.Call) []byte {
	if call.Kind == coll.Reduce && g.Rank() != call.Root {
		return g.Scratch(len(g.Block(call.Src, nil, call.Type, g.Rank())))
	}
	return g.Block(call.Dst, nil, call.Type, g.Rank())
}

// collectShares is the second half of a reduction by shares.
func (b *board) collectShares(ctx context.Context, call *coll.Call, mine []byte) error {
	var f flow
	f.gather(b, call, mine, len(b.g.Block(call.Src, nil, call.Type, 0)))
	return f.run(ctx, b)
}
