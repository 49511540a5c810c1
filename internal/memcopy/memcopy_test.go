package memcopy

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAgreesWithCopy(t *testing.T) {
	src := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	length := rapid.OneOf(rapid.IntRange(0, 30<<10), rapid.IntRange(1<<20-2, 1<<20+2), rapid.Just(2<<20+1))
	var w Writer
	ways := []func(dst, src []byte){
		func(dst, src []byte) { require.Equal(t, min(len(dst), len(src)), In(dst, src)) },
		w.Copy,
		func(dst, src []byte) {
			if n := min(len(dst), len(src)); n >= long {
				copyPastCache(dst[:n], src[:n])
			} else {
				copy(dst, src)
			}
		},
	}
	rapid.Check(t, func(t *rapid.T) {
		from := src[rapid.IntRange(0, 64).Draw(t, "from"):][:length.Draw(t, "src")]
		to, n := rapid.IntRange(0, 64).Draw(t, "to"), length.Draw(t, "dst")
		want := make([]byte, n+128)
		copy(want[to:][:n], from)
		for _, f := range ways {
			got := make([]byte, len(want))
			f(got[to:][:n], from)
			require.True(t, bytes.Equal(want, got))
		}
	})
}
