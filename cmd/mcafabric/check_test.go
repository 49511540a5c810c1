package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/simtest"
)

func (f *fabric) findings(want status, args ...string) []string {
	f.t.Helper()
	r := f.try(append([]string{"check", "--json"}, args...)...)
	require.Equal(f.t, want, r.status, r)
	return summarise(f.t, r.out)
}

// summarise returns each finding as "kind node[port] peer[port]".
func summarise(t require.TestingT, out string) (lines []string) {
	for _, finding := range decode[checkResult](t, out).Findings {
		line := string(finding.Kind)
		for _, p := range []*jsonPort{finding.At, finding.Peer} {
			if p != nil {
				line += fmt.Sprintf(" %s[%d]", p.Description, p.Port)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func TestCheckFindsEachFault(t *testing.T) {
	tree := smallTree()
	for name, c := range map[string]struct {
		console []string
		status  status
		want    []string
		only    bool // there is no other finding
	}{
		"none": {nil, 0, nil, true},
		"errors": {
			[]string{`PerformanceSet "leaf1"[2] PortCounters.SymbolErrorCounter=9`, `PerformanceSet "host2"[1] PortCounters.LinkDownedCounter=1`},
			statusFaults, []string{"error-counter leaf1[2] host5[1]", "error-counter host2[1] leaf0[3]"}, true,
		},
		"saturation": {
			[]string{`PerformanceSet "spine1"[4] PortCounters.SymbolErrorCounter=65535`},
			statusFaults, []string{"saturated-counter spine1[4] leaf3[6]"}, true,
		},
		"pulled cable": {[]string{`Unlink "leaf2"[5]`}, statusFaults, []string{"missing-link leaf2[5] spine0[3]"}, false},
		"port that drops everything": {
			[]string{`Error "leaf3"[5] 100`},
			statusIncomplete, []string{"unanswered leaf3[5]", "unanswered spine0[4]", "missing-link leaf3[5] spine0[4]"}, false,
		},
		"one attribute dropped": {[]string{`Error "host9" 100 16`}, statusIncomplete, []string{"unanswered [1] leaf2[2]"}, false},
		"duplicate LID": {
			[]string{`Baselid "host9"[1] 3`},
			statusIncomplete, []string{"duplicate-lid host2[1] leaf0[3]", "duplicate-lid host9[1] leaf2[2]"}, false,
		},
		"duplicate adapter GUID": {
			[]string{fmt.Sprintf(`Guid "host10" %#x`, tree.Node("host4").GUID)},
			statusFaults, []string{"duplicate-guid host4[1] leaf1[1]", "duplicate-guid host10[1] leaf2[3]"}, false,
		},
		"duplicate switch GUID": {
			[]string{fmt.Sprintf(`Guid "leaf2" %#x`, tree.Node("leaf1").GUID)},
			statusFaults, []string{"duplicate-guid leaf1[0]", "duplicate-guid leaf2[0]"}, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, tree)
			saved := tempFile(t, f.must("discover", "--json"))
			for _, line := range c.console {
				f.Console("%s", line)
			}
			// A change of cabling makes opensm route again, and counters are out
			// of reach until it has.
			require.EventuallyWithT(t, func(t *assert.CollectT) {
				r := f.try("check", "--json", "--against", saved)
				require.Equal(t, c.status, r.status, r)
				got := summarise(t, r.out)
				if assert.Subset(t, got, c.want); c.only {
					assert.Len(t, got, len(c.want))
				}
			}, simtest.Patience, 10*time.Millisecond)
		})
	}
}

func TestCheckAgreesWithIbqueryerrors(t *testing.T) {
	f := start(t, smallTree())
	f.Console(`PerformanceSet "leaf1"[2] PortCounters.SymbolErrorCounter=9`)
	theirs, _ := f.Command("ibqueryerrors", "-t", "60000").Output()
	assert.Contains(t, string(theirs), "port 2: [SymbolErrorCounter == 9]")
	assert.Regexp(t, `error-counter: "leaf1" 0x\w+ port 2 <-> "host5" 0x\w+ port 1: SymbolErrorCounter is 9\n`, f.try("check").out)
	f.must("check", "--thresholds", "symbolerrorcounter=9")
	f.findings(statusFaults, "--mca", "mcafabric_thresholds", "SymbolErrorCounter=8")
}

func TestCheckJudgesALinkByItsPeers(t *testing.T) {
	tree := smallTree()
	for i := range 16 { // Hosts are slower than uplinks by design.
		tree.Nodes[i].SetRate(1, "4xFDR")
	}
	healthy := start(t, tree)
	assert.Empty(t, healthy.findings(0))
	assert.Len(t, healthy.findings(statusFaults, "--rate", "4xEDR"), 16)
	saved := tempFile(t, healthy.must("discover", "--json"))

	tree.Node("host3").SetRate(1, "1xSDR")
	tree.Node("leaf1").SetRate(6, "1xEDR")
	assert.ElementsMatch(t, []string{
		"slow-link leaf0[4] host3[1]", "slow-link leaf1[6] spine1[2]", "changed-rate leaf0[4] host3[1]", "changed-rate leaf1[6] spine1[2]",
	}, start(t, tree).findings(statusFaults, "--against", saved))
}

// The cables are swapped between two simulations, since opensm can miss a change
// that comes while it handles another, and leave the link inactive.
func TestCheckFindsSwappedCables(t *testing.T) {
	tree := smallTree()
	saved := tempFile(t, start(t, tree).must("discover", "--json"))
	tree.Node("host6").Cable(1, tree.Node("leaf1"), 4)
	tree.Node("host7").Cable(1, tree.Node("leaf1"), 3)
	assert.Equal(t, []string{"moved-link leaf1[3] host7[1]", "moved-link leaf1[4] host6[1]"}, start(t, tree).findings(statusFaults, "--against", saved))
}

func TestCheckWithoutASubnetManager(t *testing.T) {
	never := &fabric{Sim: simtest.StartUnmanaged(t, smallTree().String()), t: t}
	assert.Subset(t, never.findings(statusIncomplete), []string{"no-sm", "inactive-link leaf0[1] host0[1]"})

	died := start(t, smallTree())
	died.stopSM()
	assert.Contains(t, died.findings(statusIncomplete, "--timeout", "2s"), "no-sm")
}

func TestCheckSaysWhenTheSavedScanWasIncomplete(t *testing.T) {
	f := start(t, smallTree())
	f.Console(`Error "leaf3"[4] 100`)
	for _, format := range []string{"json", "ibnetdiscover"} {
		partial := f.try("discover", "--format", format)
		require.Equal(t, statusIncomplete, partial.status)
		assert.Contains(t, f.try("check", "--against", tempFile(t, partial.out)).log, "comes from an incomplete scan")
	}
}
