package cluster

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gomca/gomca/internal/testenv"
)

// Job says how a launcher is to start a program.
type Job struct {
	// Ranks is the number of ranks. Each host gets an equal run of them, rounded
	// up, until they are used up.
	Ranks int
	// RoundRobin deals the ranks to the hosts one at a time instead.
	RoundRobin bool
	// Env holds variables for the ranks, which the launcher passes on.
	Env []string
	// Options are added to the launcher's own.
	Options []string
}

// Launcher starts jobs on all the hosts of a cluster, from the first.
type Launcher struct {
	cluster *Cluster
	env     []string
	argv    func(Job) []string
}

// Command returns the command that runs a program as a job.
func (l Launcher) Command(ctx context.Context, job Job, program string, args ...string) *exec.Cmd {
	argv := slices.Concat(l.argv(job), job.Options, []string{"-n", strconv.Itoa(job.Ranks), program}, args)
	cmd := l.cluster.Hosts[0].Command(ctx, argv[0], argv[1:]...)
	cmd.Env = slices.Concat(cmd.Env, l.env, job.Env)
	return cmd
}

func (c *Cluster) perHost(job Job) int { return (job.Ranks + len(c.Hosts) - 1) / len(c.Hosts) }

// hostList returns "h1:2,h2:2" for two slots.
func (c *Cluster) hostList(slots int) string {
	list := make([]string, len(c.Hosts))
	for i, h := range c.Hosts {
		list[i] = fmt.Sprintf("%s:%d", h.Name, slots)
	}
	return strings.Join(list, ",")
}

// Hydra returns the system's mpiexec.hydra, which is the quickest to start.
func (c *Cluster) Hydra(tb testing.TB) Launcher {
	tb.Helper()
	return c.hydra(testenv.Program(tb, "mpiexec.hydra"))
}

// Hydra5 returns the mpiexec.hydra of MPICH 5.
func (c *Cluster) Hydra5(tb testing.TB) Launcher {
	tb.Helper()
	return c.hydra(testenv.Conda(tb, "mpich", "bin/mpiexec.hydra"))
}

func (c *Cluster) hydra(program string) Launcher {
	return Launcher{cluster: c, argv: func(job Job) []string {
		slots := c.perHost(job)
		if job.RoundRobin {
			slots = 1
		}
		return []string{program, "-launcher", "ssh", "-launcher-exec", c.SSH, "-hosts", c.hostList(slots)}
	}}
}

// Mpirun4 returns the mpirun of the system's Open MPI 4.
func (c *Cluster) Mpirun4(tb testing.TB) Launcher {
	tb.Helper()
	return c.mpirun(testenv.Program(tb, "mpirun.openmpi"), "plm_rsh_agent")
}

// Mpirun5 returns the mpirun of Open MPI 5.
func (c *Cluster) Mpirun5(tb testing.TB) Launcher {
	tb.Helper()
	return c.mpirun(testenv.Conda(tb, "openmpi", "bin/mpirun"), "plm_ssh_agent")
}

func (c *Cluster) mpirun(program, agentParameter string) Launcher {
	return Launcher{cluster: c, argv: func(job Job) []string {
		argv := []string{program, "--allow-run-as-root", "--mca", agentParameter, c.SSH, "-H", c.hostList(c.perHost(job))}
		if job.RoundRobin {
			argv = append(argv, "--map-by", "node")
		}
		for _, variable := range job.Env {
			argv = append(argv, "-x", variable)
		}
		// All hosts have the same cores, so the usual binding would crowd the first.
		return append(argv, "--bind-to", "none")
	}}
}
