package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

// Slurm is a running Slurm, with its controller on the first host.
type Slurm struct {
	cluster *Cluster
	env     []string
}

// slurmConf claims more CPUs than there are, so that jobs run side by side. The
// pmix plugin needs a TmpFS that each host has to itself.
const slurmConf = `ClusterName=test
SlurmctldHost=h1
SlurmUser=root
AuthInfo=socket=%[1]s/munge.socket
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool-%%n
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd-%%n.pid
TmpFS=/dev/shm
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
MessageTimeout=60
NodeName=h[1-%[2]d] CPUs=128
PartitionName=all Nodes=ALL Default=YES
`

// StartSlurm starts munged, slurmctld and a slurmd for each host, and waits until
// jobs can run. They end with the test. A cluster can have one.
func (c *Cluster) StartSlurm(tb testing.TB) *Slurm {
	tb.Helper()
	for _, program := range []string{"munged", "slurmctld", "slurmd", "srun"} {
		testenv.Program(tb, program)
	}
	dir := filepath.Join(c.Dir, "slurm")
	s := &Slurm{cluster: c, env: []string{"SLURM_CONF=" + c.WriteFile(tb, "slurm/slurm.conf", fmt.Sprintf(slurmConf, dir, len(c.Hosts)))}}
	c.WriteFile(tb, "slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n") // a host's /sys has no cgroups to detect
	first := c.Hosts[0]

	first.Run(tb, "mungekey --create --keyfile slurm/munge.key")
	// The key's directory lies under one that all may write, which needs --force.
	s.daemon(tb, first, "munged", "--foreground", "--force", "--socket", dir+"/munge.socket",
		"--key-file", dir+"/munge.key", "--pid-file", dir+"/munge.pid", "--seed-file", dir+"/munge.seed")
	first.Run(tb, "until munge --no-input --socket slurm/munge.socket; do sleep 0.02; done")
	s.daemon(tb, first, "slurmctld", "-D")
	first.Run(tb, "until ss -Hltn sport = 6817 | grep -q .; do sleep 0.02; done")
	for _, h := range c.Hosts {
		s.daemon(tb, h, "slurmd", "-D")
	}
	require.Eventually(tb, func() bool {
		out, _ := s.Command(tb.Context(), "sinfo", "--noheader", "--format=%D %t").Output()
		return strings.TrimSpace(string(out)) == strconv.Itoa(len(c.Hosts))+" idle"
	}, 2*time.Minute, 50*time.Millisecond, "Slurm's nodes did not come up")
	return s
}

// daemon runs a program until the test ends, and shows its log if that failed.
func (s *Slurm) daemon(tb testing.TB, h *Host, program string, args ...string) {
	tb.Helper()
	log, err := os.Create(filepath.Join(h.cluster.Dir, "slurm", program+"-"+h.Name+".log"))
	require.NoError(tb, err)
	defer log.Close()
	cmd := h.Command(tb.Context(), program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, s.env...), log, log
	cmd.Cancel = func() error { return cmd.Process.Kill() }
	require.NoError(tb, cmd.Start())
	tb.Cleanup(func() {
		_ = cmd.Wait() // it has been killed
		if text, _ := os.ReadFile(log.Name()); tb.Failed() {
			tb.Logf("end of the log of %s on %s:\n%s", program, h.Name, text[max(0, len(text)-500):])
		}
	})
}

// Command returns a command of Slurm's, such as sbatch, on the first host.
func (s *Slurm) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := s.cluster.Hosts[0].Command(ctx, program, args...)
	cmd.Env = append(cmd.Env, s.env...)
	return cmd
}

// Srun returns srun with a value for --mpi: "pmi2", "pmix" or "none".
func (s *Slurm) Srun(mpi string) Launcher {
	c := s.cluster
	return Launcher{cluster: c, env: s.env, argv: func(job Job) []string {
		hosts := make([]string, job.Ranks)
		for rank := range hosts {
			i := rank / c.perHost(job)
			if job.RoundRobin {
				i = rank % len(c.Hosts)
			}
			hosts[rank] = c.Hosts[i].Name
		}
		return []string{"srun", "--mpi=" + mpi, "--distribution=arbitrary", "--nodelist", strings.Join(hosts, ",")}
	}}
}
