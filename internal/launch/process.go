package launch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// process is a rank. It stays a zombie until the job ends, so that its number,
// which is also that of its group, cannot pass to a stranger whom we then signal.
type process struct {
	rank, pid, pidfd int

	exited  bool
	suspect bool // was on its way out before the job's failure became known
}

func (p *process) String() string { return fmt.Sprintf("rank %d (pid %d)", p.rank, p.pid) }

// signal signals the rank's group, and the rank itself if it has left the group.
func (p *process) signal(sig syscall.Signal) {
	_ = unix.Kill(-p.pid, sig) // fails only if nobody is left to signal
	if group, err := unix.Getpgid(p.pid); err == nil && group != p.pid {
		_ = unix.Kill(p.pid, sig)
	}
}

// status returns the exit code of a rank that has ended, or the signal that
// killed it.
func (p *process) status() (code int, sig syscall.Signal) {
	var info unix.Siginfo
	if err := unix.Waitid(unix.P_PID, p.pid, &info, unix.WEXITED|unix.WNOWAIT|unix.WNOHANG, nil); err != nil {
		return statusFailed, 0
	}
	// x/sys hides the union in siginfo_t, where SIGCHLD has pid, uid and status.
	const cldExited, statusOffset = 1, 24
	status := *(*int32)(unsafe.Add(unsafe.Pointer(&info), statusOffset))
	if info.Code == cldExited {
		return int(status), 0
	}
	return 0, syscall.Signal(status)
}

// dying reports whether the kernel has begun to take the process down. Its peers
// see its sockets close before its parent is told.
func (p *process) dying() bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(p.pid) + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	const flagsField, pfExiting = 6, 0x4
	if err != nil || len(fields) <= flagsField {
		return false
	}
	flags, _ := strconv.ParseUint(string(fields[flagsField]), 10, 64)
	return flags&pfExiting != 0
}

// reap kills what is left of the rank's group and gives up its number.
func (p *process) reap() {
	p.signal(unix.SIGKILL)
	for {
		if _, err := unix.Wait4(p.pid, nil, 0, nil); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	unix.Close(p.pidfd)
}

// exitQueue gives ranks in the order in which they ended, however late it is
// read. epoll keeps that order; wait(2) and a goroutine per rank would not.
type exitQueue struct{ epoll int }

func newExitQueue() (exitQueue, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return exitQueue{fd}, os.NewSyscallError("epoll_create1", err)
}

// add opens the pidfd after the fork, since emulators refuse CLONE_PIDFD.
func (q exitQueue) add(p *process) (err error) {
	if p.pidfd, err = unix.PidfdOpen(p.pid, 0); err != nil {
		return os.NewSyscallError("pidfd_open", err)
	}
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT, Fd: int32(p.rank)}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(q.epoll, unix.EPOLL_CTL_ADD, p.pidfd, &event))
}

// next returns a channel that gives the next n ranks to end.
func (q exitQueue) next(n int) <-chan int {
	ranks := make(chan int, n)
	go func() {
		events := make([]unix.EpollEvent, 64)
		for n > 0 {
			ready, _ := unix.EpollWait(q.epoll, events, -1) // fails only with EINTR
			for _, event := range events[:max(ready, 0)] {
				ranks <- int(event.Fd)
				n--
			}
		}
	}()
	return ranks
}

func (q exitQueue) close() { unix.Close(q.epoll) }
