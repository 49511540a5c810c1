package stride_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gomca/gomca/internal/stride"
)

func noise(seed byte, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func TestEveryWidthMovesItsBytesAndNoOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gap, count := rapid.IntRange(0, 70).Draw(t, "gap"), rapid.IntRange(0, 40).Draw(t, "count")
		short, cut := rapid.IntRange(0, 80).Draw(t, "short"), rapid.IntRange(0, 100).Draw(t, "percent in the first piece")
		for block := 1; block <= 70; block++ {
			l := stride.Layout{Data: noise(1, max(count*(block+gap)-gap, 0)), Block: block, Stride: block + gap}
			n := max(count*block-short, 0)
			packed, other := make([]byte, n), noise(2, n)
			wantPacked, wantData := make([]byte, n), slices.Clone(l.Data)
			for i := range n {
				at := i/block*l.Stride + i%block
				wantPacked[i], wantData[at] = l.Data[at], other[i]
			}
			cut := cut * n / 100
			l.Pack(packed[:cut], 0)
			l.Pack(packed[cut:], cut)
			require.Equal(t, wantPacked, packed, "block %d", block)
			l.Unpack(other[:cut], 0)
			l.Unpack(other[cut:], cut)
			require.Equal(t, wantData, l.Data, "block %d", block)
		}
	})
}

func TestBlocksBeyondTheDataPanic(t *testing.T) {
	l := stride.Layout{Data: make([]byte, 23, 100), Block: 8, Stride: 16}
	assert.Panics(t, func() { l.Pack(make([]byte, 16), 0) })
	assert.Panics(t, func() { l.Unpack(make([]byte, 16), 0) })
	l.Data = l.Data[:17]
	assert.Panics(t, func() { l.Unpack(make([]byte, 10), 0) })
}

func BenchmarkLayout(b *testing.B) {
	for _, block := range []int{4, 8, 16, 24} {
		for _, count := range []int{400, 6000, 130_000} {
			l, packed := stride.Layout{Data: noise(1, 2*block*count), Block: block, Stride: 2 * block}, make([]byte, block*count)
			for name, f := range map[string]func([]byte, int){"pack": l.Pack, "unpack": l.Unpack} {
				b.Run(fmt.Sprintf("%s/%dx%d", name, count, block), func(b *testing.B) {
					for b.Loop() {
						f(packed, 0)
					}
				})
			}
		}
	}
}
