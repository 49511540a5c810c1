package memcopy

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBothIsTwoCopies(t *testing.T) {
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
