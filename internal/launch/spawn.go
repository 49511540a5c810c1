package launch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// start starts every rank, or ends the job if one cannot start.
func (s *supervisor) start() {
	in, err := openInput(s.job.Stdin)
	if err != nil {
		s.end(failf(statusFailed, "standard input: %v", err), unix.SIGKILL)
		return
	}
	defer in.started()

	env := slices.DeleteFunc(slices.Clone(s.job.Env), isWireUp)
	extra := inheritedFiles()
	env = append(env, "PMI_SIZE="+strconv.Itoa(s.job.Ranks), "PMI_FD="+strconv.Itoa(3+len(extra)))
	for rank := range s.job.Ranks {
		if err := s.spawn(rank, env, in.of(rank), extra); err != nil {
			s.end(startFailure(rank, err), unix.SIGKILL)
			return
		}
	}
}

// isWireUp reports whether a variable belongs to a launcher that started mcarun
// itself, and would lead a rank to that launcher.
func isWireUp(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{
		"PMI_FD", "PMI_RANK", "PMI_SIZE", "PMI_PORT", "PMI_ID", "PMIX_NAMESPACE", "PMIX_RANK",
	}, name)
}

// inheritedFiles lists the descriptors from 3 up that the user opened for the
// job, as in "3>log". The PMI socket takes the number after them.
func inheritedFiles() []uintptr {
	var files []uintptr
	for fd := uintptr(3); ; fd++ {
		if flags, err := unix.FcntlInt(fd, unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
			return files
		}
		files = append(files, fd)
	}
}

// spawn starts one rank, in a process group of its own: a signal then reaches
// the children of a wrapper script, and the terminal's signals arrive only once.
func (s *supervisor) spawn(rank int, env []string, stdin uintptr, extra []uintptr) error {
	socket, err := s.server.connect(rank)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	stdout, stderr, err := s.output.connect(rank)
	if err != nil {
		return err
	}
	defer unix.Close(stdout)
	if stderr != stdout {
		defer unix.Close(stderr)
	}
	if s.job.CPUs != nil {
		if err := s.job.CPUs[rank].bindThread(); err != nil {
			return err
		}
	}

	// os.StartProcess would first fork a probe.
	p := &process{rank: rank}
	p.pid, err = syscall.ForkExec(s.job.Path, s.job.Args, &syscall.ProcAttr{
		Env:   append(env, "PMI_RANK="+strconv.Itoa(rank)),
		Files: slices.Concat([]uintptr{stdin, uintptr(stdout), uintptr(stderr)}, extra, []uintptr{uintptr(socket)}),
		Sys:   &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL},
	})
	if err != nil {
		return &os.PathError{Op: "exec", Path: s.job.Path, Err: err}
	}
	if err := s.exits.add(p); err != nil {
		p.reap()
		return fmt.Errorf("watch the process (this needs Linux 5.3): %w", err)
	}
	s.ranks = append(s.ranks, p)
	return nil
}

func startFailure(rank int, err error) *Failure {
	advice := ""
	switch {
	case errors.Is(err, unix.EMFILE):
		advice = "; each rank takes 4 descriptors, so raise ulimit -Hn"
	case errors.Is(err, unix.EAGAIN):
		advice = "; raise ulimit -u"
	case errors.Is(err, unix.ENOEXEC):
		advice = "; it is built for another machine, or is a script with no #! line"
	case errors.Is(err, unix.ENOENT):
		advice = "; its interpreter is missing, or its #! line ends in a carriage return"
	}
	return failf(statusCannotRun, "cannot start rank %d: %v%s", rank, err, advice)
}
