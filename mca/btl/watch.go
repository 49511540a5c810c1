package btl

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/gomca/gomca/mca/msgbuf"
)

// Transports often give no sign that a peer has died, so the framework watches
// for that itself, over connections that carry nothing and that only the kernel
// ends. A rank that is busy or stopped therefore never looks dead. A watch
// starts when a peer has kept this rank waiting, so a healthy job needs few.
type watcher struct {
	listener net.Listener // never accepted from: a queued connection ends with it
	names    []string     // of each local rank's listener
	remote   *remoteWatcher
}

const (
	// lastWords is the time that a dead peer's frames get to arrive.
	lastWords = 100 * time.Millisecond
	// drainPasses bounds the polling for those frames amid other traffic.
	drainPasses = 1000
)

var errEnded = errors.New("its process has ended, or it has closed")

func newWatcher(ctx context.Context, job *Job) (*watcher, error) {
	w := &watcher{names: make([]string, job.Size)}
	var err error
	if len(job.Local) > 1 {
		w.names[job.Rank] = "@gomca-alive-" + rand.Text()
		if w.listener, err = new(net.ListenConfig).Listen(ctx, "unix", w.names[job.Rank]); err != nil {
			return nil, fmt.Errorf("listen for watchers: %w", err)
		}
	}
	if !job.OneHost() {
		if w.remote, err = newRemoteWatcher(ctx, job); err != nil {
			return nil, errors.Join(err, w.close())
		}
	}
	return w, nil
}

func (w *watcher) pack(b *msgbuf.Buffer, rank int) {
	b.PackString(w.names[rank])
	if w.remote != nil {
		w.remote.pack(b)
	}
}

func (w *watcher) unpack(b *msgbuf.Buffer, rank int) {
	w.names[rank] = b.UnpackString()
	if w.remote != nil {
		w.remote.unpack(b, rank)
	}
}

func (w *watcher) close() (err error) {
	if w != nil && w.listener != nil {
		err = w.listener.Close()
	}
	if w != nil && w.remote != nil {
		err = errors.Join(err, w.remote.close())
	}
	return err
}

// Watch makes sure that the peer's death will be noticed.
func (p *Peer) Watch() {
	e := p.e
	if p.watched || p.err != nil || p.rank == e.job.Rank {
		return
	}
	p.watched = true
	e.goroutines.Go(func() {
		var cause error
		if slices.Contains(e.job.Local, p.rank) {
			cause = watchLocal(e.life, e.watcher.names[p.rank])
		} else {
			cause = e.watcher.remote.watch(e.life, p.rank)
		}
		select {
		case <-e.life.Done():
		case <-time.After(lastWords):
			p.conclude(cause)
		}
	})
}

// WatchAll watches every peer. Locked.
func (e *Endpoint) WatchAll() {
	for rank := range e.peers {
		e.peers[rank].Watch()
	}
}

// conclude ends a watch, which found the peer dead or, with no cause, could not
// tell and is to be tried again.
func (p *Peer) conclude(cause error) {
	e := p.e
	e.Lock()
	defer e.Unlock()
	if cause == nil {
		p.watched = false
		return
	}
	for range drainPasses {
		if e.sweep() == 0 {
			break
		}
	}
	p.Fail(cause)
	e.buryFailed()
}

// watchLocal returns errEnded once the listener is gone, or nil if it cannot
// watch it now.
func watchLocal(ctx context.Context, name string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", name)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return errEnded
	} else if err != nil {
		return nil //nolint:nilerr // a lack of descriptors says nothing about the peer
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, _ = conn.Read(make([]byte, 1))
	return errEnded
}
