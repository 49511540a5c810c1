package pmi1

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/gomca/gomca/internal/pmiwire"
)

// conn is the connection to the launcher. A goroutine reads it at all times, so
// that the launcher's death is noticed while the program computes.
type conn struct {
	stream  io.ReadWriteCloser
	replies chan pmiwire.Message // closed, with err set, when reading ends
	err     error
	hungUp  chan struct{} // closed at the same time
	leaving atomic.Bool   // the launcher may now hang up
}

// newConn calls orphaned if the launcher hangs up while the rank is in the job.
func newConn(stream io.ReadWriteCloser, orphaned func()) *conn {
	c := &conn{stream: stream, replies: make(chan pmiwire.Message, 4), hungUp: make(chan struct{})}
	c.leaving.Store(true) // until init has succeeded
	go func() {
		defer close(c.hungUp)
		defer close(c.replies)
		for r := pmiwire.NewReader(stream); ; {
			reply, err := r.Read()
			if c.err = err; err != nil {
				if !errors.Is(err, pmiwire.ErrMalformed) && !c.leaving.Load() {
					orphaned()
				}
				return
			}
			select {
			case c.replies <- reply:
			default:
				c.err = fmt.Errorf("%w: nobody asked for %s", pmiwire.ErrMalformed, reply.Cmd)
				return
			}
		}
	}()
	return c
}

// ask sends a request and returns its reply, which must be a successful want.
func (c *conn) ask(ctx context.Context, request []byte, want string) (pmiwire.Message, error) {
	if _, err := c.stream.Write(request); err != nil {
		return pmiwire.Message{}, err
	}
	return c.await(ctx, want)
}

// errRefused matches the error for a reply that is in order but not a success.
var errRefused = errors.New("the launcher refused")

func (c *conn) await(ctx context.Context, want string) (pmiwire.Message, error) {
	select {
	case <-ctx.Done():
		return pmiwire.Message{}, context.Cause(ctx)
	case reply, ok := <-c.replies:
		switch {
		case !ok:
			return reply, fmt.Errorf("connection to the launcher: %w", c.err)
		case reply.Cmd != want:
			return reply, fmt.Errorf("%w: got %s in place of %s", pmiwire.ErrMalformed, reply.Cmd, want)
		case !reply.OK():
			return reply, fmt.Errorf("%w: rc=%s %s", errRefused, reply.Words["rc"], reply.Words["msg"])
		}
		return reply, nil
	}
}
