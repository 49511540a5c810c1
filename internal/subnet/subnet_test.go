package subnet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mad"
)

// deadTime is what one call to a dead node takes on synctest's clock.
const deadTime = mad.DefaultTries * mad.DefaultTimeout

func cables(t *Topology) (lines []string) {
	for p := range t.Links() {
		lines = append(lines, fmt.Sprint(p.Node.ID(), p.Number, p.Peer.Node.ID(), p.Peer.Number))
	}
	slices.Sort(lines)
	return lines
}

func discover(t *testing.T, s *Scanner, depth Depth) *Topology {
	found, err := s.Discover(t.Context(), depth)
	require.NoError(t, err)
	return found
}

func TestDiscoveryOnlyReadsAndSparesEachSwitch(t *testing.T) {
	for _, depth := range []Depth{Wiring, Health} {
		synctest.Test(t, func(t *testing.T) {
			f := newFatTree(12, 6, 8)
			found := discover(t, f.scanner(t), depth)
			assert.Equal(t, cables(&f.Topology), cables(found))
			assert.Empty(t, found.Problems)
			assert.Equal(t, mad.DefaultNodeWindow, f.peak)
			for _, p := range f.requests {
				require.Equal(t, mad.MethodGet, p.Method)
			}
			for p := range found.Ports(func(p *Port) bool { return p.Peer != nil }) {
				require.Equal(t, "2xNDR", p.Rate.String())
				require.Equal(t, `a\x0ab`, p.Node.Description)
			}
		})
	}
}

func TestDeadNodesCostOneTimeoutAndAreListed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFatTree(8, 4, 32)
		for _, n := range f.Nodes[32:132] {
			f.dead[n] = true
		}
		start := time.Now()
		found := discover(t, f.scanner(t), Wiring)
		assert.InDelta(t, deadTime, time.Since(start), float64(deadTime/10))
		assert.Len(t, found.Nodes, len(f.Nodes)-100)
		require.Len(t, found.Problems, 100)
		assert.Contains(t, found.Problems[0].String(), "port 1: the link is up, but its far end does not answer")
	})
}

func TestSwitchThatDiesCostsOneTimeoutAPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFatTree(2, 1, 32)
		s := f.scanner(t)
		selection, _ := SelectAll(discover(t, s, Wiring))
		before, _, err := s.Counters(t.Context(), selection)
		require.NoError(t, err)
		f.dead[f.Nodes[65]] = true
		start := time.Now()
		after, problems, err := s.Counters(t.Context(), selection)
		require.NoError(t, err)
		assert.InDelta(t, deadTime, time.Since(start), float64(deadTime/10))
		assert.Len(t, after, len(before)-33)
		assert.Len(t, problems, 1)
	})
}

func TestLossySpineStillGivesTheWholeTopology(t *testing.T) {
	for seed := range uint64(100) {
		synctest.Test(t, func(t *testing.T) {
			f := newFatTree(4, 1+int(seed%2), 4)
			f.lossy, f.random = f.Nodes[20], rand.New(rand.NewPCG(seed, 0))
			found := discover(t, f.scanner(t), Wiring)
			if seed%2 == 0 && len(found.Nodes) == 5 { // The only way in stayed silent, as a dead spine would.
				require.Len(t, found.Problems, 1)
				return
			}
			require.Empty(t, found.Problems, seed)
			require.Equal(t, cables(&f.Topology), cables(found))
		})
	}
}

// Two switches that agree in every GUID must not send the scan round in circles.
func TestClonedSwitchIsFoundOnce(t *testing.T) {
	for _, depth := range []Depth{Wiring, Health} {
		synctest.Test(t, func(t *testing.T) {
			f := newFatTree(4, 3, 2)
			f.Nodes[10].GUID = f.Nodes[9].GUID
			found := discover(t, f.scanner(t), depth)
			var twins []string
			for _, n := range found.Nodes {
				if n.Twin > 0 {
					twins = append(twins, n.ID())
				}
			}
			assert.Equal(t, []string{"S-000000000000000a-2"}, twins)
			assert.Contains(t, fmt.Sprint(found.Problems), "cannot be told from another")
		})
	}
}

func TestContextEndsAScan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFatTree(2, 1, 2)
		f.dead[f.Nodes[1]] = true
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		start := time.Now()
		_, err := f.scanner(t).Discover(ctx, Wiring)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, 10*time.Millisecond, time.Since(start))
	})
}

func TestCountersAreReadAtTheirWidest(t *testing.T) {
	for _, c := range []struct {
		class         mad.ClassPortInfo
		symbols, data uint64
		queries       int
	}{
		{mad.ClassPortInfo{}, 0xffff, 0xffffffff, 1},
		{mad.ClassPortInfo{CapabilityMask: 1 << 9}, 0xffff, 1 << 40, 2},
		{mad.ClassPortInfo{CapabilityMask: 1 << 10, CapabilityMask2: mad.PerfExtendedErrors}, 1 << 20, 1 << 40, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFatTree(1, 1, 2)
			f.class = c.class
			s := f.scanner(t)
			selection, _ := SelectAll(discover(t, s, Wiring))
			_, _, err := s.Counters(t.Context(), selection)
			require.NoError(t, err)
			f.requests = nil
			samples, _, err := s.Counters(t.Context(), selection)
			require.NoError(t, err)
			require.Len(t, samples, 6)
			assert.Len(t, f.requests, 6*c.queries, "a later poll asks for nothing but counters")
			got := samples[0]
			assert.Equal(t, []uint64{c.symbols, c.data}, []uint64{got.Values[0], got.Values[XmitData]})
			assert.Equal(t, []bool{c.symbols == 0xffff, c.data == 0xffffffff}, []bool{got.Saturated[0], got.Saturated[XmitData]})
		})
	}
}

func TestParseRate(t *testing.T) {
	for text, want := range map[string]Rate{"4xEDR": {4, EDR}, "12Xfdr10": {12, FDR10}, "1xXDR": {1, XDR}} {
		got, err := ParseRate(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"", "EDR", "3xEDR", "4x?", "100G"} {
		_, err := ParseRate(text)
		require.Error(t, err, text)
	}
}
