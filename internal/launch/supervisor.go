package launch

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// weight says how likely a failure is to be the cause of others that happen at
// the same moment, and not their effect. It is zero for those, such as a
// timeout, that no rank's death can have caused.
type weight int

const (
	// An abort is how a rank answers a dead peer. The rank stays alive until we
	// have heard it, so a rank that was dying by then did not die of the abort.
	aborted weight = iota + 1
	exited
	killed
)

// fault is a reason to end the job other than the exit of a rank.
type fault struct {
	rank    int // the rank at fault, whose name goes before the text, or -1
	failure *Failure
}

// supervisor is the state of a running job. One goroutine owns it.
type supervisor struct {
	job     *Job
	server  *server
	output  *output
	exits   exitQueue
	faults  <-chan fault
	signals <-chan os.Signal

	ranks []*process
	cause *Failure
	kill  <-chan time.Time // not nil once the ranks have been told to end
}

// watch returns when every rank has ended.
func (s *supervisor) watch() {
	var timeout <-chan time.Time
	if s.job.Timeout > 0 {
		timeout = time.After(s.job.Timeout)
	}
	exits := s.exits.next(len(s.ranks))
	for running := len(s.ranks); running > 0; {
		select {
		case rank := <-exits:
			running--
			s.onExit(s.ranks[rank])
		case f := <-s.faults:
			s.onFault(f)
		case sig := <-s.signals:
			s.onSignal(sig.(syscall.Signal))
		case <-timeout:
			s.end(failf(statusTimeout, "the job did not end within %v", s.job.Timeout), unix.SIGQUIT)
		case <-s.kill:
			s.signalAll(unix.SIGKILL)
		}
	}
}

func (s *supervisor) onExit(p *process) {
	p.exited = true
	f := s.exitFailure(p)
	if f != nil && p.suspect && f.weight > s.cause.weight {
		s.cause = f
	}
	switch {
	case f == nil:
		s.server.leave(p.rank)
	case s.job.KeepGoing:
		s.blame(f)
		s.server.leave(p.rank)
	default:
		s.end(f, unix.SIGTERM)
	}
}

// exitFailure returns nil if a rank ended well.
func (s *supervisor) exitFailure(p *process) *Failure {
	var f *Failure
	switch code, sig := p.status(); {
	case sig != 0:
		f = failf(signalStatus(sig), "%v was killed by %s", p, signalName(sig))
		f.weight = killed
		return f
	case code != 0:
		f = failf(code, "%v exited with status %d", p, code)
	case s.server.joined(p.rank):
		f = failf(statusFailed, "%v exited with status 0 without finalizing: it must call Close", p)
	default:
		return nil
	}
	f.weight = exited
	return f
}

func (s *supervisor) onFault(f fault) {
	if f.rank < 0 {
		s.end(f.failure, unix.SIGTERM)
		return
	}
	p := s.ranks[f.rank]
	f.failure.Text = p.String() + " " + f.failure.Text
	s.end(f.failure, unix.SIGTERM)
	p.suspect = false
	s.server.hangUp(p.rank) // which lets a rank that aborted exit
}

func (s *supervisor) onSignal(sig syscall.Signal) {
	switch sig {
	case unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT:
		if s.kill != nil && sig == unix.SIGINT && s.cause.Status == signalStatus(sig) {
			s.signalAll(unix.SIGKILL) // a second Ctrl-C
		}
		s.end(interrupted(sig), sig)
	case unix.SIGTSTP:
		s.signalAll(sig)
		_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
	case unix.SIGWINCH:
		s.output.resize()
		s.signalAll(sig)
	case unix.SIGPIPE: // the write that raised it reports a fault
	default:
		s.signalAll(sig)
	}
}

func interrupted(sig syscall.Signal) *Failure {
	return failf(signalStatus(sig), "the job was ended by %s", signalName(sig))
}

// blame records the job's first failure. Ranks that are dying at this moment
// may yet prove to have been first.
func (s *supervisor) blame(f *Failure) {
	if s.cause != nil {
		return
	}
	s.cause = f
	if f.weight == aborted || f.weight == exited {
		for _, p := range s.ranks {
			p.suspect = !p.exited && p.dying()
		}
	}
}

// end tells the ranks to end, unless they have been told.
func (s *supervisor) end(f *Failure, sig syscall.Signal) {
	s.blame(f)
	if s.kill == nil {
		s.kill = time.After(s.job.KillAfter)
		s.signalAll(sig)
		s.signalAll(unix.SIGCONT) // a stopped rank would not act on it
	}
}

func (s *supervisor) signalAll(sig syscall.Signal) {
	for _, p := range s.ranks {
		p.signal(sig)
	}
}

// finish forwards the last output and removes what the ranks left running.
func (s *supervisor) finish() {
	defer func() {
		for _, p := range s.ranks {
			p.reap()
		}
	}()
	drained := s.output.drain()
	var giveUp <-chan time.Time
	for {
		select {
		case <-drained:
			if len(s.faults) > 0 {
				s.onFault(<-s.faults)
			}
			if s.cause != nil {
				s.output.endLine()
			}
			return
		case sig := <-s.signals:
			// Whoever reads our output may never take the rest.
			if sig == unix.SIGINT || sig == unix.SIGTERM || sig == unix.SIGHUP {
				s.blame(interrupted(sig.(syscall.Signal)))
				giveUp = time.After(linger)
			}
		case <-giveUp:
			return
		}
	}
}
