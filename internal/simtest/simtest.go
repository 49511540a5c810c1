// Package simtest gives a test its own InfiniBand subnet, simulated by ibsim
// and managed by opensm, and runs the infiniband-diags tools on it.
package simtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

// Patience bounds each wait, and serves as a port's timeout: ibsim reports a
// dropped packet at once, so only a stalled machine ever uses it up.
const Patience = time.Minute

// Sim is a running simulator. It ends with the test.
type Sim struct {
	// Socket is its IBSIM_SOCKNAME.
	Socket string

	tb      testing.TB
	dir     string
	console io.Writer
}

// Start simulates a topology and waits until opensm, on its first node, has
// brought the subnet up. stopSM ends opensm early.
func Start(tb testing.TB, t *Topology) (sim *Sim, stopSM func()) {
	tb.Helper()
	sim = StartUnmanaged(tb, t.String())
	cmd := sim.Command("opensm", "-F", os.DevNull, "-d2", "-s", "0", "-f", filepath.Join(sim.dir, "opensm.log"))
	cmd.Env = append(cmd.Env, "OSM_CACHE_DIR="+sim.dir, "OSM_TMP_DIR="+sim.dir)
	stopSM = Background(tb, cmd)
	sim.await(filepath.Join(sim.dir, "opensm.log"), "SUBNET UP")
	return sim, stopSM
}

// StartUnmanaged simulates a topology file, with no subnet manager.
func StartUnmanaged(tb testing.TB, file string) *Sim {
	tb.Helper()
	s := &Sim{Socket: "gomca-" + rand.Text()[:12], tb: tb, dir: tb.TempDir()}
	require.NoError(tb, os.WriteFile(filepath.Join(s.dir, "net"), []byte(file), 0o600))
	log, err := os.Create(filepath.Join(s.dir, "ibsim.log"))
	require.NoError(tb, err)
	defer log.Close()

	nodes, switches := strings.Count(file, "sysimgguid=")+1, strings.Count(file, "switchguid=")+1
	ports := strings.Count(file, "\n[") + 2*nodes + 64*switches
	cmd := exec.Command(program(tb, "ibsim"), "-s", "-N", fmt.Sprint(nodes), "-S", fmt.Sprint(switches), "-P", fmt.Sprint(ports), "net")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, s.environ(), log, log
	s.console, err = cmd.StdinPipe()
	require.NoError(tb, err)
	Background(tb, cmd)
	s.await("/proc/net/unix", "@"+s.Socket+":out9")
	return s
}

// program also looks where Debian keeps the tools that only root has on PATH.
func program(tb testing.TB, name string) string {
	tb.Helper()
	if path, err := exec.LookPath(filepath.Join("/usr/sbin", name)); err == nil {
		return path
	}
	return testenv.Program(tb, name)
}

// Background starts a process, and kills it when stop is called, the test ends
// or the test's process dies.
func Background(tb testing.TB, cmd *exec.Cmd) (stop func()) {
	tb.Helper()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(tb, cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	tb.Cleanup(stop)
	return stop
}

func (s *Sim) environ() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "IBSIM_SOCKNAME=" + s.Socket}
}

func (s *Sim) await(path, text string) {
	s.tb.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(5 * time.Millisecond) {
		if b, _ := os.ReadFile(path); bytes.Contains(b, []byte(text)) {
			return
		}
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(s.dir, "ibsim.log"))
			s.tb.Fatalf("no %q in %s; ibsim's log ends:\n%s", text, path, log[max(0, len(log)-2000):])
		}
	}
}

// Console gives ibsim a command, such as `Unlink "leaf0"[2]`, and waits until
// it has been carried out.
func (s *Sim) Console(format string, args ...any) {
	s.tb.Helper()
	mark := "#" + rand.Text() // ibsim echoes a comment
	_, err := fmt.Fprintf(s.console, "%s\n%s\n", fmt.Sprintf(format, args...), mark)
	require.NoError(s.tb, err)
	s.await(filepath.Join(s.dir, "ibsim.log"), mark)
}

// Command prepares a program to run under ibsim's preload, which stands in for
// the kernel. Append SIM_HOST to its Env to choose its node.
func (s *Sim) Command(name string, args ...string) *exec.Cmd {
	s.tb.Helper()
	if !filepath.IsAbs(name) {
		name = program(s.tb, name)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*Patience)
	s.tb.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program(s.tb, "ibsim-run"), append([]string{name}, args...)...)
	cmd.Dir, cmd.Env = s.dir, s.environ()
	return cmd
}

// Run runs a diags tool that must succeed, and returns its output.
func (s *Sim) Run(name string, args ...string) string {
	s.tb.Helper()
	out, err := s.Command(name, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		s.tb.Fatalf("%s %v: %v\n%s%s", name, args, err, out, exit.Stderr)
	}
	require.NoError(s.tb, err)
	return string(out)
}
