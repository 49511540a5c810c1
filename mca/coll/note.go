package coll

import (
	"errors"
	"fmt"

	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/msgbuf"
)

// note is what ranks tell each other outside the calls' messages. Each kind uses
// the fields that it needs.
type note struct {
	kind         int
	index, chain uint64
	ranks        [2]int
	texts        [2]string
}

const (
	noteAsk = iota
	noteRecall
	noteDiffer
	notePassed
	noteMismatch
	noteWithdrawn
	noteLost
	noteKinds
)

// longestText keeps a note within [btl.MinBody] bytes.
const longestText = 400

func (n note) encode() []byte {
	b := msgbuf.New().PackInt(n.kind).PackUint64(n.index).PackUint64(n.chain)
	for i, text := range n.texts {
		b.PackInt(n.ranks[i]).PackString(text[:min(len(text), longestText)])
	}
	data, _ := b.Bytes() // Packing these cannot fail.
	return data
}

func decodeNote(data []byte) (note, error) {
	if len(data) > btl.MinBody {
		return note{}, fmt.Errorf("%d bytes are more than %d", len(data), btl.MinBody)
	}
	b := msgbuf.From(data)
	n := note{kind: b.UnpackInt(), index: b.UnpackUint64(), chain: b.UnpackUint64()}
	for i := range n.texts {
		n.ranks[i], n.texts[i] = b.UnpackInt(), b.UnpackString()
	}
	if n.kind < 0 || n.kind >= noteKinds {
		return n, fmt.Errorf("unknown kind %d", n.kind)
	}
	return n, b.End()
}

func (f failure) note() note {
	n := note{index: f.index}
	if e, ok := errors.AsType[*MismatchError](f.cause); ok {
		n.kind, n.ranks, n.texts = noteMismatch, e.Ranks, e.Calls
	} else if e, ok := errors.AsType[*WithdrawnError](f.cause); ok {
		n.kind, n.ranks[0], n.texts = noteWithdrawn, e.Rank, [2]string{e.Call, e.Reason}
	} else if e, ok := errors.AsType[*btl.PeerError](f.cause); ok {
		n.kind, n.ranks[0], n.texts[0] = noteLost, e.Rank, e.Err.Error()
	}
	return n
}

func (n note) failure() failure {
	switch n.kind {
	case noteMismatch:
		return failure{n.index, &MismatchError{Index: int(n.index), Ranks: n.ranks, Calls: n.texts}}
	case noteWithdrawn:
		return failure{n.index, &WithdrawnError{Index: int(n.index), Rank: n.ranks[0], Call: n.texts[0], Reason: n.texts[1]}}
	}
	return failure{n.index, &btl.PeerError{Rank: n.ranks[0], Err: errors.New(n.texts[0])}}
}
