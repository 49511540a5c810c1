package sm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/order"
	"github.com/gomca/gomca/internal/ring"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/shmem"
)

const (
	// batch bounds the frames that one poll takes from one ring.
	batch = 64
	// inboxNap is how long to sleep while a peer's inbox is full or in use. Many
	// may wait for it, so nobody is woken.
	inboxNap = 250 * time.Microsecond
)

// nobody is no index.
const nobody = -1

type module struct {
	asked    int // the index of the rank that was last sent a frame, until the first look for its answer
	lag      order.Lag
	sources  []source // the inbox, if any, and then the rings in use
	sink     *btl.Sink
	links    []*link // by index among the host's ranks
	turn     int     // the source to poll first
	stuck    []*link // those whose last claim failed
	unfenced []*link // those that may owe their peer a wake-up
	armed    bool

	job       *btl.Job
	component *component
	layout    layout
	index     int // of this rank among the host's
	segments  *shmem.Manager
	segment   *shmem.Segment
	header    *header
	bell      int // a socket, to be woken on and to wake others from
	bellName  string
	datagram  [1]byte // to read a ring into: a read of nothing would leave it there
}

// source is a ring to read.
type source struct {
	ring.Consumer
	sender *link // nil for the inbox
}

func (m *module) open(ctx context.Context) (err error) {
	m.sink, m.links = m.job.Sink, make([]*link, len(m.job.Local))
	m.index, _ = slices.BinarySearch(m.job.Local, m.job.Rank)
	m.layout = layoutFor(len(m.job.Local) - 1)
	// Links point into sources, so it must never move.
	m.sources = make([]source, 0, m.layout.rings+1)
	if m.segments, err = shmem.Open(ctx, m.job.Registry, ""); err != nil {
		return err
	}
	if m.segment, err = m.segments.Create("", m.layout.size()); err != nil {
		return err
	}
	m.header = m.layout.format(m.segment.Bytes())

	m.bellName = "@gomca-sm-" + rand.Text()
	if m.bell, err = unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0); err == nil {
		err = unix.Bind(m.bell, &unix.SockaddrUnix{Name: m.bellName})
	}
	if err != nil {
		return fmt.Errorf("make the wake-up socket: %w", err)
	}
	return nil
}

func (m *module) Address() *msgbuf.Buffer {
	b := msgbuf.New()
	if m.segment != nil {
		thisProcess().pack(m.segment.Descriptor().Pack(b).PackString(m.bellName))
	}
	return b
}

func (m *module) Link(rank int, address *msgbuf.Buffer) (btl.Link, error) {
	index, local := slices.BinarySearch(m.job.Local, rank)
	if rank == m.job.Rank {
		return nil, fmt.Errorf("%w: it is this rank", btl.ErrOutOfScope)
	} else if !local {
		return nil, fmt.Errorf("%w: it is on another host", btl.ErrOutOfScope)
	}
	descriptor, bell, process := shmem.UnpackDescriptor(address), address.UnpackString(), unpackProcess(address)
	if err := address.End(); err != nil {
		return nil, err
	}
	segment, err := m.segments.Attach(descriptor)
	if err != nil {
		return nil, err
	}
	l := &link{m: m, rank: rank, index: index, segment: segment.Bytes(), bell: unix.SockaddrUnix{Name: bell}, process: process, most: m.layout.shape.MaxBody()}
	if l.header, err = m.layout.check(l.segment); err != nil {
		return nil, err
	}
	if m.component.singleCopy.Get() == "none" {
		l.refusal = errors.ErrUnsupported
	}
	if l.shared = m.layout.pooled(); l.shared {
		l.out = ring.NewProducer(m.layout.inbox(l.segment), inboxShape, uint16(m.index))
	} else {
		l.useRing(ringOf(m.index, index))
		m.layout.prefault(l.segment, ringOf(m.index, index))
	}
	m.links[index] = l
	return l, nil
}

// ringOf returns a sender's ring in a receiver's segment, when each has one.
func ringOf(sender, receiver int) int {
	if sender > receiver {
		return sender - 1
	}
	return sender
}

func (m *module) Start(ranks []int) error {
	if m.layout.pooled() {
		m.sources = append(m.sources, source{Consumer: ring.NewConsumer(m.layout.inbox(m.segment.Bytes()), inboxShape)})
	} else {
		for _, rank := range ranks {
			index, _ := slices.BinarySearch(m.job.Local, rank)
			m.listen(m.links[index], ringOf(index, m.index))
			m.layout.prefault(m.segment.Bytes(), ringOf(index, m.index))
			if m.layout.hasCells() {
				m.shareCells(index)
			}
		}
	}
	return m.segment.Unlink()
}

// shareCells joins the two rings between this rank and another. The lower is side 0.
func (m *module) shareCells(index int) {
	l, side := m.links[index], 0
	ours, theirs := m.layout.cells(l.segment, ringOf(m.index, index)), m.layout.cells(m.segment.Bytes(), ringOf(index, m.index))
	if m.index > index {
		side, ours, theirs = 1, theirs, ours
	}
	ring.Join(&l.out, l.in, [2][]byte{ours, theirs}, side)
}

func (m *module) listen(sender *link, i int) {
	m.sources = append(m.sources, source{ring.NewConsumer(m.layout.ring(m.segment.Bytes(), i), m.layout.shapeIn(m.header)), sender})
	sender.in = &m.sources[len(m.sources)-1].Consumer
}

func (m *module) Words() []atomic.Uint32 {
	first := m.header
	if m.index > 0 {
		if m.links[0] == nil {
			return nil
		}
		first = m.links[0].header
	}
	if len(m.links) > len(first.words) {
		return nil
	}
	return first.words[:len(m.links)]
}

// settle gives the wake-ups that Commit may have missed.
func (m *module) settle() {
	for _, l := range m.unfenced {
		l.unfenced = false
		l.fence.Do()
		l.Nudge()
	}
	m.unfenced = m.unfenced[:0]
}

func (m *module) Poll() (events int) {
	if len(m.unfenced) > 0 {
		m.settle()
	}
	if m.asked != nobody {
		m.holdBack()
	}
	for i, n := m.turn, len(m.sources); n > 0; i, n = i+1, n-1 {
		if i >= len(m.sources) {
			i = 0
		}
		s := &m.sources[i]
		for left := batch; left > 0 && s.Ready(); left-- {
			events++
			h, body, mark := s.Take()
			var more bool
			if l := s.sender; l != nil && body != nil && !l.dropped {
				more = m.sink.Deliver(l.rank, btl.Header(h), body)
			} else {
				more = m.sort(s, h, body, mark)
			}
			if s.Release() && s.sender != nil {
				s.sender.Nudge()
			}
			if !more {
				if l := s.sender; l != nil && !l.shared {
					l.out.PrepareAnswer(len(body))
				}
				m.turn = i + 1
				return events
			}
		}
	}
	return events
}

// holdBack is [link.holdBack] for a rank that does not know what the answer will be.
func (m *module) holdBack() {
	l := m.links[m.asked]
	if m.asked = nobody; l.in != nil && m.sink.Idle() {
		if m.lag.Wait() && !l.shared {
			l.out.Prepare(0)
		}
		m.lag.Note(l.in.Ready())
	}
}

// sort deals with a frame from the inbox, from a dropped peer, or that is
// damaged.
func (m *module) sort(s *source, h ring.Header, body []byte, mark uint16) (more bool) {
	l := s.sender
	if index := int(mark &^ moving); l == nil && index < len(m.links) {
		l = m.links[index]
	}
	switch {
	case l == nil || l.dropped:
	case body == nil, mark&moving != 0 && (h.A >= uint64(m.layout.rings) || len(m.sources) == cap(m.sources)):
		m.sink.Fail(l.rank, errors.New("it wrote a damaged frame to shared memory"))
	case mark&moving != 0:
		m.listen(l, int(h.A))
	default:
		return m.sink.Deliver(l.rank, btl.Header(h), body)
	}
	return true
}

func (m *module) Descriptor() int { return m.bell }

func (m *module) Arm() time.Duration {
	m.settle()
	if !m.armed {
		m.armed = true
		m.header.asleep.Store(1)
	} else if m.header.asleep.Load() == 0 {
		return 0 // The bell has been rung.
	}
	for i := range m.sources {
		if m.sources[i].Ready() {
			return 0
		}
	}
	limit := btl.Forever
	m.stuck = slices.DeleteFunc(m.stuck, func(l *link) bool {
		switch {
		case !l.failed || l.dropped:
			l.listed = false
		case l.shared:
			limit = min(limit, inboxNap)
			l.suspectHolder()
		case !l.out.WantRoom():
			limit = 0
		}
		// The framework repeats its claims before it arms again.
		l.failed = false
		return !l.listed
	})
	return limit
}

func (m *module) Disarm(readable bool) {
	m.armed = false
	m.header.asleep.Store(0)
	for n := 0; readable && n < batch; n++ {
		_, err := unix.Read(m.bell, m.datagram[:])
		readable = err == nil
	}
}

// Flushed need not wait for the receivers: a frame is in memory that they keep mapped.
func (m *module) Flushed() bool { return len(m.unfenced) == 0 }

func (m *module) Drop(rank int) {
	index, _ := slices.BinarySearch(m.job.Local, rank)
	m.links[index].dropped = true
}

func (m *module) Close() (err error) {
	if m.bell >= 0 {
		err = unix.Close(m.bell)
	}
	if m.segments != nil {
		err = errors.Join(err, m.segments.Close())
	}
	return err
}
