// Package launch starts the ranks of a job on this host, serves them PMI-1,
// forwards their output, and ends them all when one fails.
package launch

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Exit statuses of failures that bring none of their own. They are those of
// timeout(1) and the shell.
const (
	statusFailed     = 1
	statusTimeout    = 124
	statusCannotRun  = 126
	statusNotFound   = 127
	statusSignalBase = 128
)

// Job describes the ranks to run.
type Job struct {
	Path  string   // the executable
	Args  []string // its arguments, starting with its name
	Env   []string // its environment, less the wire-up variables
	Ranks int

	// CPUs, unless nil, holds the CPUs to which each rank is bound.
	CPUs []CPUSet

	// Stdin goes to rank 0. Stdout and Stderr get the ranks' output in whole
	// lines, each after its rank if TagOutput is set.
	Stdin, Stdout, Stderr *os.File
	TagOutput             bool

	// Timeout, unless zero, is when the ranks are sent SIGQUIT.
	Timeout time.Duration
	// KillAfter is how long ranks that were told to end have before SIGKILL.
	KillAfter time.Duration
	// KeepGoing lets the other ranks run on when one dies without an abort.
	KeepGoing bool
}

// Failure is the first cause of a job's end, with the status to exit with.
type Failure struct {
	Status int
	Text   string
	weight weight
}

func (f *Failure) Error() string { return f.Text }

func failf(status int, format string, args ...any) *Failure {
	return &Failure{Status: status, Text: fmt.Sprintf(format, args...)}
}

// CatchSignals takes over, for good, the signals that a job acts on.
func CatchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2,
		unix.SIGTSTP, unix.SIGCONT, unix.SIGPIPE, unix.SIGWINCH)
	if !signal.Ignored(unix.SIGHUP) { // as under nohup
		signal.Notify(signals, unix.SIGHUP)
	}
	return signals
}

// Run runs the job to its end, and passes on the signals from [CatchSignals]. It
// returns nil if every rank succeeded, and else a *Failure. No rank outlives Run,
// or this process.
func (j *Job) Run(signals <-chan os.Signal) error {
	// The kernel kills the ranks when the thread that forked them ends, and they
	// inherit that thread's CPUs. So the job has a thread to itself, which ends
	// with it.
	done := make(chan *Failure)
	go func() {
		runtime.LockOSThread()
		done <- j.run(signals)
	}()
	if f := <-done; f != nil {
		return f
	}
	return nil
}

func (j *Job) run(signals <-chan os.Signal) *Failure {
	exits, err := newExitQueue()
	if err != nil {
		return failf(statusFailed, "%v", err)
	}
	defer exits.close()

	// Each rank's connection and two streams report one fault at most, and the
	// server one more, so no sender ever blocks.
	faults := make(chan fault, 3*j.Ranks+1)
	s := &supervisor{
		job:     j,
		server:  newServer(j.Ranks, faults),
		output:  newOutput(j, faults),
		exits:   exits,
		faults:  faults,
		signals: signals,
	}
	defer s.server.close()
	s.start()
	s.watch()
	s.finish()
	return s.cause
}

func signalStatus(sig syscall.Signal) int { return statusSignalBase + int(sig) }

func signalName(sig syscall.Signal) string {
	if name := unix.SignalName(sig); name != "" {
		return name
	}
	return sig.String()
}
