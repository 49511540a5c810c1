// Package launchers_test runs jobs on three hosts made of namespaces, under the
// real hydra, mpirun and Slurm, and compares them with jobs under mcarun.
package launchers_test

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/cluster"
	_ "github.com/gomca/gomca/mca/all"
	"github.com/gomca/gomca/mca/pmi/pmitest"
)

func TestMain(m *testing.M) { pmitest.Main(m) }

const (
	hosts = 3
	// ranks puts two ranks on each of two hosts, and leaves one alone.
	ranks    = 5
	watchdog = 3 * time.Minute
)

// site is a cluster with every launcher, and the programs to run on it.
type site struct {
	*cluster.Cluster
	slurm         *cluster.Slurm
	mcarun, probe string
}

// launcher is one way to start a job on the site.
type launcher struct {
	name, pmi string
	get       func(testing.TB) cluster.Launcher
}

func (s *site) launchers() []launcher {
	srun := func(mpi string) func(testing.TB) cluster.Launcher {
		return func(testing.TB) cluster.Launcher { return s.slurm.Srun(mpi) }
	}
	return []launcher{
		{"hydra", "pmi1", s.Hydra}, {"hydra5", "pmi1", s.Hydra5},
		{"mpirun4", "pmix", s.Mpirun4}, {"mpirun5", "pmix", s.Mpirun5},
		{"srun-pmi2", "pmi1", srun("pmi2")}, {"srun-pmix", "pmix", srun("pmix")},
	}
}

// underEach runs a test under all launchers at once, since they mostly sleep.
func (s *site) underEach(t *testing.T, test func(*testing.T, launcher)) {
	var wg sync.WaitGroup
	for _, l := range s.launchers() {
		wg.Go(func() { t.Run(l.name, func(t *testing.T) { test(t, l) }) })
	}
	wg.Wait()
}

// newHosts returns a site without Slurm.
func newHosts(t *testing.T) *site {
	s := &site{Cluster: cluster.New(t, hosts), mcarun: testenv.Build(t, "cmd/mcarun"), probe: testenv.Build(t, "test/launchers/probe")}
	s.AddDockerBridge(t)
	return s
}

func TestCluster(t *testing.T) {
	if testing.Short() {
		t.Skip("the launchers take most of a minute")
	}
	s := newHosts(t)
	s.slurm = s.StartSlurm(t)
	t.Run("wire-up", s.testWireUp)
	t.Run("routes and bits", s.testRoutes)
	t.Run("examples", s.testExamples)
	t.Run("many ranks", s.testManyRanks)
	t.Run("binding", s.testBinding)
	t.Run("sbatch", s.testBatchScript)
	t.Run("no wire-up", s.testNoWireUp)
	t.Run("site settings", s.testSiteSettings)
	t.Run("hosts differ", s.testHostsDiffer)
	t.Run("failure", s.testFailure)
	t.Run("abort awaits the kill", s.testAbortAwaitsKill)
	t.Run("early exit", s.testEarlyExit)
	t.Run("killed launcher", s.testKilledLauncher)
}

func (s *site) testWireUp(t *testing.T) {
	conform := func(t *testing.T, l launcher, options ...string) {
		start := l.get(t)
		pmitest.Run(t, l.pmi, ranks, func(ctx context.Context, program string) *exec.Cmd {
			return start.Command(ctx, cluster.Job{Ranks: ranks, Options: options}, program)
		})
	}
	s.underEach(t, func(t *testing.T, l launcher) { conform(t, l) })
	t.Run("hydra over a port", func(t *testing.T) { conform(t, s.launchers()[0], "-pmi-port") })
}

// result is how a job ended.
type result struct {
	status         int
	stdout, stderr string
}

func (r result) String() string { return r.stdout + r.stderr }

// run runs a job that may fail, but not hang.
func run(t *testing.T, command func(context.Context) *exec.Cmd) result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), watchdog)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := command(ctx)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(t, cmd.Start())
	_ = cmd.Wait() // the status tells all
	r := result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	require.NoError(t, ctx.Err(), "the job hung:\n%v", r)
	return r
}

func (l launcher) run(t *testing.T, job cluster.Job, program string, args ...string) result {
	t.Helper()
	start := l.get(t)
	return run(t, func(ctx context.Context) *exec.Cmd { return start.Command(ctx, job, program, args...) })
}

// oneHost runs a job under mcarun, and returns its output.
func (s *site) oneHost(t *testing.T, program string, args ...string) string {
	t.Helper()
	return run(t, func(ctx context.Context) *exec.Cmd {
		return s.Hosts[0].Command(ctx, s.mcarun, append([]string{"-n", strconv.Itoa(ranks), program}, args...)...)
	}).ok(t)
}

// ok requires success, and returns the standard output.
func (r result) ok(t *testing.T) string {
	t.Helper()
	require.Zero(t, r.status, "%v", r)
	return r.stdout
}
