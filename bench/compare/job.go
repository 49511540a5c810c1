package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gomca/gomca/internal/trial"
)

// patience is how long a job may take to start, to answer or to end.
const patience = 30 * time.Second

// sampler takes one contender's samples.
type sampler interface {
	take(ctx context.Context, c trial.Case) (trial.Sample, error)
	close() error
}

// job is mcabench or its twin, running. Between samples its ranks sleep in a read
// from their sockets, so any number of jobs can take turns on the same cores.
type job struct {
	dir     string
	ranks   []net.Conn
	replies []*bufio.Reader
	stop    context.CancelFunc
	ended   chan struct{}
	outcome error // valid once ended is closed

	box   time.Duration
	paces map[trial.Case]*trial.Pace
	seed  int
}

// launch returns a command that ends with ctx, or with this process.
func launch(ctx context.Context, argv, env []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), env...)
	// A launcher needs the chance to end its ranks.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	return cmd
}

func startJob(ctx context.Context, w *workshop, c contender, ranks int, bind string, box time.Duration) (*job, error) {
	dir, err := os.MkdirTemp("/dev/shm", "compare-")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	defer listener.Close()
	if err := os.WriteFile(filepath.Join(dir, "probe"), make([]byte, 4096), 0o600); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}

	args := []string{"--serve", dir}
	if c.role == multiple {
		args = append(args, "--thread-multiple")
	}
	j := &job{dir: dir, ended: make(chan struct{}), box: box, paces: make(map[trial.Case]*trial.Pace)}
	ctx, j.stop = context.WithCancel(ctx)
	argv, env := c.command(w, ranks, bind, "mcabench", args...)
	go func() {
		if out, err := launch(ctx, argv, env).CombinedOutput(); err != nil {
			j.outcome = fmt.Errorf("%s: %w\n%.2000s", strings.Join(argv, " "), err, out)
		}
		_ = listener.Close() // No more ranks will come.
		close(j.ended)
	}()
	defer time.AfterFunc(patience, j.stop).Stop()
	for range ranks {
		conn, err := listener.Accept()
		if err != nil {
			return nil, errors.Join(errors.New("the job did not start"), j.close())
		}
		j.ranks, j.replies = append(j.ranks, conn), append(j.replies, bufio.NewReader(conn))
	}
	return j, nil
}

func (j *job) take(_ context.Context, c trial.Case) (trial.Sample, error) {
	if j.paces[c] == nil {
		j.paces[c] = new(trial.Pace)
	}
	return j.paces[c].Take(j.box, func(n int) (trial.Sample, error) { return j.ask(c, n) })
}

func (j *job) ask(c trial.Case, iterations int) (s trial.Sample, err error) {
	defer time.AfterFunc(patience, j.stop).Stop()
	j.seed++
	for _, rank := range j.ranks {
		if _, err := fmt.Fprintln(rank, trial.Request{Case: c, Iterations: iterations, Seed: j.seed}); err != nil {
			return s, err
		}
	}
	for _, reply := range j.replies {
		line, err := reply.ReadString('\n')
		if err == nil {
			err = s.Merge(line)
		}
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

// distance returns the present round trip between the cores of a job of two.
func (j *job) distance() (float64, error) {
	s, err := j.ask(trial.Case{Op: "barrier"}, 2)
	return s.After, err
}

// close lets the ranks finish, and returns the job's failure, if any.
func (j *job) close() error {
	defer j.stop()
	defer time.AfterFunc(patience, j.stop).Stop()
	for _, rank := range j.ranks {
		_ = rank.Close() // Nothing is buffered.
	}
	<-j.ended
	return errors.Join(j.outcome, os.RemoveAll(j.dir))
}
