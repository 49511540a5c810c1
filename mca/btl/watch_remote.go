package btl

import (
	"context"

	"github.com/gomca/gomca/mca/msgbuf"
)

// remoteWatcher watches the ranks on other hosts.
type remoteWatcher struct{}

func newRemoteWatcher(context.Context, *Job) (*remoteWatcher, error) { return &remoteWatcher{}, nil }

func (*remoteWatcher) pack(*msgbuf.Buffer) {}

func (*remoteWatcher) unpack(*msgbuf.Buffer, int) {}

// watch blocks until the rank is dead and returns the cause. It returns nil if
// ctx ends, or if it cannot tell and should be called again later.
func (*remoteWatcher) watch(ctx context.Context, _ int) error {
	<-ctx.Done()
	return nil
}

func (*remoteWatcher) close() error { return nil }
