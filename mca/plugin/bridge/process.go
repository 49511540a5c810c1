package bridge

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	goplugin "github.com/hashicorp/go-plugin"
	"golang.org/x/sys/unix"
)

// A process is a running plugin. It is go-plugin's runner.Runner, in place of
// the default one, which leaves orphans, shares the host's standard input, and
// waits for as long as any descendant holds the plugin's output open.
type process struct {
	cmd    *exec.Cmd
	dir    socketDir
	logger *slog.Logger

	expired context.Context // ends when the plugin must die, even if that is before it starts
	expire  context.CancelFunc

	lifeline  *os.File       // the plugin's standard input; it exits when this closes
	handshake *io.PipeReader // the one line of the output that is meant for go-plugin
	shaken    atomic.Bool    // that line has come
	done      chan struct{}  // closed once it has exited and tail is complete
	tail      []string       // the last lines of the rest of the output

	mu  sync.Mutex
	pid int // zero unless it has started and is not yet reaped
}

func newProcess(path, name string, dir socketDir, env []string, logger *slog.Logger) *process {
	expired, expire := context.WithCancel(context.Background())
	return &process{dir: dir, logger: logger, expired: expired, expire: expire, done: make(chan struct{}), cmd: &exec.Cmd{
		Path: path, Args: []string{name},
		Env:        append(env, goplugin.EnvUnixSocketDir+"="+fdPath(socketDirFD)),
		ExtraFiles: []*os.File{dir.File},
		// The signal covers a plugin that hangs before it watches the lifeline.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM},
	}}
}

func (p *process) Start(context.Context) error {
	stdin, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, lifeline.Close())
	}
	defer stdout.Close()
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.lifeline = stdin, stdout, stdout, lifeline

	started := make(chan error)
	go p.run(output, started)
	return <-started
}

// run starts the plugin and sees it to its end.
func (p *process) run(output *os.File, started chan<- error) {
	// Pdeathsig fires when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)
	defer output.Close()
	defer p.lifeline.Close()

	var handshake *io.PipeWriter
	p.handshake, handshake = io.Pipe()
	p.mu.Lock()
	err := p.cmd.Start()
	if err == nil {
		p.pid = p.cmd.Process.Pid
	}
	p.mu.Unlock()
	if started <- err; err != nil {
		return
	}
	defer context.AfterFunc(p.expired, p.kill)()
	var reading sync.WaitGroup
	reading.Go(func() { p.read(output, handshake) })
	defer reading.Wait()

	// Until the plugin is reaped, the number of its group stays its own.
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, p.cmd.Process.Pid, &info, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
		continue
	}
	p.kill()
	p.mu.Lock()
	p.pid = 0
	p.mu.Unlock()
	_ = p.cmd.Wait() // ProcessState has the outcome
	// A descendant that has left the group may hold the output open for ever.
	_ = output.SetReadDeadline(time.Now().Add(grace))
}

var handshakeLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d\|\d+\|unix\|.*`) })

// read picks the handshake out of the output, so that printing does no harm.
func (p *process) read(output io.Reader, handshake *io.PipeWriter) {
	const tailLines, lineSize = 6, 1024
	defer handshake.Close()
	lines := bufio.NewReaderSize(output, lineSize)
	for {
		raw, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		line := string(raw)
		if found := handshakeLine().FindString(line); found != "" && !p.shaken.Swap(true) {
			line = strings.TrimSuffix(line, found)
			_, _ = io.WriteString(handshake, found+"\n") // go-plugin reads to the end
		}
		if line == "" {
			continue
		}
		p.logger.Warn("output", "plugin", p.cmd.Args[0], "line", line)
		// The cause of a Go crash comes before its long trace, so stay there.
		if len(p.tail) < tailLines {
			p.tail = append(p.tail, line)
		} else if !isCrash(p.tail[0]) {
			p.tail = append(p.tail[1:], line)
		}
	}
}

func isCrash(line string) bool {
	return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
}

// kill ends the plugin and whatever it started.
func (p *process) kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pid != 0 {
		_ = unix.Kill(-p.pid, unix.SIGKILL)
		_ = unix.Kill(p.pid, unix.SIGKILL) // in case it has left its group
	}
}

// exitsWithin reports whether the plugin ends by itself in the given time. If it
// does not, it is killed.
func (p *process) exitsWithin(limit time.Duration) bool {
	timer := time.AfterFunc(limit, p.kill)
	<-p.done
	return timer.Stop() || p.cmd.ProcessState.Exited()
}

// explain adds the end of the output to an error, once the plugin has exited.
func (p *process) explain(err error) error {
	if len(p.tail) == 0 {
		return err
	}
	return fmt.Errorf("%w; its output ended with %q", err, strings.Join(p.tail, "\n"))
}

// Kill does nothing, so that how a plugin ended is never go-plugin's doing. The
// conn ends it.
func (p *process) Kill(context.Context) error { return nil }

func (p *process) Wait(context.Context) error      { <-p.done; return nil }
func (p *process) Stdout() io.ReadCloser           { return p.handshake }
func (p *process) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (p *process) Name() string                    { return p.cmd.Path }
func (p *process) Diagnose(context.Context) string { return "" }

func (p *process) ID() string {
	if p.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(p.cmd.Process.Pid)
}

// PluginToHost lets the host connect nowhere but in the private directory.
func (p *process) PluginToHost(_, address string) (string, string, error) {
	return "unix", fdPath(p.dir.Fd()) + "/" + filepath.Base(address), nil
}

func (p *process) HostToPlugin(string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported // only go-plugin's broker needs it
}
