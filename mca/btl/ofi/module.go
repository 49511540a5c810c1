package ofi

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gomca/gomca/fabric"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/msgbuf"
)

// patience is how long a peer may hold things up before it is watched.
const patience = 20 * time.Millisecond

// The id of an operation is its class, a generation and an index.
const (
	classRecv = iota + 1
	classSend
	classOp
	classProbe
	classLoan
	classBooking

	classShift, generationShift = 56, 16
	indexMask                   = 1<<generationShift - 1
)

// renew returns the id for the next use of the same index, so that a completion
// that comes after its peer was dropped is not taken for a later operation's.
func renew(id uint64) uint64 {
	const generations = 1<<classShift - 1<<generationShift
	return id&^generations | (id+1<<generationShift)&generations
}

type module struct {
	*device
	params *mca.Params
	job    *btl.Job
	sink   *btl.Sink
	cookie uint32
	links  []*link // by rank
	bell   *bell   // nil unless the provider is shm
	guard  *guard  // likewise
	lanes  []*lane

	bytesLent, bytesBooked int

	oneSided
	receiver
	completions [batch]fabric.Completion
	unread      []fabric.Completion // the rest of those

	packets  [txPackets]packet
	free     []*packet
	inFlight int
	pending  []*link // those with something to post
	ailing   []*link // those with an error that is yet to be reported
	nap      time.Duration
	roused   bool      // the descriptor has ended a sleep since the last poll
	closing  time.Time // when Flushed was first called

	reads   uint // of the queue
	yielded time.Time
}

func newModule(params *mca.Params, job *btl.Job, d *device) *module {
	m := &module{device: d, params: params, job: job, sink: job.Sink, cookie: rand.Uint32(), links: make([]*link, job.Size), nap: minNap}
	m.dataBits = 8 * d.info.Domain.CQDataSize
	for i := range m.packets {
		m.packets[i] = packet{id: classSend<<classShift | uint64(i), bytes: d.packetAt(d.rxPackets + i)}
		m.free = append(m.free, &m.packets[i])
	}
	for i := range m.ops {
		m.ops[i] = operation{m: m, id: classOp<<classShift | uint64(i), scratch: d.scratchAt(i)}
		m.freeOps = append(m.freeOps, &m.ops[i])
	}
	for i := range d.rxPackets {
		m.addInbox(inbox{bytes: d.packetAt(i)})
	}
	return m
}

func (m *module) open(ctx context.Context, jamAfter time.Duration) (err error) {
	if m.provider() == "shm" {
		housemates.join(m.job)
		if m.bell, err = newBell(ctx, m.job.Registry); err != nil {
			return err
		}
		m.guard = newGuard(m, jamAfter)
	}
	return m.postInboxes()
}

// dialect is what two ranks must have in common to understand each other.
func (m *module) dialect() string {
	if m.provider() == "shm" {
		return "shm of libfabric " + m.lib.Version().String()
	}
	return m.provider()
}

func (m *module) Address() *msgbuf.Buffer {
	b := msgbuf.New().PackString(m.dialect()).PackUint32(uint32(m.info.AddrFormat)).PackByte(byte(m.features))
	b.PackBytes(m.name).PackUint32(m.cookie).PackInt(m.packetSize)
	if m.bell != nil {
		m.bell.pack(b)
	}
	return b
}

func (m *module) Link(rank int, address *msgbuf.Buffer) (btl.Link, error) {
	if rank == m.job.Rank {
		return nil, fmt.Errorf("%w: it is this rank", btl.ErrOutOfScope)
	}
	if m.provider() == "shm" {
		if err := m.reachesByShm(rank); err != nil {
			return nil, err
		}
	}
	dialect, format, features := address.UnpackString(), address.UnpackUint32(), address.UnpackByte()
	name, cookie, packetSize := address.UnpackBytes(), address.UnpackUint32(), address.UnpackInt()
	switch {
	case address.Err() != nil:
		return nil, address.Err()
	case dialect != m.dialect():
		return nil, fmt.Errorf("this rank has provider %s and the peer %s; set btl_ofi_provider_include", m.dialect(), dialect)
	case fabric.AddrFormat(format) != m.info.AddrFormat || btl.Features(features) != m.features || packetSize < overhead+btl.MinBody:
		return nil, fmt.Errorf("the peer's device of provider %s has another kind of address or other abilities; set btl_ofi_domain", dialect)
	}
	l := &link{m: m, rank: rank, cookie: cookie, packetSize: min(packetSize&^7, m.packetSize)}
	var err error
	if m.bell != nil {
		if l.bell, err = m.bell.attach(address); err != nil {
			return nil, err
		}
	}
	if err = address.End(); err != nil {
		return nil, err
	}
	if l.addr, err = m.av.Insert(name); err != nil {
		return nil, err
	}
	m.links[rank] = l
	return l, nil
}

func (m *module) Start(ranks []int) error {
	for rank := range m.links {
		if _, served := slices.BinarySearch(ranks, rank); !served {
			m.links[rank] = nil
		}
	}
	if m.bell != nil {
		return errors.Join(m.guard.start(), m.bell.segment.Unlink())
	}
	return nil
}

func (m *module) failAll(err error) {
	for _, l := range m.links {
		if l != nil {
			l.fail(err)
		}
	}
}

// reportFailures is called when the queue is empty, and so all that the peers sent
// before they failed has been delivered.
func (m *module) reportFailures() (events int) {
	for _, l := range m.ailing {
		m.sink.Fail(l.rank, l.err)
		events++
	}
	m.ailing = m.ailing[:0]
	return events
}

// Flushed has the peers acknowledge what they were sent. A provider's own
// completion only says that the bytes have left our buffer.
func (m *module) Flushed() bool {
	if m.closing.IsZero() {
		m.closing = time.Now()
	}
	late, flushed := time.Since(m.closing) > patience, true
	for _, l := range m.links {
		if l != nil && !l.settle(late) {
			flushed = false
		}
	}
	return flushed
}

func (m *module) Drop(rank int) {
	l := m.links[rank]
	m.links[rank] = nil
	if m.from == l {
		m.from, m.frames = nil, nil
	}
	l.early, l.waiting, l.ops, l.owes = nil, nil, nil, false
	if l.lane != nil {
		if err := l.lane.close(); err != nil {
			m.failAll(fmt.Errorf("close the lane to a lost rank: %w", err))
		}
	}
	// The provider may never report on these. If it still reads a packet that has
	// been put to other use, the cookie keeps the receiver from believing it.
	for i := range m.packets {
		if p := &m.packets[i]; p.link == l {
			p.release()
		}
	}
	reading := false
	for i := range m.ops {
		if o := &m.ops[i]; o.link == l {
			reading = reading || o.fills()
			o.abandon()
		}
	}
	m.inFlight -= l.inFlight
	switch {
	case l.inFlight == 0:
	case m.traits.rxm:
		_ = m.av.Remove(l.addr) // It ends the connection, and there is no other way to try.
	case m.guard != nil:
		m.guard.dropped(rank, reading)
	case reading:
		m.recallReads()
	}
}

func (m *module) Close() error {
	m.params.Logger().Info("closing", "rank", m.job.Rank,
		"bytes_read", m.bytesRead, "bytes_written", m.bytesWritten, "writes_with_data", m.writesWithData, "atomics", m.atomics,
		"bytes_lent", m.bytesLent, "bytes_booked", m.bytesBooked)
	var err error
	if m.bell != nil {
		m.guard.stop()
		err = m.bell.close()
	}
	if m.provider() == "shm" {
		return errors.Join(err, housemates.leave(m.job, m.device))
	}
	return errors.Join(err, m.close())
}
