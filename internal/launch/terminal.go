package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// openTerminal makes a pseudo-terminal that passes bytes on unchanged. It lets
// rank 0 see that its output goes to a terminal.
func openTerminal() (master, slave int, err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	master, err = unix.Open("/dev/ptmx", flags, 0)
	if err != nil {
		return 0, 0, &os.PathError{Op: "open", Path: "/dev/ptmx", Err: err}
	}
	_, rawErr := term.MakeRaw(master)
	unlockErr := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0)
	peer, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, flags)
	if errno != 0 {
		unix.Close(master)
		return 0, 0, fmt.Errorf("make a terminal: %w", errors.Join(rawErr, unlockErr, errno))
	}
	return master, int(peer), nil
}

// resize gives a live stream the size of the real terminal, less its tag.
func (s *stream) resize() {
	if !s.live {
		return
	}
	if size, err := unix.IoctlGetWinsize(int(s.to.file.Fd()), unix.TIOCGWINSZ); err == nil {
		size.Col -= min(size.Col, uint16(len(s.tag)))
		s.control(func(fd int) { _ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, size) })
	}
}

// input is the standard input of the ranks: the job's for rank 0, and an empty
// one for the rest.
type input struct {
	first, rest *os.File

	// Only the foreground process group may read a terminal, so rank 0 then gets
	// a pipe, to which we copy.
	terminal, relay *os.File
}

func openInput(stdin *os.File) (*input, error) {
	null, err := os.Open(os.DevNull)
	if err != nil { // In a root with no /dev, an ended pipe reads the same.
		var end *os.File
		null, end, err = os.Pipe()
		end.Close()
	}
	if err != nil {
		return nil, err
	}
	in := &input{first: stdin, rest: null}
	if term.IsTerminal(int(stdin.Fd())) {
		in.terminal = stdin
		if in.first, in.relay, err = os.Pipe(); err != nil {
			null.Close()
			return nil, err
		}
	}
	return in, nil
}

func (in *input) of(rank int) uintptr {
	if rank == 0 {
		return in.first.Fd()
	}
	return in.rest.Fd()
}

// started is called once the ranks hold their descriptors.
func (in *input) started() {
	in.rest.Close()
	if in.terminal == nil {
		return
	}
	in.first.Close()
	// In the background a read now fails, where it would have stopped us.
	signal.Ignore(unix.SIGTTIN)
	go func() {
		defer in.relay.Close()
		for {
			if _, err := io.Copy(in.relay, in.terminal); !errors.Is(err, unix.EIO) {
				return
			}
			time.Sleep(200 * time.Millisecond)
		}
	}()
}
