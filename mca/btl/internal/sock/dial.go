package sock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// tick is the head start of an address over the next, and the pause before it
	// is tried again. Dial counts time in ticks, so that a while for which this
	// process was stopped is not held against the peer.
	tick = 100 * time.Millisecond
	// connectTime ends a try before the kernel's retransmissions grow far apart.
	connectTime = 4 * time.Second
	// afterRefusal is the time that lesser addresses get once a better one has
	// refused. A firewall may be the cause, but mostly the rank has ended.
	afterRefusal = 500 * time.Millisecond
)

var (
	errSilent = errors.New("no answer")
	errHungUp = errors.New("closed during the handshake")
)

// failure is why an address did not lead to a rank.
type failure struct {
	where netip.AddrPort
	err   error
}

type failures []failure

func (f failures) Error() string {
	texts := make([]string, len(f))
	for i, one := range f {
		texts[i] = fmt.Sprintf("%s: %v", one.where, one.err)
	}
	return strings.Join(texts, "; ")
}

func (f failures) Unwrap() (errs []error) {
	for _, one := range f {
		errs = append(errs, one.err)
	}
	return errs
}

// attempt is the state of one address in a Dial.
type attempt struct {
	failure
	connected bool // a kernel has accepted, and its process is yet to answer
}

// rebuffed reports whether the rank is surely not there.
func (a attempt) rebuffed() bool {
	return errors.Is(a.err, syscall.ECONNREFUSED) || errors.Is(a.err, errStranger)
}

// report is news of an attempt. With a connection it is a success.
type report struct {
	index int
	attempt
	conn  *net.TCPConn
	proof []byte
}

// Dial connects to a rank, through whichever of its addresses first proves to be
// right. It gives up soon if the rank refuses, and after the timeout if its host
// is silent; the error then lists each address. It waits without limit for a
// rank whose kernel has accepted, since that rank may only be stopped.
func (n *Node) Dial(ctx context.Context, r Route) (*net.TCPConn, error) {
	candidates := n.order(r.candidates)
	attempts := make([]attempt, len(candidates))
	for i, c := range candidates {
		attempts[i].failure = failure{c.AddrPort, errSilent}
	}
	var tries sync.WaitGroup
	defer tries.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reports := make(chan report)
	started := 0
	startNext := func() {
		if i := started; i < len(candidates) {
			started++
			tries.Go(func() { n.pursue(ctx, r.rank, i, candidates[i].AddrPort, reports) })
		}
	}

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var silent, refused time.Duration
	for startNext(); ; {
		waiting := slices.ContainsFunc(attempts, func(a attempt) bool { return a.connected })
		hopeless := !slices.ContainsFunc(attempts, func(a attempt) bool { return !a.rebuffed() })
		if !waiting && (hopeless || silent >= n.config.Timeout || refused >= afterRefusal) {
			return nil, giveUp(attempts, r.skipped)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-ticker.C:
			startNext()
			if !waiting {
				silent += tick
			}
			if !waiting && bestRefuses(attempts) {
				refused += tick
			}
		case news := <-reports:
			if news.conn != nil {
				return n.adopt(news), nil
			}
			if attempts[news.index].connected && errors.Is(news.err, errSilent) {
				silent = n.config.Timeout // The kernel has waited that long already.
			}
			attempts[news.index] = news.attempt
			if !news.connected {
				startNext()
			}
		}
	}
}

// bestRefuses reports whether there is a refusal that no better address, by
// staying silent, leaves in doubt.
func bestRefuses(attempts []attempt) bool {
	i := slices.IndexFunc(attempts, func(a attempt) bool { return a.rebuffed() || errors.Is(a.err, errSilent) })
	return i >= 0 && errors.Is(attempts[i].err, syscall.ECONNREFUSED)
}

func giveUp(attempts []attempt, skipped failures) error {
	var all failures
	for _, a := range attempts {
		all = append(all, a.failure)
	}
	if errors.Is(all, syscall.ECONNREFUSED) {
		return fmt.Errorf("it has ended, or a firewall rejects its port (%w)", append(all, skipped...))
	}
	return fmt.Errorf("cannot connect to it (%w)", append(all, skipped...))
}

func (n *Node) adopt(news report) *net.TCPConn {
	n.mu.Lock()
	n.proven[news.where.Addr()] = true
	n.mu.Unlock()
	_, _ = news.conn.Write(news.proof) // The caller's first read tells of a failure.
	return news.conn
}

// pursue tries one address until it succeeds or is rebuffed, or ctx ends.
func (n *Node) pursue(ctx context.Context, rank, index int, where netip.AddrPort, reports chan<- report) {
	tell := func(news report) bool {
		news.index, news.where = index, where
		select {
		case reports <- news:
			return true
		case <-ctx.Done():
			return false
		}
	}
	dialer := net.Dialer{Timeout: connectTime, KeepAlive: -1}
	for {
		var news report
		conn, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, where)
		if err == nil {
			tell(report{attempt: attempt{failure{err: errSilent}, true}})
			keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
			if err = n.guard(conn); err == nil {
				news.proof, err = n.config.greet(conn, rank)
			}
			if news.conn = conn; keep() && err == nil && tell(news) {
				return
			}
			_ = conn.Close()
		}
		news = report{attempt: attempt{failure: failure{err: plain(err)}}}
		if !tell(news) || news.rebuffed() || !pause(ctx, tick) {
			return
		}
	}
}

// plain strips an error of the operation and addresses that package net adds.
func plain(err error) error {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return errSilent
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errHungUp
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
