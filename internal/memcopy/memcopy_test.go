package memcopy

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

func TestAgreesWithCopy(t *testing.T) { onEachProcessor(t, agreesWithCopy) }

func agreesWithCopy(t *testing.T) {
	src := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	length := rapid.OneOf(rapid.IntRange(0, 30<<10), rapid.IntRange(1<<20-2, 1<<20+2), rapid.Just(2<<20+1))
	var w Writer
	ways := []func(dst, src []byte){
		func(dst, src []byte) { require.Equal(t, min(len(dst), len(src)), Copy(dst, src)) },
		func(dst, src []byte) { n := min(len(dst), len(src)); w.Copy(dst[:n], src[:n]) },
		func(dst, src []byte) { OneOfMany(dst, src[:min(len(dst), len(src))]) },
		func(dst, src []byte) { ToUse(dst, src[:min(len(dst), len(src))]) },
		func(dst, src []byte) { ToHeld(dst, src[:min(len(dst), len(src))]) },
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

func TestPaddingIsAllThatIsOverwritten(t *testing.T) {
	src := bytes.Repeat([]byte("0123456789abcde"), 200)
	rapid.Check(t, func(t *rapid.T) {
		to, n, padding := rapid.IntRange(0, 64).Draw(t, "to"), rapid.IntRange(long, long+64).Draw(t, "n"), rapid.IntRange(0, 70).Draw(t, "padding")
		got := bytes.Repeat([]byte{0xff}, len(src))
		copyPastCache(got[to:][:n+padding], src[:n])
		require.Equal(t, src[:n], got[to:][:n])
		require.Equal(t, len(got)-n-padding, bytes.Count(got[:to], []byte{0xff})+bytes.Count(got[to+n+padding:], []byte{0xff}))
	})
}

func TestPopulateEndsFreshnessAndKeepsTheBytes(t *testing.T) {
	mem, err := unix.Mmap(-1, 0, 2*worthAsking, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	require.NoError(t, err)
	defer unix.Munmap(mem)
	_ = unix.Madvise(mem, unix.MADV_NOHUGEPAGE) // A kernel without huge pages refuses.
	dst := mem[3:]
	dst[5000] = 7
	require.True(t, Fresh(dst))
	Populate(dst)
	require.False(t, Fresh(dst))
	require.EqualValues(t, 7, dst[5000])
}
