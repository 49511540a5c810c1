package tcp

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/internal/sock"
)

// connector makes connections on goroutines of its own, and leaves exactly one
// outcome for each rank for the module to collect.
//
// Both ranks of a pair may dial at once. Whichever way a connection was made, the
// lower rank then says whether it is the one to keep, as the first is, and the
// higher confirms. So neither sends a frame, or closes, before the other knows.
type connector struct {
	node    *sock.Node
	rank    int
	decided []atomic.Bool // by rank: its outcome is posted, or about to be
	log     *slog.Logger
	starved sync.Once

	life    context.Context
	end     context.CancelFunc
	dialers sync.WaitGroup

	mu       sync.Mutex
	outcomes []outcome
	bell     int         // an eventfd, readable while there are outcomes
	rung     atomic.Bool // the same, without a system call
}

// outcome is a socket, or why there is none.
type outcome struct {
	rank, fd int
	err      error
}

func (o outcome) release() {
	if o.fd >= 0 {
		_ = unix.Close(o.fd)
	}
}

const (
	drop byte = iota
	keep
)

func newConnector(node *sock.Node, job *btl.Job, ranks []int, log *slog.Logger) (*connector, error) {
	bell, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("create eventfd: %w", err)
	}
	c := &connector{node: node, rank: job.Rank, decided: make([]atomic.Bool, job.Size), bell: bell, log: log}
	c.life, c.end = context.WithCancel(context.Background())
	node.Starved = func(cause error) {
		for _, rank := range ranks {
			if !c.decided[rank].Swap(true) {
				c.post(outcome{rank, -1, fmt.Errorf("this rank cannot accept connections: %w", cause)})
			}
		}
	}
	node.Serve(func(rank int, conn *net.TCPConn) {
		if _, served := slices.BinarySearch(ranks, rank); served {
			_ = c.agree(rank, conn) // It is for the dialler to act on.
		}
	})
	return c, nil
}

func (c *connector) dial(rank int, route sock.Route) {
	if c.decided[rank].Load() {
		return
	}
	c.dialers.Go(func() {
		conn, err := c.node.Dial(c.life, route)
		if err == nil {
			defer conn.Close()
			defer context.AfterFunc(c.life, func() { _ = conn.Close() })()
			err = c.agree(rank, conn)
		}
		if err != nil && !c.decided[rank].Swap(true) {
			c.post(outcome{rank, -1, err})
		}
	})
}

// agree posts the connection if it is the pair's. It returns an error if the
// connection failed before that was known.
func (c *connector) agree(rank int, conn *net.TCPConn) (err error) {
	word := []byte{keep}
	if c.rank < rank {
		if c.decided[rank].Swap(true) {
			_, _ = conn.Write([]byte{drop}) // The other connection is what counts.
			return nil
		}
		if _, err = conn.Write(word); err == nil {
			_, err = io.ReadFull(conn, word)
		}
	} else {
		if _, err = io.ReadFull(conn, word); err != nil {
			return connectError(err)
		}
		if word[0] != keep || c.decided[rank].Swap(true) {
			return nil
		}
		_, err = conn.Write(word)
	}
	fd := -1
	if err == nil {
		fd, err = sock.Detach(conn)
	}
	if err != nil {
		fd, err = -1, connectError(err)
	}
	c.post(outcome{rank, fd, err})
	return nil
}

func connectError(err error) error {
	return fmt.Errorf("its connection failed as it was being set up: %w", err)
}

func (c *connector) post(o outcome) {
	if errors.Is(o.err, unix.EMFILE) {
		// The peer sees only a closed connection, and may end the job first.
		c.starved.Do(func() {
			c.log.Error("no descriptor is left for a connection (raise ulimit -n)", "rank", c.rank, "peer", o.rank)
		})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outcomes = append(c.outcomes, o)
	c.rung.Store(true)
	_, _ = unix.Write(c.bell, binary.NativeEndian.AppendUint64(nil, 1)) // The counter cannot fill.
}

func (c *connector) collect() []outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = unix.Read(c.bell, make([]byte, 8))
	c.rung.Store(false)
	outcomes := c.outcomes
	c.outcomes = nil
	return outcomes
}

// close follows that of the node.
func (c *connector) close() error {
	c.end()
	c.dialers.Wait()
	for _, o := range c.collect() {
		o.release()
	}
	return unix.Close(c.bell)
}
