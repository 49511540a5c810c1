package pml

import (
	"math/bits"

	"github.com/gomca/gomca/mca/btl"
)

// postedQueue holds the receives that no message has matched. Messages mostly
// come in the order of their receives, so these wait in a plain line, and move to
// the table only when one does not.
type postedQueue struct {
	line []*request // from head on; all newer than those in the table
	head int
	table[request]
	wild   int // how many in the table have a wildcard
	serial uint64
}

func (q *postedQueue) empty() bool { return q.keys|len(q.line) == 0 }

func (q *postedQueue) add(r *request) { q.line = append(q.line, r) }

// advance removes the head of the line.
func (q *postedQueue) advance() {
	if q.head++; q.head == len(q.line) {
		q.line, q.head = q.line[:0], 0
	} else if q.head > 1024 && q.head > len(q.line)/2 {
		q.line, q.head = append(q.line[:0], q.line[q.head:]...), 0
	}
}

// spill moves the line to the table.
func (q *postedQueue) spill() {
	for _, r := range q.line[q.head:] {
		q.serial++
		r.serial = q.serial
		if r.node.key.pattern() != 0 {
			q.wild++
		}
		q.push(&r.node)
	}
	q.line, q.head = q.line[:0], 0
}

func (q *postedQueue) drop(r *request) {
	q.spill()
	if r.node.key.pattern() != 0 {
		q.wild--
	}
	q.remove(&r.node)
}

// take removes the oldest receive that matches a message.
func (q *postedQueue) take(k key) *request {
	if q.keys == 0 && len(q.line) > 0 {
		if r := q.line[q.head]; r.node.key == k || r.node.key == k.as(r.node.key.pattern()) {
			q.advance()
			return r
		}
	}
	if q.spill(); q.wild > 0 {
		return q.takeWild(k)
	}
	link := q.link(k)
	n := *link
	if n == nil {
		return nil
	}
	q.pop(link)
	return n.item
}

func (q *postedQueue) takeWild(k key) *request {
	oldest := q.peek(k)
	if oldest != nil {
		q.drop(oldest)
	}
	return oldest
}

// peek returns what take would remove.
func (q *postedQueue) peek(k key) (oldest *request) {
	q.spill()
	for p := range patterns {
		if n := *q.link(k.as(p)); n != nil && (oldest == nil || n.item.serial < oldest.serial) {
			oldest = n.item
		}
	}
	return oldest
}

// message is one that no receive has matched.
type message struct {
	header     btl.Header
	from       *btl.Peer
	data       []byte     // of an eager message
	ticket     btl.Ticket // of an offer
	prev, next *message   // in the order of arrival
	nodes      [patterns]node[message]
}

func (m *message) key() key { return envelopeKey(m.header) }

func (m *message) offered() bool { return m.header.Kind() == kindOffer }

func (m *message) length() int {
	if m.offered() {
		return m.ticket.Len()
	}
	return len(m.data)
}

// offer names an offered message.
type offer struct {
	from   *btl.Peer
	ticket btl.Ticket
}

// unexpectedQueue holds the messages that no receive has matched. Each is in the
// table once for every pattern that the program has ever asked by.
type unexpectedQueue struct {
	count int
	table[message]
	indexed [patterns]bool
	order   message // both ends of the order of arrival
	// offers is nil until a sender first recalls one.
	offers map[offer]*message

	// Used messages are kept for reuse, by the power of two of their capacity.
	spare      [32]*message
	spareBytes int
}

const (
	spareLimit  = 4 << 20
	messageSize = 320
)

func (q *unexpectedQueue) init() {
	q.table.init()
	q.indexed[0] = true
	q.order.prev, q.order.next = &q.order, &q.order
}

func sizeClass(n int) int { return bits.Len(uint(max(n, 32) - 1)) }

func (q *unexpectedQueue) add(from *btl.Peer, h btl.Header, data []byte, ticket btl.Ticket) *message {
	class := sizeClass(len(data))
	m := q.spare[class]
	if m == nil {
		m = &message{data: make([]byte, 0, 1<<class)}
	} else {
		q.spare[class] = m.next
		q.spareBytes -= cap(m.data) + messageSize
	}
	m.header, m.from, m.data, m.ticket = h, from, append(m.data[:0], data...), ticket
	m.prev, m.next = q.order.prev, &q.order
	m.prev.next, q.order.prev = m, m
	for p := range patterns {
		if q.indexed[p] {
			q.index(m, p)
		}
	}
	if q.offers != nil {
		q.indexOffer(m)
	}
	q.count++
	return m
}

func (q *unexpectedQueue) indexOffer(m *message) {
	if m.offered() {
		q.offers[offer{m.from, m.ticket}] = m
	}
}

func (q *unexpectedQueue) index(m *message, p pattern) {
	m.nodes[p].key, m.nodes[p].item = m.key().as(p), m
	q.push(&m.nodes[p])
}

// find returns the oldest message that a receive matches.
func (q *unexpectedQueue) find(k key) *message {
	if p := k.pattern(); !q.indexed[p] {
		q.indexed[p] = true
		for m := q.order.next; m != &q.order; m = m.next {
			q.index(m, p)
		}
	}
	if n := *q.link(k); n != nil {
		return n.item
	}
	return nil
}

// findOffer returns nil if the offer has been matched.
func (q *unexpectedQueue) findOffer(o offer) *message {
	if q.offers == nil {
		q.offers = map[offer]*message{}
		for m := q.order.next; m != &q.order; m = m.next {
			q.indexOffer(m)
		}
	}
	return q.offers[o]
}

// drop removes a message, which stays whole until the next is added.
func (q *unexpectedQueue) drop(m *message) {
	for p := range patterns {
		if q.indexed[p] {
			q.remove(&m.nodes[p])
		}
	}
	if q.offers != nil && m.offered() {
		delete(q.offers, offer{m.from, m.ticket})
	}
	m.prev.next, m.next.prev = m.next, m.prev
	q.count--
	if q.spareBytes < spareLimit {
		class := sizeClass(cap(m.data))
		m.prev, m.next, m.nodes = nil, q.spare[class], [patterns]node[message]{}
		q.spare[class] = m
		q.spareBytes += cap(m.data) + messageSize
	}
}

// discard drops the messages that nobody will receive, and frees their senders.
func (q *unexpectedQueue) discard(unwanted func(*message) bool) {
	for m, next := q.order.next, (*message)(nil); m != &q.order; m = next {
		if next = m.next; unwanted(m) {
			q.reject(m)
		}
	}
}

func (q *unexpectedQueue) reject(m *message) {
	q.drop(m)
	if m.offered() {
		m.from.Refuse(m.ticket)
	} else {
		m.from.Release(len(m.data))
	}
}
