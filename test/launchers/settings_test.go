package launchers_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/cluster"
)

func (s *site) testNoWireUp(t *testing.T) {
	srun := func(mpi string, job cluster.Job, program string) result {
		return run(t, func(ctx context.Context) *exec.Cmd { return s.slurm.Srun(mpi).Command(ctx, job, program, "routes") })
	}
	r := srun("none", cluster.Job{Ranks: ranks}, s.probe)
	assert.NotZero(t, r.status)
	assert.Empty(t, r.stdout)
	assert.Contains(t, r.stderr, "add --mpi=pmi2 or --mpi=pmix")
	assert.Contains(t, srun("none", cluster.Job{Ranks: 1}, s.probe).ok(t), ": self;")
	alone := srun("none", cluster.Job{Ranks: ranks, Env: []string{"GOMCA_MCA_pmi_singleton_force=true"}}, s.probe)
	assert.Equal(t, ranks, strings.Count(alone.ok(t), ": self;"))

	static := testenv.Build(t, "test/launchers/probe", "-tags=mcalite")
	r = srun("pmix", cluster.Job{Ranks: ranks}, static)
	assert.NotZero(t, r.status)
	assert.Empty(t, r.stdout)
	assert.Contains(t, r.stderr, "mcalite")
	assert.Contains(t, srun("pmi2", cluster.Job{Ranks: ranks}, static).ok(t), "self sm tcp tcp tcp")
}

// Open MPI's mpirun reads the same file, and passes some of it on.
func (s *site) testSiteSettings(t *testing.T) {
	defer os.Remove(s.WriteFile(t, ".openmpi/mca-params.conf", `
btl = self,vader,openib
pml = ucx
btl_openib_allow_ib = true
coll_hcoll_enable = 0
`))
	s.underEach(t, func(t *testing.T, l launcher) {
		r := l.run(t, cluster.Job{Ranks: ranks, Env: []string{"OMPI_MCA_osc=ucx", "OMPI_MCA_coll=^hcoll"}}, s.probe, "routes")
		assert.Contains(t, r.ok(t), "rank 0 on h1: self sm tcp tcp tcp")
		assert.Equal(t, 1, strings.Count(r.stderr, "gomca:"), r.stderr)
		assert.Contains(t, r.stderr, "skipping openib")
	})
}

func (s *site) testHostsDiffer(t *testing.T) {
	perHost := s.WriteFile(t, "per-host", "#!/bin/sh\nexport GOMCA_SYSCONFDIR=$PWD/etc-$(hostname)\nexec \"$@\"\n")
	for name, tc := range map[string]struct{ file, want string }{
		"in a setting":     {"mpi_report = true\n", `mpi_report is "false" for rank 0 on h1, but "true" for rank 4 on h3`},
		"in a bad value":   {"mpi_report = perhaps\n", "rank 4 on h3 failed to start"},
		"in a broken file": {"what is this\n", "rank 4 on h3 failed to start"},
	} {
		t.Run(name, func(t *testing.T) {
			s.WriteFile(t, "etc-h3/mca-params.conf", tc.file)
			s.underEach(t, func(t *testing.T, l launcher) {
				r := l.run(t, cluster.Job{Ranks: ranks}, perHost, s.probe, "routes")
				assert.NotZero(t, r.status)
				assert.Contains(t, r.stderr, tc.want)
			})
		})
	}
}

// testBatchScript submits the script of the manual, with the probe as its solver.
func (s *site) testBatchScript(t *testing.T) {
	manual, err := os.ReadFile("../../docs/clusters.md")
	require.NoError(t, err)
	script := regexp.MustCompile("(?s)```sh\n(#!/bin/sh\n#SBATCH.*?)```").FindSubmatch(manual)
	require.NotNil(t, script)
	s.WriteFile(t, "solver", "#!/bin/sh\nexec '"+s.probe+"' routes\n")
	file := s.WriteFile(t, "solver.sbatch", string(script[1]))

	id := run(t, func(ctx context.Context) *exec.Cmd {
		return s.slurm.Command(ctx, "sbatch", "--wait", "--parsable", file)
	}).ok(t)
	out, err := os.ReadFile(filepath.Join(s.Dir, "slurm-"+strings.TrimSpace(id)+".out"))
	require.NoError(t, err)
	assert.Len(t, sortedLines(string(out)), 6, "%s", out)
	assert.Contains(t, string(out), "rank 3 on h2: tcp tcp sm self tcp tcp;")
}

// A rank that mpirun binds to one CPU says so in the report.
func (s *site) testBinding(t *testing.T) {
	mpirun := testenv.Conda(t, "openmpi", "bin/mpirun")
	r := run(t, func(ctx context.Context) *exec.Cmd {
		return s.Hosts[0].Command(ctx, mpirun, "--allow-run-as-root", "--bind-to", "hwthread", "--mca", "mpi_report", "true", "-n", "1", s.probe, "cpus")
	})
	assert.Equal(t, "1 2\n", r.ok(t), "progress needs a second thread")
	assert.Regexp(t, `CPUs +GOMAXPROCS +waited\n +0 +h1 +1 +2 `, r.stderr)
}
