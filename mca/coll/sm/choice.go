package sm

import (
	"context"
	"slices"
	"time"

	"github.com/gomca/gomca/internal/contest"
	"github.com/gomca/gomca/internal/hugepage"
	"github.com/gomca/gomca/mca/coll"
)

// way is how long data crosses a host.
type way uint8

const (
	byRing     way = iota
	directly       // between the ranks' buffers
	byMessages     // the next module's, whose copying both ends share
)

const (
	// long is the shortest block for which another way may beat the ring.
	long = 16 << 10
	// From pairByMessages on, a pair's rooted call goes by messages untimed. They have a ring
	// too, and one contest within another is slow to follow a change.
	pairByMessages = 256 << 10
	// A choice holds for at most longestHold more calls, which move less than holdBytes.
	longestHold = 7
	holdBytes   = 16 << 20
	// readingWeight stands for a cost that the clock misses: ranks whose Src has been read
	// must take those lines back when they next write there. From [contest.Long] on, that is measured.
	readingWeight = 1.3
)

// rival returns the way that may beat the ring, or else that.
func rival(ranks int, call *coll.Call, longest int) way {
	switch kind := call.Kind; {
	case longest < long || kind.In(scans):
	case kind == coll.Bcast && ranks > 2:
	case kind == coll.Bcast || kind == coll.Gather || kind == coll.Scatter:
		return byMessages
	case kind != coll.Allreduce && kind != coll.Reduce || longest/ranks >= long/2:
		return directly
	}
	return byRing
}

// class is the calls that are timed together.
type class struct {
	kind  coll.Kind
	scale uint8
}

// race is what is known about a class. The first rank chooses for all, by timing the
// ways. To tell the others takes a step, so a choice may hold for several calls.
type race struct {
	way      way
	hold     uint8
	contests [2]contest.Copying // for any memory, and for that from Alloc

	// The rest is the first rank's.
	picked contest.Way
	bytes  int              // of the timed call: a block for each pair of ranks
	judge  *contest.Copying // nil unless the pauses between calls count
	ended  time.Duration
}

// notePause is called as a call begins.
func (r *race) notePause() {
	if r.judge != nil {
		r.judge.NotePause(r.picked, r.bytes, contest.Now()-r.ended)
	}
}

// runEitherWay goes by the ring or by its rival.
func (s *stage) runEitherWay(ctx context.Context, call *coll.Call, f *flow, other way) error {
	switch s.longCopy.Get() {
	case copyRing:
		return s.runStaged(ctx, call, f)
	case copyDirect:
		return s.runBy(ctx, other, call, f)
	}
	if other == byMessages && s.board.ranks == 2 && f.longest >= pairByMessages {
		return s.passDown(ctx, call)
	}
	key := class{call.Kind, uint8(contest.Class(f.longest))}
	r := s.races[key]
	if r == nil {
		r = new(race)
		s.races[key] = r
	}
	var err error
	if r.hold > 0 {
		r.hold--
		r.notePause()
		err = s.runBy(ctx, r.way, call, f)
	} else {
		err = s.runTimed(ctx, r, call, f, other)
	}
	if r.judge != nil {
		r.ended = contest.Now()
	}
	return err
}

// choose is the first rank's part. It returns the contest, if any, and the weight of the call's time.
func (r *race) choose(b *board, call *coll.Call, f *flow, other way) (judge *contest.Copying, weight float64) {
	judge, ways := &r.contests[0], [2]way{byRing, other}
	if b.expose(call, f) {
		if judge, ways = &r.contests[1], [2]way{other, byRing}; call.Kind == coll.Bcast {
			ways[1] = directly
		}
	} else if f.folds && b.takesTurns() { // System calls for each pair of ranks are not worth a trial.
		r.way, r.hold, r.judge = byRing, longestHold, nil
		return nil, 0
	}
	reads := other == directly && f.folds
	if r.judge, r.bytes = nil, f.longest*b.ranks/2; reads && f.longest >= contest.Long {
		r.judge = judge
		judge.Expect(contest.Way(slices.Index(ways[:], directly)), r.bytes)
	}
	r.picked = judge.Pick(contest.Now())
	if r.way = ways[r.picked]; r.picked == judge.Best() {
		r.hold = uint8(min(holdBytes/f.longest, longestHold))
	}
	if r.notePause(); reads && r.judge == nil && r.way == directly {
		return judge, readingWeight
	}
	return judge, 1
}

func (s *stage) runTimed(ctx context.Context, r *race, call *coll.Call, f *flow, other way) error {
	var (
		b      = s.board
		judge  *contest.Copying
		weight float64
	)
	if b.me == 0 {
		judge, weight = r.choose(b, call, f, other)
	}
	var choice step
	if err := b.offer(ctx, &choice, []byte{byte(r.way), r.hold}); err != nil {
		return err
	}
	if b.me != 0 {
		told := b.room(&choice, 0)
		r.way, r.hold = way(told[0]), told[1]
	}
	b.finish(&choice)

	began := contest.Now()
	err := s.runBy(ctx, r.way, call, f)
	if err == nil && other == byMessages { // The first rank may be through long before the rest.
		err = b.barrier(ctx)
	}
	if judge != nil {
		judge.Note(r.picked, weight*float64(max(contest.Now()-began, 1))/float64(r.bytes))
	}
	return err
}

func (s *stage) runBy(ctx context.Context, w way, call *coll.Call, f *flow) error {
	// Messages count for themselves, and a reduction in turns has no use for huge pages.
	if f.longest >= hugepage.Shortest && (w == directly || w == byRing && (!f.folds || !s.board.takesTurns())) {
		s.board.noteUse(call)
	}
	switch w {
	case directly:
		return s.runDirect(ctx, call, f)
	case byMessages:
		return s.passDown(ctx, call)
	}
	return s.runStaged(ctx, call, f)
}
