package coll

import (
	"fmt"
	"sync/atomic"

	"github.com/gomca/gomca/internal/order"
)

// signature is what the ranks must agree on in a call, but for the type: the
// kind, the root and a count of bytes. An operation whose counts every rank knows
// has a hash of them for a root.
type signature uint64

const (
	kindBits   = 5
	rootBits   = 19
	lengthBits = 64 - kindBits - rootBits
)

func sign(kind Kind, root uint64, length int) signature {
	return signature(uint64(kind) | root%(1<<rootBits)<<kindBits | uint64(length)<<(64-lengthBits))
}

func hashCounts(hash uint64, counts []int) uint64 {
	for _, n := range counts {
		hash = mix(hash ^ uint64(n))
	}
	return hash
}

// mix is a permutation of the 64-bit words that spreads each bit over all.
func mix(x uint64) uint64 {
	const odd = 0xd6e8feb86659fd93
	x = (x ^ x>>32 + 1) * odd
	return x ^ x>>32
}

func (s signature) kind() Kind { return Kind(s % (1 << kindBits)) }

// describe puts a call into words, given its type's name and size.
func (s signature) describe(typeName string, typeSize int) string {
	kind, root := s.kind(), int(s>>kindBits%(1<<rootBits))
	text := kind.String()
	switch {
	case kind == Barrier || kind >= closing:
	case kind.In(uncounted):
		text += " of " + typeName
	default:
		text += fmt.Sprintf(" of %d %s", int(s>>(64-lengthBits))/max(typeSize, 1), typeName)
	}
	if kind.In(rooted) {
		text += fmt.Sprintf(" with root %d", root)
	} else if kind.In(sharedCounts) {
		text += fmt.Sprintf(" in all, with counts that hash to %#x", root)
	}
	return text
}

// historyLength is how many of its latest calls a rank can describe to another. A
// module that lets a rank run further ahead, other than by messages, may leave a
// [MismatchError] with only one side.
const historyLength = 128

// history numbers a communicator's calls from 1. Only the running call writes it,
// and any goroutine may read it.
type history struct {
	latest atomic.Uint64 // stored after its entry
	chain  uint64        // of the latest call
	before uint64        // the chain of the call before that
	// Many a communicator never needs more than the first few.
	first [8]entry
	rest  *[historyLength]entry
}

func (h *history) entry(index uint64) *entry {
	if index < uint64(len(h.first)) {
		return &h.first[index]
	}
	return &h.rest[index%historyLength]
}

type entry struct {
	signature atomic.Uint64
	chain     atomic.Uint64 // a hash of this call and all before it
	typ       atomic.Pointer[Type]
}

// record is a call as the history has it.
type record struct {
	signature signature
	chain     uint64
	typ       *Type
}

func (r record) String() string { return r.signature.describe(r.typ.Name, r.typ.Size) }

func (h *history) add(s signature, t *Type) {
	index := h.latest.Load() + 1
	h.before, h.chain = h.chain, mix(h.chain^mix(uint64(s))+uint64(t.ID))
	if index == uint64(len(h.first)) {
		h.rest = new([historyLength]entry)
	}
	e := h.entry(index)
	order.Release64(&e.signature, uint64(s))
	order.Release64(&e.chain, h.chain)
	if e.typ.Load() != t {
		e.typ.Store(t)
	}
	order.Release64(&h.latest, index)
}

// find returns a call, unless it is yet to come or has been forgotten.
func (h *history) find(index uint64) (r record, ok bool) {
	if index == 0 || index > h.latest.Load() {
		return r, false
	}
	e := h.entry(index)
	r = record{signature(e.signature.Load()), e.chain.Load(), e.typ.Load()}
	// The call after the latest may be overwriting its entry just now.
	return r, h.latest.Load()+1-index < historyLength
}
