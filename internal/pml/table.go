package pml

import "github.com/gomca/gomca/mca/btl"

// An envelope is a frame's header:
//
//	A: communicator (32 bits), source (24), kind of frame (8)
//	B: element type (32), tag (32)
//	C: signature

// key is what a message is matched by. A wildcard is a field of ones.
type key struct {
	place uint64 // communicator and source
	tag   uint32
}

const (
	anySource = 1<<24 - 1
	anyTag    = 1<<32 - 1
)

func keyOf(comm uint32, source, tag int) key {
	return key{uint64(comm)<<24 | uint64(source)&anySource, uint32(tag)}
}

func envelopeKey(h btl.Header) key { return key{h.A >> 8, uint32(h.B)} }

func (k key) comm() uint32 { return uint32(k.place >> 24) }
func (k key) source() int  { return int(k.place & anySource) }

// pattern says which fields of a key are wildcards.
type pattern uint8

const (
	wildSource pattern = 1 << iota
	wildTag
	patterns
)

func (k key) pattern() (p pattern) {
	if k.source() == anySource {
		p |= wildSource
	}
	if k.tag == anyTag {
		p |= wildTag
	}
	return p
}

// as returns the key of that pattern which matches k.
func (k key) as(p pattern) key {
	if p&wildSource != 0 {
		k.place |= anySource
	}
	if p&wildTag != 0 {
		k.tag = anyTag
	}
	return k
}

// node puts a T into a table.
type node[T any] struct {
	key        key
	first      bool     // it is the oldest of its key, and in a bucket's chain
	chain      *node[T] // the oldest of the bucket's next key
	prev, next *node[T] // the circle of those with its key
	item       *T
}

// table keeps a queue for each key. Unlike a map it allocates nothing as keys
// come and go, and every operation takes constant time.
type table[T any] struct {
	buckets []*node[T]
	shift   uint
	keys    int
}

func (t *table[T]) init() { t.buckets, t.shift = make([]*node[T], 1<<6), 64-6 }

// link returns the pointer to the oldest node of a key, which is nil if there
// is none.
func (t *table[T]) link(k key) **node[T] {
	const golden = 0x9e3779b97f4a7c15
	link := &t.buckets[(k.place*golden+uint64(k.tag))*golden>>(t.shift&63)]
	for *link != nil && (*link).key != k {
		link = &(*link).chain
	}
	return link
}

// push adds n as the newest of its key.
func (t *table[T]) push(n *node[T]) {
	link := t.link(n.key)
	if oldest := *link; oldest != nil {
		n.first, n.prev, n.next = false, oldest.prev, oldest
		n.prev.next, oldest.prev = n, n
		return
	}
	n.first, n.chain, n.prev, n.next = true, nil, n, n
	*link = n
	if t.keys++; t.keys > len(t.buckets) {
		t.grow()
	}
}

func (t *table[T]) grow() {
	old := t.buckets
	t.buckets, t.shift = make([]*node[T], 4*len(old)), t.shift-2
	for _, n := range old {
		for n != nil {
			next := n.chain
			n.chain, *t.link(n.key) = nil, n
			n = next
		}
	}
}

func (t *table[T]) remove(n *node[T]) {
	if n.first {
		t.pop(t.link(n.key))
	} else {
		n.prev.next, n.next.prev = n.next, n.prev
	}
}

// pop removes the node that a link points to.
func (t *table[T]) pop(link **node[T]) {
	n := *link
	next := n.next
	if next == n {
		*link = n.chain
		t.keys--
		return
	}
	n.prev.next, next.prev = next, n.prev
	next.first, next.chain, *link = true, n.chain, next
}
