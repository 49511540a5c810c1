package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	// maxLine is the longest line that is sure to be kept whole. A longer one
	// goes out in pieces, and is broken only if another rank writes meanwhile.
	maxLine = 1 << 20
	// linger is how long the children of ranks that have ended may go on writing.
	linger = time.Second
)

// output carries what the ranks write to the job's stdout and stderr.
type output struct {
	tag            bool
	stdout, stderr *sink // the same if both lead to one place
	faults         chan<- fault
	streams        []*stream
	forwarding     sync.WaitGroup
}

func newOutput(j *Job, faults chan<- fault) *output {
	o := &output{tag: j.TagOutput, stdout: &sink{file: j.Stdout}, stderr: &sink{file: j.Stderr}, faults: faults}
	a, errA := j.Stdout.Stat()
	b, errB := j.Stderr.Stat()
	if errA == nil && errB == nil && os.SameFile(a, b) {
		o.stderr = o.stdout
	}
	return o
}

// connect returns the descriptors that a rank writes to. They are one and the
// same if they lead to one place, which keeps the order of the rank's lines.
func (o *output) connect(rank int) (stdout, stderr int, err error) {
	if stdout, err = o.open(rank, o.stdout); err != nil || o.stderr == o.stdout {
		return stdout, stdout, err
	}
	if stderr, err = o.open(rank, o.stderr); err != nil {
		unix.Close(stdout)
	}
	return stdout, stderr, err
}

func (o *output) open(rank int, to *sink) (int, error) {
	s := &stream{to: to, live: rank == 0 && term.IsTerminal(int(to.file.Fd()))}
	if o.tag {
		s.tag = fmt.Appendf(nil, "[%d] ", rank)
	}
	open := openPipe
	if s.live {
		open = openTerminal
	}
	ours, theirs, err := open()
	if err != nil {
		return 0, err
	}
	s.from = pollable(ours, "output of a rank")
	s.resize()
	o.streams = append(o.streams, s)
	o.forwarding.Go(func() {
		if err := s.forward(); errors.Is(err, unix.EPIPE) {
			o.faults <- fault{-1, failf(signalStatus(unix.SIGPIPE), "the reader of the job's output has gone")}
		} else if err != nil {
			o.faults <- fault{-1, failf(statusFailed, "the job's output is lost: %v", err)}
		}
		// Closing now would kill the rank by SIGPIPE, and it would get the blame.
		_, _ = io.Copy(io.Discard, s.from)
	})
	return theirs, nil
}

func openPipe() (r, w int, err error) {
	var fds [2]int
	err = unix.Pipe2(fds[:], unix.O_CLOEXEC)
	return fds[0], fds[1], os.NewSyscallError("pipe", err)
}

func (o *output) resize() {
	for _, s := range o.streams {
		s.resize()
	}
}

// drain returns a channel that is closed once all that the ranks wrote is out.
func (o *output) drain() <-chan struct{} {
	deadline := time.Now().Add(linger)
	for _, s := range o.streams {
		_ = s.from.SetReadDeadline(deadline) // pipes and terminals have deadlines
	}
	done := make(chan struct{})
	go func() {
		o.forwarding.Wait()
		for _, s := range o.streams {
			s.from.Close()
		}
		close(done)
	}()
	return done
}

// endLine ends an unfinished line on stderr, so that a message can follow.
func (o *output) endLine() {
	if o.stderr.owner != nil {
		_, _ = o.stderr.file.WriteString("\n")
	}
}

// stream is one pipe or terminal that a rank writes to.
type stream struct {
	from *os.File
	to   *sink
	tag  []byte
	live bool // from is a terminal, and unfinished lines are shown at once
}

// forward copies the stream to its sink, and returns the sink's error.
func (s *stream) forward() error {
	var from io.Reader = s.from
	buf := make([]byte, 0, 1024)
	for {
		n, err := from.Read(buf[len(buf):cap(buf)])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			// Take what is there, which a slow sink may have held up, and no more.
			from = io.LimitReader(s.from, s.unread())
			_ = s.from.SetReadDeadline(time.Time{})
			defer s.from.Close()
			continue
		}
		held, end := len(buf), 0
		buf = buf[:held+n]
		full := len(buf) == cap(buf)
		if i := bytes.LastIndexByte(buf[held:], '\n'); i >= 0 {
			end = held + i + 1
		}
		if err != nil || s.live || end == 0 && len(buf) >= maxLine {
			end = len(buf)
		}
		if werr := s.to.write(s, buf[:end]); werr != nil || err != nil {
			return werr
		}
		buf = buf[:copy(buf, buf[end:])]
		if full && cap(buf) < maxLine {
			buf = slices.Grow(buf, 2*cap(buf)-len(buf))
		}
	}
}

// unread returns the number of bytes that wait in the stream.
func (s *stream) unread() int64 {
	var n uint32
	s.control(func(fd int) { n, _ = unix.IoctlGetUint32(fd, unix.TIOCINQ) })
	return int64(n)
}

// control calls f with the stream's descriptor, unless it is closed.
func (s *stream) control(f func(fd int)) {
	if conn, err := s.from.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { f(int(fd)) })
	}
}
