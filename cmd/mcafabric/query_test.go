package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/simtest"
)

func TestAttributesEqualThoseOfTheDiagsTools(t *testing.T) {
	f := start(t, smallTree())
	for _, counter := range []string{
		"PortCounters.SymbolErrorCounter=9", "PortCounters.LinkDownedCounter=3", "PortCounters.LocalLinkIntegrityErrors=5",
		"PortRcvErrorDetails.PortLoopingErrors=4", "PortXmitDiscardDetails.PortInactiveDiscards=6",
	} {
		f.Console(`PerformanceSet "leaf1"[2] %s`, counter)
	}
	// No packet of these queries passes that port, so even its traffic is equal.
	for ours, theirs := range map[string]string{
		"nodeinfo 3":                  "smpquery nodeinfo 3",
		"nodeinfo 0,1,5":              "smpquery -D nodeinfo 0,1,5",
		"switchinfo 18":               "smpquery switchinfo 18",
		"portinfo 18 2":               "smpquery portinfo 18 2",
		"portinfo 18":                 "smpquery portinfo 18",
		"portinfo 0x0002c90300000031": "smpquery -G portinfo 0x0002c90300000031",
		"mlnxextportinfo 18 2":        "smpquery mlnxextportinfo 18 2",
		"portcounters 18 2":           "perfquery 18 2",
		"portcountersext 18 2":        "perfquery -x 18 2",
		"portrcverrordetails 18 2":    "perfquery -E 18 2",
		"portxmitdiscarddetails 18 2": "perfquery -D 18 2",
		"portvlxmitwait 18 2":         "perfquery --vlxmitcounters 18 2",
	} {
		tool := strings.Fields(theirs)
		want := content(f.Run(tool[0], append([]string{"-t", "60000"}, tool[1:]...)...))
		if strings.HasPrefix(theirs, "perfquery") && !strings.HasPrefix(ours, "portcounters") {
			want = content(regexp.MustCompile(`(?m)^\w+Select:.*\n`).ReplaceAllString(strings.Join(want, ""), ""))
		}
		require.Greater(t, len(want), 3)
		assert.Subset(t, content(f.must(append([]string{"query"}, strings.Fields(ours)...)...)), want, ours)
	}
	assert.JSONEq(t, `{"NodeDesc": "leaf1"}`, f.must("query", "nodedesc", "18", "--json"))
	assert.Contains(t, f.must("query", "nodeinfo", "--json"), `"Guid":"0x0002c90300000010"`)
	assert.Contains(t, f.must("query", "sminfo", "--json"), `"SmState":3`)
	assert.Contains(t, f.must("query", "path", "2", "16", "--json"), `"PathRecDLid":16`)
	assert.Contains(t, f.must("query", "node", "18"), "'leaf1'")
	assert.Contains(t, f.try("query", "node").log, "cut short")
	assert.Contains(t, f.try("query", "portcounters", "18").log, "give a port number")
	assert.Contains(t, f.try("query", "nodeinfo", "--trace").log, "received from LID")
}

func TestRouteEqualsIbtracert(t *testing.T) {
	f := start(t, smallTree())
	hop := regexp.MustCompile(`(?m)^\[(\d+)\] -> .*\[(\d+)\] lid (\d+)-`)
	for _, ends := range [][2]string{{"1", "16"}, {"16", "1"}, {"7", "12"}, {"5", "6"}, {"21", "9"}, {"3", "22"}} {
		var want, got [][]string
		for _, m := range hop.FindAllStringSubmatch(f.Run("ibtracert", "-t", "60000", ends[0], ends[1]), -1) {
			want = append(want, m[1:])
		}
		for _, h := range decode[routeResult](t, f.must("route", "--json", ends[0], ends[1])).Hops {
			got = append(got, strings.Fields(fmt.Sprint(h.At.Port, h.Peer.Port, h.Peer.LID)))
		}
		require.NotEmpty(t, want)
		assert.Equal(t, want, got, ends)
	}
	r := f.try("route", "500")
	assert.Equal(t, statusFaults, r.status)
	assert.Regexp(t, `"leaf0" 0x\w+: it has no route to LID 500`, r.log)

	f.stopSM()
	f.Console(`Unlink "host15"[1]`)
	r = f.try("route", "16")
	assert.Equal(t, statusFaults, r.status)
	assert.Regexp(t, `routed out of "leaf3" 0x\w+ port 4, which is down`, r.log)
	assert.Contains(t, r.out, `  3  "spine`)
}

func TestPing(t *testing.T) {
	f := start(t, smallTree())
	r := f.try("ping", "-c", "1", "6")
	assert.Equal(t, statusFaults, r.status)
	assert.Contains(t, r.log, "--serve")

	ctx, stop := context.WithCancel(t.Context())
	ready, out := io.Pipe()
	served := make(chan int, 1)
	go func() {
		defer out.Close()
		served <- run(ctx, []string{"--ibsim", f.Socket, "--ibsim-node", "host5", "ping", "--serve"}, out, out)
	}()
	line, _ := bufio.NewReader(ready).ReadString('\n')
	require.Equal(t, "answering pings at LID 6\n", line)
	assert.Contains(t, f.Run("ibping", "-t", "60000", "-c", "1", "6"), "1 received")
	assert.EqualValues(t, 3, decode[pingResult](t, f.must("ping", "--json", "-c", "3", "-i", "0", "6")).Received)
	stop()
	assert.Zero(t, <-served)
}

func TestPingReachesIbpingsServer(t *testing.T) {
	f := start(t, smallTree())
	f.stopSM() // Under the preload, ibping's server cannot run beside opensm.
	server := f.Command("ibping", "-S", "-ddd")
	server.Env = append(server.Env, "SIM_SET_ISSM=1", "SIM_HOST=host6")
	log, err := server.StderrPipe()
	require.NoError(t, err)
	simtest.Background(t, server)
	// The preload crashes on a packet that comes before the server listens.
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "umad_recv"); {
		require.True(t, lines.Scan())
	}
	assert.Contains(t, f.must("ping", "--ibsim-node", "host1", "-c", "1", "7"), "1 received")
}
