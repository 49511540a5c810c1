package osc

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mca/btl"
)

// Op sets each element of dst from those of a, which may be dst, and b.
type Op func(dst, a, b []byte)

const (
	wordSize = 8
	// maxElement fits a frame on every transport.
	maxElement = btl.MinBody / 2
	// batch is the number of words that an Op gets at a time.
	batch = 256
)

// AddOp makes an Op known by the number that it returns.
func (w *Window) AddOp(op Op) (int, error) {
	if w.size > maxElement {
		return 0, fmt.Errorf("cannot accumulate elements of %d bytes; the limit is %d", w.size, maxElement)
	}
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	w.ops = append(w.ops, op)
	return len(w.ops) - 1, w.gone(w.rank)
}

// inWords reports whether no element straddles a word, so that anyone can update
// it by compare-and-swap. Other elements are only ever updated by their owner,
// under its endpoint's lock.
func (w *Window) inWords() bool { return wordSize%w.size == 0 }

// Accumulation is how the ranks have agreed to combine values into a window.
type Accumulation struct {
	Op      Op
	Numbers []int // by which each rank knows Op
	// Striped lets locks take the place of atomic operations. All ranks must have mapped
	// the window.
	Striped bool
}

// Accumulate combines src into a rank's part. Each element is updated atomically.
func (w *Window) Accumulate(ctx context.Context, how *Accumulation, src []byte, rank, offset int) error {
	data := w.Direct(rank)
	if offset < 0 || offset >= len(data) || len(src) > len(data)-offset*w.size {
		w.e.ep.Lock()
		t, err := w.reach(rank, offset, len(src))
		if w.e.ep.Unlock(); t == nil {
			return err
		}
		data = t.data
	}
	switch {
	case how.Striped && w.targets[rank].words.Load() == nil:
		return w.combineStripes(ctx, how.Op, data, src, rank, offset)
	case data != nil && w.inWords():
		combineWords(how.Op, data, offset*w.size, src)
		return nil
	}
	return w.askToApply(ctx, how.Numbers[rank], src, rank, offset)
}

// askToApply has a part's owner do the combining. It takes the endpoint's lock itself.
func (w *Window) askToApply(ctx context.Context, number int, src []byte, rank, offset int) error {
	w.e.ep.Lock()
	defer w.e.ep.Unlock()
	t, err := w.reach(rank, offset, len(src))
	for err == nil && len(src) > 0 {
		count := min(len(src), t.peer.MaxOperand(), 4*stageSize) / w.size
		a := w.newAccess(btl.OpApply, rank, offset, src[:count*w.size])
		a.Data, src, offset = uint64(number), src[count*w.size:], offset+count
		err = a.post(ctx)
		ctx = context.Background() // What has begun is not left half done.
	}
	return err
}

func (w *Window) onApply(number uint64, at int, src []byte) bool {
	switch {
	case number >= uint64(len(w.ops)) || at%w.size != 0 || len(src)%w.size != 0:
		return false
	case w.inWords():
		combineWords(w.ops[number], w.data, at, src)
	default:
		w.ops[number](w.data[at:][:len(src)], w.data[at:][:len(src)], src)
	}
	return true
}

// workspace holds a batch of words before and after an Op.
type workspace struct{ before, after [batch]uint64 }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// combineWords applies op to a copy of the words that hold data[at:][:len(src)],
// and swaps each result in unless the word has changed meanwhile. Bytes outside
// the range are written back as they are. It needs no lock.
func combineWords(op Op, data []byte, at int, src []byte) {
	s := workspaces.Get().(*workspace)
	words := datatype.Slice[uint64](data[:cap(data)])
	for limit := batch; len(src) > 0; {
		first, skip := at/wordSize, at%wordSize
		n := min(len(src), limit*wordSize-skip)
		there := words[first:][:(skip+n+wordSize-1)/wordSize]
		before, after := s.before[:len(there)], s.after[:len(there)]
		copy(before, there)
		after[0], after[len(after)-1] = before[0], before[len(before)-1]
		op(datatype.Bytes(after)[skip:][:n], datatype.Bytes(before)[skip:][:n], src[:n])

		swapped := 0
		for swapped < len(there) && atomic.CompareAndSwapUint64(&there[swapped], before[swapped], after[swapped]) {
			swapped++
		}
		// Where others are at work too, less is computed in vain.
		limit = min(2*swapped+1, batch)
		n = min(n, max(swapped*wordSize-skip, 0))
		at, src = at+n, src[n:]
	}
	workspaces.Put(s)
}
