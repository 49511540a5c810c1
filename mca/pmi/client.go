package pmi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// MaxKey is the length of the longest key.
	MaxKey = 32
	// MaxValue is the size of the largest value, and of a rank's part in
	// [Client.Allgather]. Wire-up is slow, and meant for addresses.
	MaxValue = 1 << 20
)

var (
	// ErrNotFound matches the error from Get for a key that the rank has not put.
	ErrNotFound = errors.New("no such key")
	// ErrClosed matches the errors from calls after Close.
	ErrClosed = errors.New("client is closed")
)

// Client is one rank's connection to its launcher. Any goroutine may call it.
// Calls other than Abort run one at a time.
type Client struct {
	name      string // of the component
	module    Module
	inProcess bool // the rank is a goroutine, so Abort must not exit

	turn    chan struct{} // holds a token during a call, and guards what follows
	keys    map[string]bool
	rounds  int   // of Allgather so far
	failure error // why no more calls can be made

	abort sync.Once
}

func newClient(name string, module Module) *Client {
	return &Client{name: name, module: module, turn: make(chan struct{}, 1), keys: make(map[string]bool)}
}

// Component returns the name of the component in use, such as "pmix".
func (c *Client) Component() string { return c.name }

// Rank returns this process's number in the job, from 0.
func (c *Client) Rank() int { return c.module.Rank() }

// Size returns the number of ranks in the job.
func (c *Client) Size() int { return c.module.Size() }

// Supervised reports whether the launcher is sure to end the job when a rank exits
// without having joined it. Otherwise the rest may wait for that rank for ever.
func (c *Client) Supervised() bool {
	s, ok := c.module.(Supervised)
	return c.inProcess || ok && s.Supervised()
}

// Put publishes a value, which every rank can get after the next Fence. A key
// is made of letters, digits, '_' and '-', and each rank may put it once.
func (c *Client) Put(ctx context.Context, key string, value []byte) error {
	if err := errors.Join(checkKey(key), checkValue(value)); err != nil {
		return c.wrap("put", err)
	}
	return c.call(ctx, "put "+key, func() error {
		if c.keys[key] {
			return refusal{errors.New("this rank has already put the key")}
		}
		c.keys[key] = true
		return c.module.Put(ctx, key, value)
	})
}

// Fence waits, asleep, until every rank has called it. If the context ends
// first the rank is out of step with the job, and can only Abort or Close.
func (c *Client) Fence(ctx context.Context) error {
	return c.call(ctx, "fence", func() error { return c.module.Fence(ctx) })
}

// Get returns what a rank put under a key before the last Fence. It does not
// wait for a missing key, but returns an error that matches [ErrNotFound].
func (c *Client) Get(ctx context.Context, rank int, key string) (value []byte, err error) {
	if err := checkKey(key); err != nil {
		return nil, c.wrap("get", err)
	}
	if rank < 0 || rank >= c.Size() {
		return nil, c.wrap("get "+key, fmt.Errorf("rank %d is not in a job of %d", rank, c.Size()))
	}
	err = c.call(ctx, fmt.Sprintf("get %s of rank %d", key, rank), func() error {
		if value, err = c.module.Get(ctx, rank, key); errors.Is(err, ErrNotFound) {
			return refusal{err}
		}
		return err
	})
	return value, err
}

// Abort writes the reason, unless it is empty, as a line on standard error, has
// the launcher end every rank, and exits. The job's status is the code where the
// launcher allows, and never 0. Abort may be called during any other call.
//
// It returns only for a client from [Local].
func (c *Client) Abort(code int, reason string) {
	if code &= 0xff; code == 0 {
		code = 1
	}
	c.abort.Do(func() {
		if c.inProcess {
			c.module.Abort(code, reason)
			return
		}
		if reason != "" {
			fmt.Fprintln(os.Stderr, strings.TrimSuffix(reason, "\n"))
		}
		awaitOutput()
		c.module.Abort(code, reason)
		os.Exit(code)
	})
}

// awaitOutput gives the launcher a moment to read this process's last words,
// which hydra drops once it has heard of an abort.
func awaitOutput() {
	deadline := time.Now().Add(500 * time.Millisecond)
	for _, fd := range []int{unix.Stderr, unix.Stdout} {
		var st unix.Stat_t
		if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFIFO {
			continue
		}
		for time.Now().Before(deadline) {
			if unread, _ := unix.IoctlGetUint32(fd, unix.TIOCINQ); unread == 0 {
				break
			}
			time.Sleep(time.Millisecond)
		}
	}
}

// Close tells the launcher that this rank ended well, and may wait for the other
// ranks to do the same. A rank that has failed calls Abort instead, since some
// launchers let the rest of the job hang otherwise. After a call that left the
// client out of step, Close returns that call's error and tells nobody.
func (c *Client) Close() error {
	err := c.call(context.Background(), "close", func() error {
		c.failure = ErrClosed
		return c.module.Close()
	})
	if errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}

// refusal is an error that leaves the client in step with the launcher.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// call runs one operation in its turn. An error other than a refusal ends the
// client's use.
func (c *Client) call(ctx context.Context, op string, f func() error) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return c.wrap(op, context.Cause(ctx))
	}
	if c.failure != nil {
		return c.wrap(op, c.failure)
	}
	if ctx.Err() != nil {
		return c.wrap(op, context.Cause(ctx))
	}
	err := f()
	if err != nil && !errors.As(err, new(refusal)) && c.failure == nil {
		c.failure = fmt.Errorf("an earlier %s failed: %w", op, err)
	}
	return c.wrap(op, err)
}

func (c *Client) wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("pmi/%s: %s: %w", c.name, op, err)
}

// checkKey leaves '.' to the framework and its components, for keys of their own.
func checkKey(key string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if key == "" || len(key) > MaxKey || strings.Trim(key, allowed) != "" {
		return fmt.Errorf("key %q is not 1 to %d letters, digits, '_' or '-'", key, MaxKey)
	}
	return nil
}

func checkValue(value []byte) error {
	if len(value) > MaxValue {
		return fmt.Errorf("the value has %d bytes, and the limit is %d", len(value), MaxValue)
	}
	return nil
}
