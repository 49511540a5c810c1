package memcopy

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBothIsTwoCopies(t *testing.T) { onEachProcessor(t, bothIsTwoCopies) }

func bothIsTwoCopies(t *testing.T) {
	const room = 1<<20 + 300
	src := make([]byte, 2*room)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	for skew, n := range []int{0, 1, 63, 64, 65, 4097, 1<<20 + 200} {
		got, want := make([]byte, len(src)), make([]byte, len(src))
		theirs, own := src[2*skew:][:n], src[room+1:][:n]
		copy(want[skew:], theirs)
		copy(want[room+7:], own)
		Both(got[skew:][:n], theirs, got[room+7:][:n], own)
		require.Equal(t, want, got, "%d bytes", n)
	}
}

func TestTradeIsThreeCopies(t *testing.T) { onEachProcessor(t, tradeIsThreeCopies) }

func tradeIsThreeCopies(t *testing.T) {
	const room = 1<<20 + 300
	for skew, n := range [][2]int{{0, 0}, {1, 1}, {64, 0}, {65, 64}, {4097, 63}, {4096, 4096}, {1<<20 + 200, 1<<20 + 1}} {
		got := make([]byte, 5*room)
		_, _ = rand.NewChaCha8([32]byte{}).Read(got)
		want := slices.Clone(got)
		part := func(all []byte, i int) []byte { return all[i*room+i*skew:][:n[i/4]] }
		copy(part(want, 0), part(want, 1))
		copy(part(want, 2), part(want, 3))
		copy(part(want, 1), part(want, 4))
		Trade(part(got, 0), part(got, 1), part(got, 2), part(got, 3), part(got, 4))
		require.Equal(t, want, got, "%d bytes", n)
	}
}
