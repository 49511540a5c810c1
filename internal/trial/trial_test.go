package trial

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLists(t *testing.T) {
	sizes := SizeList()
	assert.Equal(t, []Size{1}, sizes.Or(1))
	require.NoError(t, sizes.Set("0,3000, 64k"))
	require.NoError(t, sizes.Set("16M,1g"))
	assert.Equal(t, []Size{0, 3000, 64 << 10, 16 << 20, 1 << 30}, sizes.Or(1))
	for _, bad := range []string{"", "8,,9", "-1", "1.5k", "2g", "99999999999999999k", "8x"} {
		require.ErrorContains(t, SizeList().Set(bad), "is not a size", bad)
	}

	buffers := BuffersList()
	require.NoError(t, buffers.Set("plain,alloc+rewrite"))
	assert.Equal(t, []Buffers{0, Alloc | Rewrite}, buffers.Values)
	assert.ErrorContains(t, buffers.Set("cold+hot"), `"hot" is not one of`)
}

func TestCasesFitTheirOperations(t *testing.T) {
	assert.Equal(t,
		[]Case{{"barrier", 0, 0}, {"allreduce", 8, Cold}, {"allreduce", 3008, Cold}, {"ring", 1, Cold}, {"ring", 8, Cold}, {"ring", 3001, Cold}},
		Cases([]string{"barrier", "allreduce", "ring"}, []Size{1, 8, 3001}, []Buffers{Cold}))
}

func TestPaceFillsTheBox(t *testing.T) {
	for each, want := range map[float64]float64{3: 1e6, 7e4: 1e6, 5e6: 1e7} {
		var p Pace
		s, err := p.Take(time.Millisecond, func(n int) (Sample, error) {
			assert.Zero(t, n%2)
			return Sample{Elapsed: float64(n) * each}, nil
		})
		require.NoError(t, err)
		assert.InEpsilon(t, want, s.Elapsed, 0.5)
	}
}

func TestAJobIsAsSlowAsItsSlowestRank(t *testing.T) {
	var s Sample
	require.NoError(t, s.Merge(Sample{2e9, 4.5, 100, 90}.String()))
	require.NoError(t, s.Merge("1.000000 5.250000 0.000000 95.000000\n"))
	assert.Equal(t, Sample{2e9, 5.25, 100, 95}, s)
	assert.Error(t, s.Merge("1 2"))
}

func TestTime(t *testing.T) {
	for ns, want := range map[float64]string{4.321: "4.32 ns", 999.4: "999 ns", 999.6: "1 µs", 12345678: "12.3 ms", 1e10: "10 s"} {
		assert.Equal(t, want, Time(ns))
	}
}

func FuzzText(f *testing.F) {
	f.Add("pingpong 3000 10 64 7")
	f.Add("8,64k")
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := ParseRequest(text); err == nil {
			again, err := ParseRequest(r.String())
			require.NoError(t, err)
			require.Equal(t, r, again)
		}
		sizes := SizeList()
		_ = sizes.Set(text) // What it accepted before any error must be in range too.
		for _, size := range sizes.Values {
			require.True(t, 0 <= size && size <= MaxSize)
		}
	})
}
