// Package self is the transport from a rank to itself.
package self

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/msgbuf"
)

const priority = 100

func init() {
	btl.Framework.Register("self", func(*mca.Params) btl.Component { return component{} }, mca.DefaultPriority(priority))
}

type component struct{}

func (component) RuntimeQuery(context.Context, string) (int, error) { return priority, nil }

func (component) Open(_ context.Context, job *btl.Job) (btl.Module, error) {
	return &module{job: job}, nil
}

const (
	maxBody = 16 << 10
	// A batch is full at either of these.
	maxBytes  = 256 << 10
	maxFrames = 1024
)

// batch is the frames committed between two polls, with their bodies end to end.
type batch struct {
	frames []frame
	bytes  []byte
}

type frame struct {
	header btl.Header
	end    int
}

// module is its own only link. Handlers that answer a frame fill one batch while
// Poll reads the other.
type module struct {
	filling, reading batch
	job              *btl.Job
}

func (m *module) Link(rank int, _ *msgbuf.Buffer) (btl.Link, error) {
	if rank != m.job.Rank {
		return nil, fmt.Errorf("%w: it is another rank", btl.ErrOutOfScope)
	}
	return m, nil
}

func (*module) Limits() btl.Limits {
	return btl.Limits{MaxBody: maxBody, Eager: maxBody, Fragment: maxBody}
}

func (m *module) Claim(n int) ([]byte, bool) {
	b := &m.filling
	start := len(b.bytes)
	if start+n > maxBytes || len(b.frames) == maxFrames {
		return nil, false
	}
	b.bytes = slices.Grow(b.bytes, n)[:start+n]
	return b.bytes[start:], true
}

func (m *module) Commit(h btl.Header, _ bool) {
	m.filling.frames = append(m.filling.frames, frame{h, len(m.filling.bytes)})
}

func (m *module) Poll() int {
	if m.Flushed() {
		return 0
	}
	b := m.filling
	m.filling, m.reading = batch{m.reading.frames[:0], m.reading.bytes[:0]}, b
	start := 0
	for _, f := range b.frames {
		m.job.Sink.Deliver(m.job.Rank, f.header, b.bytes[start:f.end])
		start = f.end
	}
	return len(b.frames)
}

func (m *module) Arm() time.Duration {
	if m.Flushed() {
		return btl.Forever
	}
	return 0
}

func (m *module) Flushed() bool         { return len(m.filling.frames) == 0 }
func (m *module) Drop(int)              { m.filling = batch{} }
func (*module) Address() *msgbuf.Buffer { return msgbuf.New() }
func (*module) Start([]int) error       { return nil }
func (*module) Descriptor() int         { return -1 }
func (*module) Disarm(bool)             {}
func (*module) Close() error            { return nil }
