package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/simtest"
	"github.com/gomca/gomca/internal/testenv"
)

// oddTree adds what a plain fat tree lacks: an adapter with two ports, free
// ports, parallel cables, a cable from a switch to itself, and several rates.
func oddTree() *simtest.Topology {
	tree := smallTree()
	storage, edge, core := tree.Add("storage", false, 2), tree.Add("edge", true, 8), tree.Add("core", true, 8)
	gateway := tree.Add("gateway", true, 3)
	tree.Node("host15").Cable(1, gateway, 1)
	tree.Node("leaf3").Cable(4, gateway, 2)
	gateway.Cable(3, core, 8)
	core.Cable(1, edge, 1)
	core.Cable(2, edge, 2)
	edge.Cable(5, edge, 6)
	storage.Cable(1, edge, 3)
	storage.Cable(2, core, 3)
	storage.SetRate(1, "1xDDR")
	storage.SetRate(2, "4xQDR")
	core.SetRate(1, "4xFDR")
	return tree
}

func TestDiscoveryEqualsIbnetdiscover(t *testing.T) {
	f := start(t, oddTree())
	theirs := f.Run("ibnetdiscover", "-t", "60000")
	ours := f.must("discover", "--format", "ibnetdiscover")
	assert.Equal(t, content(theirs), content(ours))
	for _, node := range []string{"storage", "edge"} {
		assert.Equal(t, content(theirs), content(f.must("discover", "--format", "ibnetdiscover", "--ibsim-node", node)), "from %s", node)
	}
	assert.Contains(t, f.must("discover"), "    4  down (Polling)\n")

	for _, saved := range []string{theirs, ours, f.must("discover", "--json"), f.Run("ibnetdiscover", "-t", "60000", "--full", "--grouping")} {
		f.must("check", "--rate", "1xSDR", "--against", tempFile(t, saved))
	}
	again := &fabric{Sim: simtest.StartUnmanaged(t, ours), t: t}
	assert.Equal(t, content(ours), content(again.must("discover", "--format", "ibnetdiscover")), "ibsim loads our output")
}

func TestFDR10IsToldFromQDR(t *testing.T) {
	tree := simtest.FatTree(1, 1, 2)
	for _, n := range tree.Nodes {
		n.Vendor = 0x2c9
	}
	tree.Node("host0").SetRate(1, "4xFDR10")
	tree.Node("host1").SetRate(1, "4xQDR")
	out := start(t, tree).must("discover")
	assert.Regexp(t, `4xFDR10 +Active +"host0"`, out)
	assert.Regexp(t, `4xQDR +Active +"host1"`, out)
}

func TestLossOnOneSpineLeavesTheTopologyComplete(t *testing.T) {
	f := start(t, simtest.FatTree(8, 2, 4))
	want := f.must("discover", "--json")
	f.Console(`Error "spine0" 30`)
	for range 10 {
		assert.JSONEq(t, want, f.must("discover", "--json"))
	}
	got := decode[checkResult](t, f.try("check", "--json").out)
	assert.True(t, got.Complete)
	assert.Positive(t, got.Lost)
	assert.Contains(t, f.try("check").out, "PortRcvErrors")
}

func TestIncompleteScanSaysSoAndFails(t *testing.T) {
	f := start(t, smallTree())
	f.Console(`Error "host9" 100`)
	r := f.try("discover", "--json")
	assert.Equal(t, statusIncomplete, r.status)
	assert.Regexp(t, `"leaf2" 0x\w+ port 2: the link is up, but its far end does not answer`, r.log)
	got := decode[struct {
		Complete bool
		Nodes    []struct{ ID string }
	}](t, r.out)
	assert.False(t, got.Complete)
	assert.Len(t, got.Nodes, 21)

	f.Console(`Unlink "host3"[1]`)
	r = f.try("discover", "--ibsim-node", "host3")
	assert.Equal(t, statusIncomplete, r.status)
	assert.Contains(t, r.log, "the local port is down")
}

func TestLongScanShowsProgress(t *testing.T) {
	f := &fabric{Sim: simtest.StartUnmanaged(t, simtest.FatTree(34, 18, 18).String()), t: t}
	assert.Regexp(t, `scanning: \d+ nodes`, f.try("discover", "--mca", "mcafabric_progress", "1us").log)
}

func TestDescriptionsStayText(t *testing.T) {
	tree := smallTree()
	tree.Node("host1").Description = "\x1b[2J\\ \u202e\xff]; x -- y &amp; {}\\"
	f := start(t, tree)
	f.Console(`PerformanceSet "host1"[1] PortCounters.SymbolErrorCounter=1`)
	for _, args := range []string{
		"discover", "discover --json", "discover --format ibnetdiscover", "discover --format dot", "check", "check --json",
		"counters", "counters --json", "counters --prometheus -", "route 1 2", "route 1 2 --json",
		"query nodedesc 2", "query nodedesc 2 --json", "query node 2", "ping -c 1 --agentless 2", "ping -c 1 --agentless 2 --json",
	} {
		out := f.try(strings.Fields(args)...).out
		assert.Contains(t, out, `\x1b[2J`, args)
		assert.NotRegexp(t, `[^\t\n -~]`, out, args)
	}
	dot := exec.CommandContext(t.Context(), testenv.Program(t, "dot"), "-Tplain")
	dot.Stdin = strings.NewReader(f.must("discover", "--format", "dot"))
	plain, err := dot.Output()
	require.NoError(t, err)
	assert.Equal(t, 22, strings.Count(string(plain), "\nnode "))
	assert.Equal(t, 24, strings.Count(string(plain), "\nedge "))
}
