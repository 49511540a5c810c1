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
	tried   bool
	segment *shmem.Segment
	direct  direct
}

func (s *stage) Close() error { return errors.Join(s.release(), s.next.Close()) }

func (s *stage) Run(ctx context.Context, g *coll.Group, call *coll.Call) error {
	if g != s.group {
		return s.next.Run(ctx, g, call)
	}
	if !s.tried {
		s.tried = true
		if err := s.setUp(ctx); err != nil {
			return err
		}
	}
	b := s.board
	if b == nil {
		return s.next.Run(ctx, g, call)
	}
	var err error
	switch n := len(call.Dst); {
	case call.Kind == coll.Barrier:
		err = b.barrier(ctx)
	case call.Kind == coll.Bcast && n <= shortStep:
		err = b.shortBcast(ctx, call)
	case call.Kind == coll.Allreduce && (b.ranks == 2 && n <= shortStep || n <= b.foldAlone()):
		err = b.shortAllreduce(ctx, call)
	case call.Kind == coll.Allgather && len(call.Src) <= shortStep:
		err = b.shortAllgather(ctx, call)
	case call.Kind == coll.Alltoall && n <= shortStep:
		err = b.shortAlltoall(ctx, call)
	default:
		err = s.runLong(ctx, call)
	}
	b.flush()
	return err
}

const (
	// shortStep fits any circle.
	shortStep = 4 << 10
	// directMin is the shortest block that is worth an exchange of addresses.
	directMin = 16 << 10
	// messageMin is the length from which a block that only one rank needs goes as a
	// message, whose copying both ends share.
	messageMin = 16 << 10
	// mostSteps limits how finely a call is cut when each step has a lane for each of
	// many ranks.
	mostSteps = 4
	// narrowest is the least lane that is worth any number of steps.
	narrowest = 2 << 10
)

// foldAlone returns the longest vector that a rank reduces all by itself. With a longer
// one it pays for the ranks to reduce a share each, at the cost of a second step. That
// is dear if they must take turns on the cores.
func (b *board) foldAlone() int {
	if b.crowded {
		return 64 << 10 / b.ranks
	}
	return 8 << 10 / b.ranks
}

func (s *stage) runLong(ctx context.Context, call *coll.Call) error {
	b, g := s.board, s.group
	var f flow
	if !f.plan(b, call) {
		return s.next.Run(ctx, g, call)
	}
	switch call.Kind {
	case coll.Bcast:
		if b.ranks == 2 && f.longest >= messageMin {
			return s.next.Run(ctx, g, call)
		}
	case coll.Gather, coll.Scatter:
		if f.longest >= messageMin {
			return s.next.Run(ctx, g, call)
		}
	case coll.Scan, coll.Exscan:
		if b.ranks > 4 && f.longest >= messageMin {
			return s.next.Run(ctx, g, call)
		}
	case coll.Allreduce, coll.Reduce:
		if f.longest/b.ranks >= directMin/2 && s.longCopy.Get() != copyRing {
			return s.runEitherWay(ctx, call, &f)
		}
	default:
		if f.longest >= directMin && s.longCopy.Get() != copyRing {
			return s.runEitherWay(ctx, call, &f)
		}
	}
	return s.runStaged(ctx, call, &f)
}

// runStaged passes the data through the circles.
func (s *stage) runStaged(ctx context.Context, call *coll.Call, f *flow) error {
	b := s.board
	reduces := call.Kind == coll.Allreduce || call.Kind == coll.Reduce
	if reduces && b.ranks > 2 && f.longest > b.foldAlone() {
		return s.reduceByShares(ctx, call, f)
	}
	if !f.fits(b) {
		return s.next.Run(ctx, s.group, call)
	}
	return f.run(ctx, b)
}

// reduceByShares has each rank reduce a share of the vector, and then collects them.
func (s *stage) reduceByShares(ctx context.Context, call *coll.Call, f *flow) error {
	b := s.board
	shares := s.group.Blocks(call.Src, nil, call.Type)
	f.scatterReduced(b, call, shareOf(s.group, call), shares)
	if !f.fits(b) {
		return s.next.Run(ctx, s.group, call)
	}
	if err := f.run(ctx, b); err != nil {
		return err
	}
	return b.collectShares(ctx, call, f.dst)
}

// shareOf returns where this rank keeps its share of a reduction's result.
func shareOf(g *coll.Group, call *coll.Call) []byte {
	if call.Kind == coll.Reduce && g.Rank() != call.Root {
		return g.Scratch(len(g.Blocks(call.Src, nil, call.Type).At(g.Rank())))
	}
	return g.Blocks(call.Dst, nil, call.Type).At(g.Rank())
}

// collectShares is the second half of a reduction by shares.
func (b *board) collectShares(ctx context.Context, call *coll.Call, mine []byte) error {
	var f flow
	f.gather(b, call, mine, len(b.g.Blocks(call.Src, nil, call.Type).At(0)))
	return f.run(ctx, b)
}
