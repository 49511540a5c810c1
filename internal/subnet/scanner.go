package subnet

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gomca/gomca/mad"
)

// maxPatience bounds the tries of one query on a lossy subnet.
const maxPatience = 64

// Scanner runs scans on a port, one at a time.
type Scanner struct {
	port     *mad.Port
	classes  map[*Port]mad.ClassPortInfo // of performance management, by endpoint
	worst    int                         // of the previous sweep
	answered atomic.Int64
	nodes    atomic.Int64
}

// NewScanner returns a scanner that uses port.
func NewScanner(port *mad.Port) *Scanner {
	return &Scanner{port: port, classes: map[*Port]mad.ClassPortInfo{}}
}

// Progress returns how many nodes have been found and queries answered so far.
// It may be called during a scan.
func (s *Scanner) Progress() (nodes, answered int64) { return s.nodes.Load(), s.answered.Load() }

// sweep is a set of queries whose answers lead to more. Its handlers run one at
// a time, under mu.
//
// Silence means a dead node or a lossy path, and only the other answers tell
// which. If each came at the first try, a silent query is given up after one
// call. The more tries some answer took, the longer the sweep persists. A node
// that answers one query and not the next is itself a sign of loss.
type sweep struct {
	*Scanner
	ctx context.Context

	mu       sync.Mutex
	active   int
	idle     chan struct{}
	fatal    error
	slowest  int      // most tries that an answer took
	parked   []*query // out of patience, unless slowest grows
	problems []Problem
}

// query is a request and what to do with its answer.
type query struct {
	about *Port
	req   mad.Request
	// handle takes the answer. Its error becomes a problem.
	handle func(data []byte) error
	// next, if set, runs after any reply, even a refusal, but not after silence.
	next func()
	// moot, if set, reports that the answer is no longer needed.
	moot func() bool
	// explain, if set, rewords a failure, or returns nil if it is no problem.
	explain func(error) error

	// alive is set if the node has already answered in this sweep.
	alive bool

	tries int
	err   error
}

// get returns a query for an attribute of a node that was just found.
func get[T any, A interface {
	*T
	mad.Attribute
}](about *Port, route mad.Route, modifier uint8, handle func(A) error) *query {
	packet, _ := mad.NewGet(A(nil).Layout(), uint32(modifier))
	return &query{about: about, alive: true, req: mad.Request{To: mad.Addr{Route: route}, Packet: packet}, handle: func(data []byte) error {
		attr := A(new(T))
		if err := mad.Unmarshal(data, attr); err != nil {
			return err
		}
		return handle(attr)
	}}
}

// run makes a sweep, lets start ask its first queries, and waits for the last.
func (s *Scanner) run(ctx context.Context, start func(*sweep)) ([]Problem, error) {
	w := &sweep{Scanner: s, ctx: ctx, idle: make(chan struct{}), active: 1, slowest: 1}
	w.mu.Lock()
	start(w)
	w.leave()
	w.mu.Unlock()
	select {
	case <-w.idle:
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if ctx.Err() != nil {
		w.fatal = context.Cause(ctx) // This also stops the handlers.
	}
	if w.fatal != nil {
		return nil, w.fatal
	}
	for _, q := range w.parked {
		w.fail(q, q.err)
	}
	s.worst = w.slowest
	slices.SortStableFunc(w.problems, func(a, b Problem) int { return a.Port.Compare(b.Port) })
	return w.problems, nil
}

func (w *sweep) leave() {
	if w.active--; w.active == 0 {
		close(w.idle)
	}
}

func (w *sweep) ask(q *query) {
	w.active++
	w.port.Go(w.ctx, q.req, func(reply mad.Message, err error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		defer w.leave()
		if q.tries += reply.Tries; w.fatal == nil {
			w.conclude(q, reply.Data, err)
		}
	})
}

func (w *sweep) conclude(q *query, data []byte, err error) {
	_, refused := errors.AsType[mad.Status](err)
	switch {
	case errors.Is(err, mad.ErrTimeout):
		if call, ok := errors.AsType[*mad.CallError](err); ok {
			call.Tries = q.tries
		}
		q.err = err
		w.persist(q)
		return
	case err == nil:
		w.answered.Add(1)
		err = q.handle(data)
	case !refused && !errors.Is(err, mad.ErrMalformed):
		w.fatal = err
		return
	}
	if err != nil {
		w.fail(q, err)
	}
	if q.next != nil {
		q.next()
	}
	if q.tries > w.slowest && !refused {
		w.slowest = q.tries
		parked := w.parked
		w.parked = nil
		for _, q := range parked {
			w.persist(q)
		}
	}
}

// persist asks a silent query again, or parks it.
func (w *sweep) persist(q *query) {
	loss := max(w.slowest, w.worst)
	if q.alive {
		loss = max(loss, 3)
	}
	switch patience := w.port.Options().Tries * (2*loss - 1); {
	case q.moot != nil && q.moot():
	case q.tries < min(patience, maxPatience):
		w.ask(q)
	default:
		w.parked = append(w.parked, q)
	}
}

func (w *sweep) fail(q *query, err error) {
	if q.explain != nil {
		err = q.explain(err)
	}
	if err != nil && (q.moot == nil || !q.moot()) {
		w.problems = append(w.problems, Problem{q.about, err})
	}
}

// each asks one node the queries that step returns for 0 to n-1, a node's
// window of them at a time. step runs as late as it can, and may return nil. A
// node that falls silent is asked no more, so it costs one timeout and not n.
func (w *sweep) each(n int, step func(i int) *query) {
	i, chains := 0, 1
	var advance func()
	next := func() {
		for advance(); chains < min(n, w.port.Options().NodeWindow); chains++ {
			advance()
		}
	}
	advance = func() {
		for i < n {
			i++
			if q := step(i - 1); q != nil {
				q.next, q.alive = next, q.alive || i > 1
				w.ask(q)
				return
			}
		}
	}
	advance()
}
