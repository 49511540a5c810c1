package mpi_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/cluster"
	"github.com/gomca/gomca/internal/testenv/puppet"
)

// placement is a letter for each rank's host, and settings.
type placement struct {
	hosts    string
	settings []string
}

func (p placement) start(t *testing.T, programs puppet.Programs) *puppet.Job {
	hosts := make([]*cluster.Host, len(p.hosts))
	if n := int(slices.Max([]byte(p.hosts))-'a') + 1; n > 1 {
		all := cluster.New(t, n).Hosts
		for rank, letter := range p.hosts {
			hosts[rank] = all[letter-'a']
		}
	}
	return programs.Start(t, hosts, p.settings...)
}

// mates returns, for each rank, those on its host.
func (p placement) mates() (all []string) {
	for _, mine := range p.hosts {
		var ranks []int
		for rank, theirs := range p.hosts {
			if theirs == mine {
				ranks = append(ranks, rank)
			}
		}
		all = append(all, fmt.Sprint(ranks))
	}
	return all
}

func TestCollectivesAmongProcesses(t *testing.T) {
	programs := puppet.Build(t)
	direct := []string{"coll_sm_long_copy", "direct"}
	for name, p := range map[string]placement{
		"a pair":                 {hosts: "aa"},
		"a pair, directly":       {"aa", direct},
		"one host":               {hosts: "aaaaa"},
		"one host, directly":     {"aaaaa", direct},
		"as with a core each":    {"aaaa", []string{"btl_base_yield_when_idle", "false", "btl_base_spin_time", "20us"}},
		"in blocks":              {hosts: "aaaabbb"},
		"in uneven blocks":       {hosts: "aaabb"},
		"round-robin":            {hosts: "ababa"},
		"round-robin over three": {hosts: "abcabcab"},
		"a host each":            {hosts: "abc"},
		"ofi":                    {"aabba", []string{"btl_ofi_provider_include", "tcp;ofi_rxm"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "ofi" {
				testenv.Program(t, "fi_info") // It comes with the library.
			}
			job, n := p.start(t, programs), len(p.hosts)
			assert.Equal(t, p.mates(), job.All("host"))
			job.All(fmt.Sprint("collectives ", len(name), max(24/n, 4)))

			want := slices.Repeat([]string{fmt.Sprint(treeSum(n))}, n)
			for _, length := range cancellingLengths {
				assert.Equal(t, want, job.All(fmt.Sprint("cancellation ", length)), "%d elements", length)
			}

			for _, r := range job.Ranks {
				r.Begin(fmt.Sprint("allreduces ", []int{1, 100_000}[len(name)%2]))
			}
			time.Sleep(10 * time.Millisecond)
			job.Ranks[1].Signal(syscall.SIGKILL)
			for _, r := range slices.Delete(job.Ranks, 1, 2) {
				r.Lose(1)
				r.Begin("barrier")
				r.Lose(1)
			}
		})
	}
}

// Ranks that spun in their waits would take a time slice for each barrier, and so
// several minutes in all.
func TestManyRanksOnFewCoresNeedNoSetting(t *testing.T) {
	testenv.Jobs(t)
	const ranks = 8
	job := []string{testenv.Build(t, "cmd/mcarun"), "-n", fmt.Sprint(ranks), testenv.Build(t, "mpi/testdata/barriers")}
	run := func(t *testing.T, want string, wrapper ...string) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, testenv.Program(t, wrapper[0]), slices.Concat(wrapper[1:], job)...)
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Regexp(t, fmt.Sprintf("^(%s\n){%d}$", want, ranks), string(out))
	}
	cores := allowedCores(t)
	two := strings.Join(cores[:min(2, len(cores))], ",")
	t.Run("two cores", func(t *testing.T) { run(t, `[12] \d+`, "taskset", "-c", two) })
	t.Run("one core", func(t *testing.T) { run(t, `1 \d+`, "taskset", "-c", cores[0]) })
	t.Run("one thread", func(t *testing.T) { run(t, `[12] 1`, "taskset", "-c", two, "env", "GOMAXPROCS=1") })
	t.Run("a quota", func(t *testing.T) { run(t, `\d+ \d+`, "sh", "-c", `echo $$ >"$0" && exec "$@"`, halfACore(t)) })
}

func allowedCores(t *testing.T) (cores []string) {
	var set unix.CPUSet
	require.NoError(t, unix.SchedGetaffinity(0, &set))
	for core := 0; len(cores) < set.Count(); core++ {
		if set.IsSet(core) {
			cores = append(cores, fmt.Sprint(core))
		}
	}
	return cores
}

// halfACore makes a cgroup with that quota below the test's own, and returns the file
// through which a process joins it.
func halfACore(t *testing.T) string {
	testenv.Root(t)
	own, err := os.ReadFile("/proc/self/cgroup")
	require.NoError(t, err)
	for _, version := range []struct{ line, mount, file string }{
		{`(?m)^\d+:cpu(?:,cpuacct)?:(.*)$`, "/sys/fs/cgroup/cpu", "cpu.cfs_quota_us"},
		{`(?m)^0::(.*)$`, "/sys/fs/cgroup", "cpu.max"},
	} {
		path := regexp.MustCompile(version.line).FindSubmatch(own)
		if path == nil {
			continue
		}
		dir := filepath.Join(version.mount, string(path[1]), fmt.Sprint("gomca-test-", os.Getpid()))
		if err = os.Mkdir(dir, 0o700); err == nil {
			t.Cleanup(func() {
				assert.Eventually(t, func() bool { return os.Remove(dir) == nil }, time.Minute, time.Millisecond)
			})
			if err = os.WriteFile(filepath.Join(dir, version.file), []byte("50000"), 0o600); err == nil {
				return filepath.Join(dir, "cgroup.procs")
			}
		}
		break
	}
	testenv.Missing(t, "a cgroup that can take a CPU quota (%v)", err)
	return ""
}
