package pml

import (
	"math/bits"

	"github.com/gomca/gomca/mca/btl"
)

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
// table once for every pattern that has been asked by since the queue was last empty.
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

// holds reports whether a message would match a receive.
func (q *unexpectedQueue) holds(k key) bool { return q.count > 0 && q.find(k) != nil }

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
	if q.count--; q.count == 0 {
		q.offers, q.indexed = nil, [patterns]bool{true}
	}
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
