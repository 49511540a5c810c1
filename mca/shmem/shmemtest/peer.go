package shmemtest

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/shmem"
)

const (
	peerVariable = "GOMCA_SHMEMTEST_PEER"
	patience     = time.Minute
	maxMessage   = 1 << 16
)

// What a peer can be asked to do. It holds one segment at a time.
const (
	doCreate byte = iota
	doAttach
	doIncrement // add one to every byte
	doUnlink
)

// A peer is another process, which shares nothing with this one but two pipes.
type peer struct {
	t        *testing.T
	cmd      *exec.Cmd
	requests *os.File
	replies  *os.File
}

func (s *suite) startPeer(t *testing.T) *peer {
	t.Helper()
	requestsIn, requests, err := os.Pipe()
	require.NoError(t, err)
	defer requestsIn.Close()
	replies, repliesOut, err := os.Pipe()
	require.NoError(t, err)
	defer repliesOut.Close()
	self, err := os.Executable()
	require.NoError(t, err)

	cmd := exec.Command(self, "-test.run=^"+strings.ReplaceAll(regexp.QuoteMeta(s.test), "/", "$/^")+"$")
	// A killed peer cannot remove its temporary files, and the race detector
	// would hold one that exits for a second.
	cmd.Env = append(os.Environ(), peerVariable+"="+s.component, "TMPDIR="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
	cmd.ExtraFiles = []*os.File{requestsIn, repliesOut}
	var output strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	require.NoError(t, cmd.Start())

	p := &peer{t, cmd, requests, replies}
	t.Cleanup(func() {
		defer replies.Close()
		require.NoError(t, requests.Close())
		if cmd.ProcessState == nil {
			defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
			err := cmd.Wait()
			require.NoError(t, err, "the peer's output:\n%s", output.String())
		}
	})
	return p
}

// ask has the peer do something, and returns the descriptor of its segment.
func (p *peer) ask(action byte, d shmem.Descriptor) shmem.Descriptor {
	p.t.Helper()
	require.NoError(p.t, d.Pack(msgbuf.New().PackByte(action)).Send(p.requests))
	require.NoError(p.t, p.replies.SetReadDeadline(time.Now().Add(patience)))
	reply, err := msgbuf.Receive(p.replies, maxMessage)
	require.NoError(p.t, err, "the peer failed")
	d = shmem.UnpackDescriptor(reply)
	require.NoError(p.t, reply.End())
	return d
}

func (p *peer) kill() {
	require.NoError(p.t, p.cmd.Process.Kill())
	_ = p.cmd.Wait()
}

// serve is the peer's side of ask.
func (s *suite) serve(t *testing.T) {
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	requests, replies := os.NewFile(3, "requests"), os.NewFile(4, "replies")
	m := s.open(t)
	var segment *shmem.Segment
	for {
		request, err := msgbuf.Receive(requests, maxMessage)
		if errors.Is(err, io.EOF) {
			return
		}
		require.NoError(t, err)
		switch action, d := request.UnpackByte(), shmem.UnpackDescriptor(request); action {
		case doCreate:
			segment, err = m.Create(d.Path, d.Size)
		case doAttach:
			segment, err = m.Attach(d)
		case doIncrement:
			for i := range segment.Bytes() {
				segment.Bytes()[i]++
			}
		case doUnlink:
			err = segment.Unlink()
		}
		require.NoError(t, err)
		require.NoError(t, segment.Descriptor().Pack(msgbuf.New()).Send(replies))
	}
}
