package traffic

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/gomca/gomca/mpi"
)

// noise is the random bytes, the same on every rank, that payloads are cut from.
type noise struct {
	bytes   []byte
	longest int
}

func newNoise(seed uint64, longest int) *noise {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	n := &noise{make([]byte, longest+1<<16), longest}
	_, _ = rand.NewChaCha8(key).Read(n.bytes) // It never fails.
	return n
}

// size is often next to a power of two, where protocols change, and mostly small.
func (n *noise) size(r *rand.Rand) int {
	most := pick(r, 64, 4<<10, 4<<10, 128<<10, 128<<10, n.longest)
	size := 1 << r.IntN(bits.Len(uint(most)))
	if r.IntN(2) == 0 {
		size += r.IntN(3) - 1
	} else {
		size += r.IntN(size)
	}
	return min(size, n.longest)
}

// cut returns a payload, which must not be changed.
func (n *noise) cut(r *rand.Rand, size int) []byte {
	return n.bytes[r.IntN(len(n.bytes)-size):][:size:size]
}

func differ[T comparable](got, want []T) error {
	if slices.Equal(got, want) {
		return nil
	}
	if len(got) != len(want) {
		return fmt.Errorf("wrong data: %d elements in place of %d", len(got), len(want))
	}
	i := 0
	for got[i] == want[i] {
		i++
	}
	return fmt.Errorf("wrong data: element %d of %d is %#v, not %#v", i, len(got), got[i], want[i])
}

const (
	poison = 0xdb
	margin = 64
)

// buffers lends memory of each kind that the runtime tells apart, and finds out
// whether the runtime touches any that is not its own.
type buffers struct {
	comm         *mpi.Comm
	whim         whim
	lent, shared [][]byte
}

// get returns n bytes of poison, with more on both sides.
func (b *buffers) get(n int) (block []byte, err error) {
	if b.whim.oneIn(4) {
		if block, err = mpi.Alloc[byte](b.comm, n+2*margin); err != nil {
			return nil, err
		}
		b.shared = append(b.shared, block)
	} else {
		block = make([]byte, n+2*margin)
	}
	spoil(block)
	b.lent = append(b.lent, block)
	return block[margin+pick(b.whim.Rand, 0, 0, 8, 24):][:n:n], nil
}

// spoil is for a buffer that is the program's again.
func spoil(buf []byte) {
	if len(buf) > 0 {
		buf[0] = poison
	}
	for n := 1; n < len(buf); n *= 2 {
		copy(buf[n:], buf[:n])
	}
}

func spoilt(buf []byte) bool { return bytes.Count(buf, []byte{poison}) == len(buf) }

// close expects that every buffer has been spoilt after its use.
func (b *buffers) close() (err error) {
	for _, block := range b.lent {
		if !spoilt(block) {
			return fmt.Errorf("wrong data: a buffer of %d bytes was written too late, or beyond its ends", len(block)-2*margin)
		}
	}
	for _, block := range b.shared {
		err = errors.Join(err, mpi.Free(b.comm, block))
	}
	return err
}
