package launch

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/pmiwire"
)

// server speaks PMI-1 to the ranks, over a socket pair each. The sockets have
// no name, so nobody else can connect and nothing is left behind.
type server struct {
	faults chan<- fault

	mu      sync.Mutex
	clients []client
	values  map[string]string
	gone    int  // a rank that has exited, or -1
	stuck   bool // a collective that cannot end has been reported

	// The collective in progress.
	cmd     string
	parts   [][]byte
	arrived int
}

type client struct {
	conn    *os.File
	joined  bool // between init and finalize
	waiting bool // in the collective
}

func newServer(size int, faults chan<- fault) *server {
	return &server{
		faults:  faults,
		clients: make([]client, size),
		parts:   make([][]byte, size),
		values:  map[string]string{"PMI_process_mapping": fmt.Sprintf("(vector,(0,1,%d))", size)},
		gone:    -1,
	}
}

// connect starts serving a rank and returns its end of the connection.
func (s *server) connect(rank int) (int, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, os.NewSyscallError("socketpair", err)
	}
	conn := pollable(fds[0], "PMI connection")
	s.mu.Lock()
	s.clients[rank].conn = conn
	s.mu.Unlock()
	go s.serve(rank, conn)
	return fds[1], nil
}

// pollable wraps a descriptor so that waiting for it takes no thread.
func pollable(fd int, name string) *os.File {
	_ = unix.SetNonblock(fd, true) // fails only for a closed descriptor
	return os.NewFile(uintptr(fd), name)
}

func (s *server) serve(rank int, conn *os.File) {
	for r := pmiwire.NewReader(conn); ; {
		request, err := r.Read()
		if err != nil && !errors.Is(err, pmiwire.ErrMalformed) {
			return // the rank has gone, and its status will say why
		}
		if request.Cmd == "abort" {
			s.faults <- fault{rank, abortFailure(request)}
			return
		}
		var reply []byte
		if err == nil {
			reply, err = s.handle(rank, request)
		}
		if err != nil {
			s.faults <- fault{rank, failf(statusFailed, "broke the wire-up protocol: %v", err)}
			return
		}
		if reply != nil {
			send(conn, reply)
		}
	}
}

// send ignores errors: they mean that the rank has gone.
func send(conn *os.File, reply []byte) { _, _ = conn.Write(reply) }

func abortFailure(request pmiwire.Message) *Failure {
	code, _ := request.Int("exitcode")
	f := failf(code&0xff, "aborted the job with status %d", code)
	if f.Status == 0 {
		f.Status = statusFailed
	}
	f.weight = aborted
	return f
}

// handle returns the reply to a request, or nil if it comes later.
func (s *server) handle(rank int, request pmiwire.Message) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch request.Cmd {
	case "init":
		if version := request.Words["pmi_version"]; version != "1" {
			return nil, fmt.Errorf("it asks for PMI version %q, and mcarun speaks version 1", version)
		}
		s.clients[rank].joined = true
		return pmiwire.Line("response_to_init pmi_version=1 pmi_subversion=1 rc=0 %s=1", pmiwire.Extension), nil
	case "finalize":
		s.clients[rank].joined = false
		return pmiwire.Line("finalize_ack rc=0"), nil
	case "get_maxes":
		return pmiwire.Line("maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024"), nil
	case "get_my_kvsname":
		return pmiwire.Line("my_kvsname rc=0 kvsname=mcarun_%d", os.Getpid()), nil
	case "get_appnum":
		return pmiwire.Line("appnum rc=0 appnum=0"), nil
	case "get_universe_size":
		return pmiwire.Line("universe_size rc=0 size=%d", len(s.clients)), nil
	case "put":
		s.values[request.Words["key"]] = request.Words["value"]
		return pmiwire.Line("put_result rc=0"), nil
	case "get":
		if value, ok := s.values[request.Words["key"]]; ok {
			return pmiwire.Line("get_result rc=0 value=%s", value), nil
		}
		return pmiwire.Line("get_result rc=1 msg=key_not_found"), nil
	case "barrier_in", "allgather":
		return nil, s.enter(rank, request)
	}
	return nil, fmt.Errorf("mcarun has no command %q", request.Cmd)
}

// enter adds a rank to the collective, and answers all of them if it is the last.
func (s *server) enter(rank int, request pmiwire.Message) error {
	if s.clients[rank].waiting {
		return fmt.Errorf("it sent %s before the end of its %s", request.Cmd, s.cmd)
	}
	if s.arrived > 0 && request.Cmd != s.cmd {
		return fmt.Errorf("it sent %s while other ranks wait in %s", request.Cmd, s.cmd)
	}
	s.cmd, s.parts[rank], s.clients[rank].waiting = request.Cmd, request.Payload, true
	if s.arrived++; s.arrived < len(s.clients) {
		s.checkStuck()
		return nil
	}
	reply := pmiwire.Line("barrier_out rc=0")
	if s.cmd == "allgather" {
		reply = pmiwire.WithPayload("allgather_result", pmiwire.Join(s.parts))
	}
	s.arrived = 0
	for i := range s.clients {
		s.clients[i].waiting = false
		go send(s.clients[i].conn, reply) // a stopped rank must not hold up the rest
	}
	return nil
}

// leave notes that a rank has exited, after which no collective can end.
func (s *server) leave(rank int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gone < 0 {
		s.gone = rank
	}
	s.checkStuck()
}

func (s *server) checkStuck() {
	if s.gone >= 0 && s.arrived > 0 && !s.stuck {
		s.stuck = true
		s.faults <- fault{s.gone, failf(statusFailed, "exited with status 0 while other ranks wait for it to join the job")}
	}
}

// joined reports whether a rank has sent init and not yet finalize.
func (s *server) joined(rank int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clients[rank].joined
}

func (s *server) hangUp(rank int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients[rank].conn.Close()
}

func (s *server) close() {
	for rank := range s.clients {
		s.hangUp(rank)
	}
}
