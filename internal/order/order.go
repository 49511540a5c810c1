// Package order has what the fast path needs to pass words between cores, and
// sync/atomic lacks.
//
// On amd64 an atomic store is also a full fence, which costs as much as the rest
// of a short message. A release store there is a plain one: the processor keeps
// stores in order, and Go's compiler moves no access across a store through a
// pointer. Elsewhere, and for the race detector, it is an atomic store.
package order

import "sync/atomic"

// Fence orders earlier release stores before later atomic loads. Its word is
// scratch, best in a cache line that the caller is using.
type Fence struct{ word atomic.Uint32 }
