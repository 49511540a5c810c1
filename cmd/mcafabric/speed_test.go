package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/simtest"
	"github.com/gomca/gomca/internal/testenv"
)

// BenchmarkLargeSubnet times whole commands on 5,312 nodes, taking turns with
// their peers, and reports medians. Run it with -benchtime 7x.
func BenchmarkLargeSubnet(b *testing.B) {
	exe := testenv.Build(b, "cmd/mcafabric")
	sim, _ := simtest.Start(b, simtest.FatTree(160, 32, 32))
	ours := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(b.Context(), exe, append([]string{"--ibsim", sim.Socket}, args...)...)
		cmd.Env = append(os.Environ(), "GOMCA_MCA_mcafabric_timeout=250ms")
		return cmd
	}
	commands := []struct {
		name string
		make func() *exec.Cmd
	}{
		{"discover", func() *exec.Cmd { return ours("discover", "--format", "ibnetdiscover") }},
		{"ibnetdiscover-o32", func() *exec.Cmd { return sim.Command("ibnetdiscover", "-o", "32") }},
		{"check", func() *exec.Cmd { return ours("check", "--json") }},
		{"ibqueryerrors", func() *exec.Cmd { return sim.Command("ibqueryerrors") }},
		{"ibqueryerrors-o32", func() *exec.Cmd { return sim.Command("ibqueryerrors", "-o", "32") }},
	}
	var outputs []string
	for _, c := range commands[:3] {
		out, err := c.make().Output()
		require.NoError(b, err, c.name)
		outputs = append(outputs, string(out))
	}
	require.True(b, slices.Equal(content(outputs[0]), content(outputs[1])), "the topologies differ")

	times := map[string][]time.Duration{}
	for b.Loop() {
		for _, c := range commands {
			cmd, start := c.make(), time.Now()
			require.NoError(b, cmd.Run(), c.name)
			times[c.name] = append(times[c.name], time.Since(start))
		}
	}
	for name, took := range times {
		slices.Sort(took)
		b.ReportMetric(took[len(took)/2].Seconds()*1000, "ms/"+name)
		b.Log(name, strings.Trim(fmt.Sprint(took), "[]"))
	}
	b.ReportMetric(float64(decode[checkResult](b, outputs[2]).MADs), "MADs/check")
	b.ReportMetric(0, "ns/op")
}
