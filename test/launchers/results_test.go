package launchers_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/cluster"
)

// overOFI has hosts talk through libfabric, which they otherwise use only with
// RDMA hardware. The provider is named because mpirun 5 leads the other hosts to
// its own libfabric, which prefers another.
var overOFI = []string{"GOMCA_MCA_btl=self,sm,ofi", "GOMCA_MCA_btl_ofi_provider_include=tcp;ofi_rxm"}

// wantRoutes returns what "probe routes" prints, in rank order.
func wantRoutes(job cluster.Job, network, sum string) []string {
	host := func(rank int) int {
		if job.RoundRobin {
			return rank % hosts
		}
		return rank / 2
	}
	lines := make([]string, ranks)
	for rank := range lines {
		transports := slices.Repeat([]string{network}, ranks)
		for peer := range transports {
			if host(peer) == host(rank) {
				transports[peer] = "sm"
			}
		}
		transports[rank] = "self"
		lines[rank] = fmt.Sprintf("rank %d on h%d: %s; %s", rank, 1+host(rank), strings.Join(transports, " "), sum)
	}
	return lines
}

func sortedLines(text string) []string {
	return slices.Sorted(strings.SplitSeq(strings.TrimSpace(text), "\n"))
}

func (s *site) testRoutes(t *testing.T) {
	sum := regexp.MustCompile(`sum \w+`).FindString(s.oneHost(t, s.probe, "routes"))
	require.NotEmpty(t, sum)
	s.underEach(t, func(t *testing.T, l launcher) {
		for _, tc := range []struct {
			network string
			job     cluster.Job
		}{
			{"tcp", cluster.Job{Ranks: ranks}},
			{"tcp", cluster.Job{Ranks: ranks, RoundRobin: true}},
			{"ofi", cluster.Job{Ranks: ranks, Env: overOFI}},
		} {
			r := l.run(t, tc.job, s.probe, "routes")
			assert.Equal(t, wantRoutes(tc.job, tc.network, sum), sortedLines(r.ok(t)))
			assert.NotContains(t, r.stderr, "gomca:", "a launcher's own variables draw no warning")
		}
	})
	for _, h := range s.Hosts {
		assert.NotContains(t, h.Run(t, "ls /dev/shm"), "gomca")
	}
}

// testExamples runs every example under every launcher, and takes turns with the
// network and the placement.
func (s *site) testExamples(t *testing.T) {
	repository, err := filepath.Abs("../..")
	require.NoError(t, err)
	for i, example := range []struct {
		name   string
		args   []string
		result string // matches the output but for its times and transports
	}{
		{"heat", []string{"-size", "40", "-tolerance", "0.1", "-o", ""}, `settled in \d+ steps\nchecksum \w+`},
		{"wordcount", []string{"-top", "0", repository + "/mca/msgbuf"}, `(?s).+`},
		{"cg", []string{repository + "/examples/cg/testdata/membrane.mtx"}, `\d+ unknowns .*`},
		{"sort", []string{"-keys", "300000"}, `checksum \w+`},
		{"workqueue", []string{"-limit", "100000", "-tasks", "50"}, `\d+ primes .*`},
	} {
		t.Run(example.name, func(t *testing.T) {
			program, result := testenv.Build(t, "examples/"+example.name), regexp.MustCompile(example.result)
			want := result.FindString(s.oneHost(t, program, example.args...))
			require.NotEmpty(t, want)
			s.underEach(t, func(t *testing.T, l launcher) {
				turn := i + slices.IndexFunc(s.launchers(), func(other launcher) bool { return other.name == l.name })
				job := cluster.Job{Ranks: ranks, RoundRobin: turn%2 == 1}
				if turn%3 == 0 {
					job.Env = overOFI
				}
				assert.Equal(t, want, result.FindString(l.run(t, job, program, example.args...).ok(t)), "%+v", job)
			})
		})
	}
}
