package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/mad"
)

// session is a command's use of the fabric.
type session struct {
	*app
	port    *mad.Port
	scanner *subnet.Scanner
}

// connect opens the port that the parameters name, for the length of use.
func (a *app) connect(ctx context.Context, serve bool, use func(*session) error) error {
	opts, err := a.PortOptions()
	if err != nil {
		return err
	}
	if a.trace {
		opts.Trace = a.log
	}
	var port *mad.Port
	switch {
	case a.Ibsim.Get() != "":
		if a.Adapter.Get() != "" || a.LocalPort.Get() != 0 {
			a.warn("the adapter and port are not used, since " + a.Ibsim.Setting().String() + " selects a simulated subnet")
		}
		port, err = mad.DialSim(ctx, mad.Sim{Socket: a.Ibsim.Get(), Node: a.IbsimNode.Get(), Server: serve}, opts)
	case a.IbsimNode.Get() != "":
		err = a.IbsimNode.Errorf("it needs --ibsim")
	default:
		port, err = mad.Open(a.Adapter.Get(), a.LocalPort.Get(), opts)
	}
	if err != nil {
		return err
	}
	err = use(&session{a, port, subnet.NewScanner(port)})
	return errors.Join(err, port.Close())
}

// resolveLID returns the LID address of what a user wrote.
func (s *session) resolveLID(ctx context.Context, address string) (mad.Addr, error) {
	to, err := s.port.ResolveString(ctx, address)
	if err != nil {
		return to, err
	}
	return s.port.ByLID(ctx, to)
}

// showProgress reports on a scan until stop is called. A terminal gets one line
// that changes, and a log a line each time.
func (s *session) showProgress() (stop func()) {
	if s.Progress.Get() == 0 {
		return func() {}
	}
	ending, erase := "\n", ""
	if f, ok := s.log.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		ending, erase = "", "\r\x1b[K"
	}
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for ticks := time.Tick(s.Progress.Get()); ; {
			select {
			case <-done:
				fmt.Fprint(s.log, erase)
				return
			case <-ticks:
				nodes, answered := s.scanner.Progress()
				fmt.Fprintf(s.log, "%smcafabric: scanning: %d nodes, %d replies, %d packets lost%s", erase, nodes, answered, s.port.Stats().Lost, ending)
			}
		}
	})
	return func() { close(done); wg.Wait() }
}

func (s *session) discover(ctx context.Context, depth subnet.Depth) (*subnet.Topology, error) {
	defer s.showProgress()()
	return s.scanner.Discover(ctx, depth)
}
