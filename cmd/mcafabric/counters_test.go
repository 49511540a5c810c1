package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCountersAndReset(t *testing.T) {
	f := start(t, smallTree())
	for _, port := range []string{`"leaf1"[2]`, `"leaf1"[3]`, `"host12"[1]`} {
		f.Console(`PerformanceSet %s PortCounters.SymbolErrorCounter=9`, port)
		f.Console(`PerformanceSet %s PortCountersExtended.PortXmitData=8589934592`, port)
	}
	one := func(args ...string) map[string]uint64 {
		ports := decode[jsonPoll](t, f.must(append([]string{"counters", "--json"}, args...)...)).Ports
		require.Len(t, ports, 1)
		return ports[0].Counters
	}
	assert.Subset(t, one("18", "2"), map[string]uint64{"SymbolErrorCounter": 9, "PortXmitData": 1 << 33})
	assert.Len(t, decode[jsonPoll](t, f.must("counters", "--json")).Ports, 48)
	assert.Equal(t, 3, strings.Count(f.must("counters"), "SymbolErrorCounter=9"))

	f.must("counters", "reset", "18", "2")
	assert.Subset(t, one("18", "2"), map[string]uint64{"SymbolErrorCounter": 0, "PortXmitData": 0})
	assert.EqualValues(t, 9, one("18", "3")["SymbolErrorCounter"])
	f.must("counters", "reset", "--all")
	f.must("check")
}

func TestOnlyResetChangesTheFabric(t *testing.T) {
	f := start(t, smallTree())
	for _, args := range []string{"discover", "check", "counters", "route 16", "query portinfo 17 1", "query portcounters 3"} {
		assert.NotContains(t, f.try(append(strings.Fields(args), "--trace")...).log, "method 0x02", args)
	}
	assert.Contains(t, f.try("counters", "reset", "3", "--trace").log, "method 0x02")
}

func TestWatchPollsWithoutDiscoveringAgain(t *testing.T) {
	f := start(t, smallTree())
	discoveries := func(polls string) int {
		r := f.try("counters", "--watch", "--interval", "1ms", "--count", polls, "--trace", "--mca", "mcafabric_window", "1")
		require.Zero(t, r.status)
		return strings.Count(r.log, "NodeDescription")
	}
	assert.Equal(t, discoveries("1"), discoveries("3"))
}

func TestWatchShowsGrowthAndOutlivesADeadNode(t *testing.T) {
	f := start(t, smallTree())
	file := filepath.Join(t.TempDir(), "fabric.prom")
	ctx, stop := context.WithCancel(t.Context())
	in, out := io.Pipe()
	ended := make(chan int, 1)
	go func() {
		defer out.Close()
		ended <- run(ctx, []string{"--ibsim", f.Socket, "counters", "--watch", "--interval", "1ms", "--json", "--prometheus", file}, out, io.Discard)
	}()
	polls := bufio.NewReader(in)
	// until reads polls until one holds the text.
	until := func(text string) string {
		for range 100 {
			line, err := polls.ReadString('\n')
			require.NoError(t, err)
			if strings.Contains(line, text) {
				return line
			}
		}
		require.FailNow(t, "no poll has "+text)
		return ""
	}
	until(`"complete":true`)
	f.Console(`PerformanceSet "leaf1"[2] PortCounters.LinkDownedCounter=255`)
	assert.Contains(t, until(`"growth":{"LinkDownedCounter":255`), `"saturated":["LinkDownedCounter"]`)
	f.Console(`Error "host9" 100`)
	assert.Len(t, decode[jsonPoll](t, until(`"complete":false`)).Ports, 47)
	stop()
	_, _ = io.Copy(io.Discard, polls)
	assert.EqualValues(t, statusIncomplete, <-ended)

	text, err := os.ReadFile(file)
	require.NoError(t, err)
	const leaf = `node="S-0002c90300000120",port="2",description="leaf1"`
	assert.Subset(t, strings.Split(string(text), "\n"), []string{
		`mcafabric_port_link_downs_total{` + leaf + `} 255`,
		`mcafabric_port_counter_saturated{` + leaf + `,counter="link_downs"} 1`,
		`mcafabric_port_cable_info{` + leaf + `,peer_node="H-0002c90300000060",peer_port="1",peer_description="host5",rate="4xEDR"} 1`,
		`mcafabric_port_answered{node="H-0002c903000000a0",port="1",description="host9"} 0`,
		`mcafabric_problems 1`,
	})
	for _, line := range content(string(text)) {
		require.Regexp(t, `^\w+(\{(\w+="([^"\\]|\\["\\])*",?)+\})? [-+.e\d]+\n$`, line)
	}
	left, err := os.ReadDir(filepath.Dir(file))
	require.NoError(t, err)
	assert.Len(t, left, 1)
}
