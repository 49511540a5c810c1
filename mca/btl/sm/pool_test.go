package sm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/btltest"
)

func TestSegmentsTakeSixteenMiBOrUnderOneEach(t *testing.T) {
	for ranks := 2; ranks <= maxRanks; ranks++ {
		require.Less(t, ranks*layoutFor(ranks-1).size(), max(16<<20, ranks*(1<<20-64<<10)), "%d ranks", ranks)
	}
}

// More senders than the pool has rings flood one rank, so that some move from
// the inbox in mid-stream and the rest contend for it.
func TestOrderHoldsAcrossInboxAndPool(t *testing.T) {
	const n, messages = 24, 300
	require.True(t, layoutFor(n-1).pooled())
	ranks := btltest.Connect(t, n, nil, mca.Set("btl", "sm,self"))
	message := func(from, i int) []byte {
		data := make([]byte, 1+(i*i+from)%9000)
		data[len(data)-1] = byte(i + from)
		return data
	}
	var senders errgroup.Group
	for from, e := range ranks[1:] {
		senders.Go(func() (err error) {
			for i := 0; i < messages && err == nil; i++ {
				err = e.Send(t.Context(), 0, message(from+1, i))
			}
			return err
		})
	}
	var next [n]int
	for range (n - 1) * messages {
		m, err := ranks[0].Recv(t.Context())
		require.NoError(t, err)
		require.Equal(t, btl.Message{From: m.From, Data: message(m.From, next[m.From])}, m)
		next[m.From]++
	}
	require.NoError(t, senders.Wait())
}

func TestSingleCopyRefusesAnotherProcess(t *testing.T) {
	require.NoError(t, thisProcess().probe())
	impostor := thisProcess()
	impostor.token = []byte("what the real peer holds")
	assert.ErrorContains(t, impostor.probe(), "is not the peer")
}

func FuzzSegmentHeader(f *testing.F) {
	l := layoutFor(12)
	good := make([]byte, l.size())
	l.format(good)
	f.Add(good[:16], 0)
	f.Add(good[:16], 64)
	f.Fuzz(func(t *testing.T, start []byte, missing int) {
		segment := make([]byte, l.size()-min(max(missing, 0), l.size()))
		copy(segment, start)
		_, err := l.check(segment)
		assert.Equal(t, len(segment) == len(good) && string(segment[:16]) == string(good[:16]), err == nil)
	})
}
