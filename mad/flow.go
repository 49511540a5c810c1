package mad

// flow decides which call may send next. Management packets have no flow
// control on the wire, and a switch drops what its processor cannot keep up
// with, so a call needs a place in its destination's window, which it holds
// until its try ends, and then one in the port's.
//
// A destination's window halves at each unanswered try. The port's halves only
// when a repeated try is answered, which shows loss rather than a dead node.
// That news takes a timeout to come, so repeated tries go first, and the window
// does not grow while any try is overdue.
type flow struct {
	port       window
	nodeWindow int
	nodes      map[nodeKey]*node // those with calls
	ready      queue             // calls that lack only a place in the port's window
	again      queue             // the same, for repeated tries
	overdue    int               // tries under way that have left the port's window
	sinceCut   int               // replies since the port's window was halved
}

type nodeKey struct {
	lid   LID
	route Route
}

type node struct {
	key     nodeKey
	window  window
	waiting queue
}

func newFlow(portWindow, nodeWindow int) flow {
	return flow{port: newWindow(portWindow), nodeWindow: nodeWindow, nodes: map[nodeKey]*node{}, sinceCut: portWindow}
}

// add queues a call.
func (f *flow) add(c *call) {
	key := nodeKey{c.out.Addr.LID, c.out.Addr.Route}
	if c.node = f.nodes[key]; c.node == nil {
		c.node = &node{key: key, window: newWindow(f.nodeWindow)}
		f.nodes[key] = c.node
	}
	c.node.waiting.push(c)
	f.promote(c.node)
}

func (f *flow) promote(n *node) {
	for n.waiting.head != nil && n.window.take() {
		if c := n.waiting.pop(); c.tries > 0 {
			f.again.push(c)
		} else {
			f.ready.push(c)
		}
	}
	if n.window.used == 0 {
		delete(f.nodes, n.key)
	}
}

// next returns a call that may send now, or nil.
func (f *flow) next() *call {
	q := &f.again
	if q.head == nil {
		q = &f.ready
	}
	if q.head == nil || !f.port.take() {
		return nil
	}
	c := q.pop()
	c.leased = true
	return c
}

// release gives up a call's place in the port's window while its try goes on.
func (f *flow) release(c *call) {
	if c.leased {
		c.leased = false
		f.port.used--
		f.overdue++
	}
}

// remove gives up both places of a call that next returned.
func (f *flow) remove(c *call) {
	f.release(c)
	f.overdue--
	c.node.window.used--
	f.promote(c.node)
}

// retry queues a call again after an unanswered try.
func (f *flow) retry(c *call) {
	c.node.window.halve()
	c.node.waiting.push(c)
	f.remove(c)
}

// answered removes a call that got its reply.
func (f *flow) answered(c *call, afterLoss bool) {
	f.sinceCut++
	switch {
	case !afterLoss:
		if c.node.window.grow(); f.overdue == 0 {
			f.port.grow()
		}
	case f.sinceCut >= f.port.size: // One burst of loss counts once.
		f.port.halve()
		f.sinceCut = 0
	}
	f.remove(c)
}

// drain removes and returns every queued call.
func (f *flow) drain() (calls []*call) {
	empty := func(q *queue) {
		for q.head != nil {
			calls = append(calls, q.pop())
		}
	}
	empty(&f.ready)
	empty(&f.again)
	for _, n := range f.nodes {
		empty(&n.waiting)
	}
	return calls
}

// window is a size that halves on loss, and grows back towards its limit by one
// for each limit's worth of replies.
type window struct{ used, size, limit, replies int }

func newWindow(limit int) window { return window{size: limit, limit: limit} }

func (w *window) take() bool {
	if w.used >= w.size {
		return false
	}
	w.used++
	return true
}

func (w *window) halve() { w.size, w.replies = max(1, w.size/2), 0 }

func (w *window) grow() {
	if w.replies++; w.replies >= w.limit {
		w.size, w.replies = min(w.limit, w.size+1), 0
	}
}

// queue is a first-in first-out list through call.next.
type queue struct{ head, tail *call }

func (q *queue) push(c *call) {
	if q.head == nil {
		q.head = c
	} else {
		q.tail.next = c
	}
	q.tail = c
}

func (q *queue) pop() *call {
	c := q.head
	q.head, c.next = c.next, nil
	return c
}
