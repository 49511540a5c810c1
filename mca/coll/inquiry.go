package coll

import (
	"fmt"
	"slices"
)

// Ranks that disagree about a call find out at once if a message of one matches a
// receive of the other. If none does, some rank waits in vain, at the latest in
// Close, since tags and flags are made from the whole history of calls. A rank
// that has waited for a while asks the one that it waits for:
//
//	ask     here is the hash of my calls up to this one
//	recall  mine is another, and this was one of my calls (oldest first)
//	differ  those were all that I remember
//	passed  I finished that call long ago
//
// A rank that agrees, or has not got that far, says nothing, and is asked again
// later. So ranks that are merely slow cost a note every few seconds.

// listener is a Comm as its transport sees it. Its methods run under the
// endpoint's lock, so they leave whatever needs the transport to a goroutine.
type listener Comm

func (l *listener) Activity() string {
	index := l.history.latest.Load()
	if latest, ok := l.history.find(index); ok {
		return fmt.Sprintf("%v (collective %d)", latest, index)
	}
	return "a collective"
}

func (l *listener) Stalled(rank int) {
	c, index := (*Comm)(l), l.history.latest.Load()
	mine, ok := c.history.find(index)
	switch {
	case !ok:
	case index >= c.news.failsAt.Load(): // The news crossed the start of the call.
		go c.interrupt()
	case c.news.passed[rank] == index: // All that it sent came before its answer.
		go c.proclaim(failure{index, c.mismatch(index, mine.String(), rank, "something else, too long ago to say what")})
	default:
		go c.transport.Tell(rank, note{kind: noteAsk, index: index, chain: mine.chain}.encode())
	}
}

func (l *listener) Told(from int, data []byte) {
	c := (*Comm)(l)
	n, err := decodeNote(data)
	if err != nil {
		c.transport.Peer(from).Fail(fmt.Errorf("it sent a bad note on a collective: %w", err))
		return
	}
	mine, remembered := c.history.find(n.index)
	switch n.kind {
	case noteAsk:
		if remembered && mine.chain != n.chain {
			go c.recall(from, n.index)
		} else if !remembered && n.index+historyLength/2 < c.history.latest.Load() {
			go c.transport.Tell(from, note{kind: notePassed, index: n.index}.encode())
		}
	case notePassed:
		if c.news.passed == nil {
			c.news.passed = map[int]uint64{}
		}
		c.news.passed[from] = n.index
	case noteRecall:
		if remembered && mine.chain != n.chain && mine.String() != n.texts[0] {
			c.conclude(c.mismatch(n.index, mine.String(), from, n.texts[0]))
		}
	case noteDiffer:
		if remembered {
			c.conclude(c.mismatch(n.index, mine.String(), from, "it after other collectives, too long ago to say which"))
		}
	default:
		if f := n.failure(); c.news.learn(f) {
			go c.relay(f)
		}
	}
}

// recall describes to a rank the calls up to index that this one remembers.
func (c *Comm) recall(rank int, index uint64) {
	notes := []note{{kind: noteDiffer, index: index}}
	for r, ok := c.history.find(index); ok; r, ok = c.history.find(index) {
		notes = append(notes, note{kind: noteRecall, index: index, chain: r.chain, texts: [2]string{r.String()}})
		index--
	}
	for _, n := range slices.Backward(notes) {
		c.transport.Tell(rank, n.encode())
	}
}

// conclude proclaims the first mismatch that the answers have shown.
func (c *Comm) conclude(e *MismatchError) {
	if !c.news.concluded {
		c.news.concluded = true
		go c.proclaim(failure{uint64(e.Index), e})
	}
}
