package btl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	"github.com/gomca/gomca/mca/btl/internal/sock"
	"github.com/gomca/gomca/mca/msgbuf"
)

// remoteWatcher watches the ranks on other hosts, whatever their transport, each
// over an idle TCP connection. The peer's kernel ends it when the process ends,
// and ours when its keepalive probes have gone unanswered for the timeout.
type remoteWatcher struct {
	node      *sock.Node
	addresses []sock.Address
	timeout   time.Duration
}

func newRemoteWatcher(ctx context.Context, job *Job) (*remoteWatcher, error) {
	node, err := sock.Listen(ctx, job.Registry, sock.Config{
		Service: sock.Watch, Rank: job.Rank, Size: job.Size, Secret: job.Secret, Timeout: job.PeerTimeout,
	})
	if err != nil {
		return nil, fmt.Errorf("listen for watchers on other hosts: %w", err)
	}
	node.Serve(func(_ int, conn *net.TCPConn) { _ = awaitEnd(conn) })
	return &remoteWatcher{node, make([]sock.Address, job.Size), job.PeerTimeout}, nil
}

func awaitEnd(conn io.Reader) error {
	_, err := conn.Read(make([]byte, 1))
	return err
}

func (w *remoteWatcher) pack(b *msgbuf.Buffer) { w.node.Address().Pack(b) }

func (w *remoteWatcher) unpack(b *msgbuf.Buffer, rank int) { w.addresses[rank] = sock.UnpackAddress(b) }

// watch blocks until the rank is dead and returns the cause. It returns nil if
// ctx ends, or if it cannot tell and should be called again later.
func (w *remoteWatcher) watch(ctx context.Context, rank int) error {
	route, err := w.node.Route(rank, w.addresses[rank], false)
	if err != nil {
		<-ctx.Done() // The hosts share a fabric but no IP network, so only the transport can tell.
		return nil   //nolint:nilerr // see above
	}
	conn, err := w.node.Dial(ctx, route)
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		if err = awaitEnd(conn); errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
			err = errEnded
		} else {
			err = fmt.Errorf("its host has been silent for %v (btl_base_peer_timeout): %w", w.timeout, err)
		}
	}
	if ctx.Err() != nil || errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return nil
	}
	return err
}

func (w *remoteWatcher) close() error { return w.node.Close() }
