package pml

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

// wants reports whether a receive would match a message.
func (q *postedQueue) wants(k key) bool { return q.keys|len(q.line) != 0 && q.peek(k) != nil }

func (q *postedQueue) add(r *request) { q.line = append(q.line, r) }

// first returns the head of the line, or nil.
func (q *postedQueue) first() *request {
	if len(q.line) == 0 {
		return nil
	}
	return q.line[q.head]
}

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
	if r := q.first(); r != nil && (r.node.key == k || r.node.key == k.as(r.node.key.pattern())) && (q.keys == 0 || q.oldest(k) == nil) {
		q.advance()
		return r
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

// peek returns what take would remove. It stays apart so that wants is inlined.
//
//go:noinline
func (q *postedQueue) peek(k key) *request {
	q.spill()
	return q.oldest(k)
}

// oldest looks only in the table.
func (q *postedQueue) oldest(k key) (oldest *request) {
	for p := range patterns {
		if n := *q.link(k.as(p)); n != nil && (oldest == nil || n.item.serial < oldest.serial) {
			oldest = n.item
		}
		if q.wild == 0 {
			break
		}
	}
	return oldest
}
