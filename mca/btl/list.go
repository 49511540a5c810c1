package btl

// links threads a T into one list at a time.
type links[T any] struct{ prev, next *T }

func (l *links[T]) linked() *links[T] { return l }

// The linter cannot see the calls through list's type parameter.
var _ = []any{new(task).linked, new(transfer).linked, new(parker).linked, new(pooledEvent).linked, new(queuedOp).linked}

// list is a queue that allocates nothing and can drop any member in one step.
type list[T any, P interface {
	*T
	linked() *links[T]
}] struct{ head, tail *T }

func (q *list[T, P]) push(x *T) {
	*P(x).linked() = links[T]{prev: q.tail}
	if q.tail == nil {
		q.head = x
	} else {
		P(q.tail).linked().next = x
	}
	q.tail = x
}

func (q *list[T, P]) remove(x *T) {
	l := P(x).linked()
	if l.prev == nil {
		q.head = l.next
	} else {
		P(l.prev).linked().next = l.next
	}
	if l.next == nil {
		q.tail = l.prev
	} else {
		P(l.next).linked().prev = l.prev
	}
	*l = links[T]{}
}

// take removes the newest member, or makes one: the list serves as a pool.
func (q *list[T, P]) take() *T {
	x := q.tail
	if x == nil {
		return new(T)
	}
	q.remove(x)
	return x
}
