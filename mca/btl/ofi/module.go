package ofi

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/gomca/gomca/fabric"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/msgbuf"
)

const (
	// batch bounds the completions that one poll takes.
	batch = 32
	// maxSleep bounds every sleep, since some providers can lose a wake-up.
	maxSleep = 100 * time.Millisecond
	// Where nothing will signal, sleeps double between these.
	minNap, maxNap = 100 * time.Microsecond, 2 * time.Millisecond
	// patience is how long a peer may hold things up before it is watched.
	patience = 20 * time.Millisecond
	// One read in yieldEvery, if it is empty, looks whether yieldAfter has passed.
	yieldEvery, yieldAfter = 256, 7 * time.Millisecond
)

// The id of an operation is its class, a generation and an index.
const (
	classRecv = iota + 1
	classSend
	classOp
	classProbe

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

	oneSided
	receiver
	completions [batch]fabric.Completion
	unread      []fabric.Completion // the rest of those

	packets  [txPackets]packet
	free     []*packet
	short    []byte // to build a packet in that is injected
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
	m.short = make([]byte, min(d.info.Tx.InjectSize, btl.MinBody))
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
		m.spent = append(m.spent, i)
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
	return m.postReceives()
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

func (m *module) Poll() (events int) {
	if m.guard != nil {
		m.guard.poll()
	}
	// A peer's access that the provider serves leaves no completion. The wake-up is
	// the only sign of it, and more are likely to follow.
	if m.roused {
		m.roused, events = false, 1
	}
	if len(m.pending) > 0 {
		events += m.flushAll()
	}
	if m.from != nil {
		if events++; !m.deliver() {
			return events
		}
	}
	if len(m.unread) == 0 && !m.read() {
		return events + m.reportFailures()
	}
	for more := true; more && len(m.unread) > 0; events++ {
		c := &m.unread[0]
		m.unread = m.unread[1:]
		switch index := int(c.ID & indexMask); c.ID >> classShift {
		case classSend:
			m.packets[index].complete(c)
		case classOp:
			m.ops[index].complete(c)
		case classProbe:
			m.guard.probeReturned()
		default:
			if m.receive(c); m.from != nil {
				more = m.deliver()
			}
		}
	}
	return events
}

// yieldIfDue goes through Go's scheduler before the runtime would force that. When
// it finds a goroutine in C at the end of its 10 ms, it takes the processor away
// and then wakes every 20 µs for a while, which on a full host costs a tenth of all.
func (m *module) yieldIfDue() {
	if now := time.Now(); now.Sub(m.yielded) > yieldAfter {
		m.yielded = now
		runtime.Gosched()
	}
}

// read fills m.unread, and reports whether there was anything.
func (m *module) read() bool {
	if m.guard != nil && m.guard.jammed {
		m.spent = m.spent[:0]
		return false
	}
	var err error
	if len(m.spent) > 0 {
		err = m.postReceives()
	}
	var n int
	if err == nil {
		n, err = m.cq.Read(m.completions[:])
	}
	if err != nil {
		m.failAll(err)
	}
	m.unread = m.completions[:n]
	if m.reads++; n > 0 {
		m.nap = minNap
	} else if m.reads%yieldEvery == 0 {
		m.yieldIfDue()
	}
	return n > 0
}

// flushAll posts what links have held back or the provider had no room for.
func (m *module) flushAll() (events int) {
	for i := 0; i < len(m.pending); i++ { //nolint:intrange // completions may add links
		events += m.pending[i].flush()
	}
	m.pending = slices.DeleteFunc(m.pending, func(l *link) bool {
		l.pending = l.hasWork()
		return !l.pending
	})
	return events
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

func (m *module) Descriptor() int {
	if m.bell != nil {
		return m.bell.socket
	}
	return m.fd
}

func (m *module) Arm() time.Duration {
	// A packet that went out may be what a Claim was waiting for.
	if m.flushAll() > 0 || m.from != nil || len(m.unread)+len(m.ailing) > 0 {
		return 0
	}
	if m.bell != nil && !m.bell.arm() {
		return 0
	}
	if m.fd < 0 || len(m.spent) > 0 {
		if m.read() {
			return 0
		}
	}
	if m.fd >= 0 {
		if safe, err := m.fabric.TryWait(m.cq); err != nil {
			return m.nap
		} else if !safe {
			return 0
		}
	}
	// Nothing tells when the provider has room again, or has made a connection.
	waiting := len(m.pending)+len(m.spent) > 0
	for _, l := range m.pending {
		l.suspect()
	}
	if m.bell != nil && m.inFlight > 0 {
		waiting = true
		for _, l := range m.links {
			if l != nil && l.inFlight > 0 {
				l.ring()
				l.suspect()
			}
		}
	}
	if waiting || m.Descriptor() < 0 {
		return m.nap
	}
	return maxSleep
}

func (m *module) Disarm(readable bool) {
	m.nap, m.roused = min(2*m.nap, maxNap), readable
	if m.bell != nil {
		m.bell.disarm(readable)
	}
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
		"bytes_read", m.bytesRead, "bytes_written", m.bytesWritten, "writes_with_data", m.writesWithData, "atomics", m.atomics)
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
