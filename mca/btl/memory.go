package btl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/hugepage"
	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/shmem"
)

// memory holds what Alloc has made. A peer on this host maps a segment when it
// is first told an address in it.
type memory struct {
	manager *shmem.Manager // opened at first need
	arenas  []*arena       // by address
	open    *arena         // the one that small blocks come from
	blocks  map[span]*arena
	closed  bool
}

// span is a range of some process's addresses.
type span struct {
	start uint64
	size  int
}

func (r span) compare(address uint64) int {
	if address >= r.start && address-r.start < uint64(r.size) {
		return 0
	}
	return cmp.Compare(r.start, address)
}

func (r span) holds(address uint64, n int) bool { return uint64(n) <= r.start+uint64(r.size)-address }

// arena is a segment of ours.
type arena struct {
	span
	segment *shmem.Segment
	used    int
	blocks  int
	told    map[*Peer]uint64 // the number of the frame that announced it
}

// place returns the offset of the next block. A long one starts a page, since a copy
// is slow if its destination lies a little further into a page than its source.
func (a *arena) place(size int) int {
	if size < page/2 {
		return a.used
	}
	return (a.used + page - 1) &^ (page - 1)
}

// mapping is a segment of a peer's.
type mapping struct {
	span
	segment *shmem.Segment
	bytes   []byte
	reached bool // Reach has handed out some of it
}

// Blocks of up to a quarter of arenaSize share a segment, and so a descriptor.
const arenaSize = 256 << 10

func (e *Endpoint) segments() (_ *shmem.Manager, err error) {
	if e.memory.manager == nil {
		e.memory.manager, err = shmem.Open(context.Background(), e.job.Registry, "")
	}
	return e.memory.manager, err
}

// Alloc returns n zeroed bytes, aligned to a cache line, that peers on this host
// can map. Transfers to and from them need no system call. They stay valid until
// Free, also after Close.
func (e *Endpoint) Alloc(n int) ([]byte, error) {
	if n < 0 || n > shmem.MaxSize {
		return nil, fmt.Errorf("cannot allocate %d bytes", n)
	}
	e.Lock()
	defer e.Unlock()
	m := &e.memory
	if e.closed {
		return nil, ErrClosed
	} else if n == 0 {
		return nil, nil
	}
	size := (n + cacheLine - 1) &^ (cacheLine - 1)
	a, small := m.open, size <= arenaSize/4
	if !small || a == nil || a.place(size)+size > a.size {
		var err error
		if a, err = e.newArena(size, small); err != nil {
			return nil, err
		}
	}
	at := a.place(size)
	block := a.segment.Bytes()[at:][:n:n]
	a.used = at + size
	a.blocks++
	m.blocks[span{datatype.Address(block), n}] = a
	return block, nil
}

func (e *Endpoint) newArena(size int, shared bool) (*arena, error) {
	manager, err := e.segments()
	if err != nil {
		return nil, err
	}
	if shared {
		size = arenaSize
	}
	// Reserving many pages takes long, and messages must flow meanwhile.
	e.Unlock()
	segment, err := manager.CreateNameless(size)
	e.Lock()
	if e.closed {
		if err == nil {
			_ = segment.Close() // ErrClosed says more.
		}
		return nil, ErrClosed
	} else if err != nil {
		return nil, err
	}
	m := &e.memory
	a := &arena{span: span{datatype.Address(segment.Bytes()), size}, segment: segment, told: map[*Peer]uint64{}}
	i, _ := slices.BinarySearchFunc(m.arenas, a.start, (*arena).compare)
	m.arenas = slices.Insert(m.arenas, i, a)
	if shared {
		m.open = a
	}
	return a, nil
}

// Free releases a block from Alloc, which no operation may be using.
func (e *Endpoint) Free(block []byte) error {
	if cap(block) == 0 {
		return nil
	}
	e.Lock()
	defer e.Unlock()
	m, whole := &e.memory, span{datatype.Address(block), cap(block)}
	a := m.blocks[whole]
	if a == nil {
		return errors.New("the memory is not from Alloc, is only part of a block, or has been freed")
	}
	delete(m.blocks, whole)
	if a.blocks--; a.blocks > 0 {
		return nil
	}
	for p := range a.told {
		p.Send(Header{A: uint64(kindUnmap), B: a.start}, nil)
		p.mapsSent++
	}
	m.arenas = slices.DeleteFunc(m.arenas, func(other *arena) bool { return other == a })
	if m.open == a {
		m.open = nil
	}
	return errors.Join(a.segment.Close(), m.closeIfUnused())
}

// arenaOf returns nil unless buf is from Alloc.
func (m *memory) arenaOf(buf []byte) *arena {
	if i, found := slices.BinarySearchFunc(m.arenas, datatype.Address(buf), (*arena).compare); found {
		return m.arenas[i]
	}
	return nil
}

// Expose names buf for the peer, and reports whether it is memory from Alloc
// that the peer has now been told to map.
func (p *Peer) Expose(buf []byte) (where Remote, shared bool) {
	where.Address = datatype.Address(buf)
	a := p.e.memory.arenaOf(buf)
	if a == nil || !p.limits.Memory {
		return where, false
	}
	if where.Key = a.told[p]; where.Key == 0 {
		body, err := a.segment.Descriptor().Pack(msgbuf.New()).Bytes()
		if err != nil || len(body) > p.limits.MaxBody {
			return where, false
		}
		p.Send(Header{A: uint64(kindMap), B: a.start}, body)
		p.mapsSent++
		a.told[p], where.Key = p.mapsSent, p.mapsSent
	}
	return where, true
}

// NoteUse says that the peer might copy straight to or from buf. Ordinary memory that
// this keeps happening to is moved onto huge pages, with the same address and contents.
// Locked.
func (p *Peer) NoteUse(buf []byte) {
	if len(buf) < hugepage.Shortest || p.e.promoter == nil || p.copier == nil {
		return
	}
	if p.e.memory.arenaOf(buf) == nil && p.e.promoter.Note(buf) {
		p.chooser.doubt()
	}
}

// Announced returns a Remote.Key with which the peer's Reach waits for all that it
// has been told to map or unmap. An address that travels other than in a frame
// needs it, or the peer may take it for one in a segment that has been freed.
func (p *Peer) Announced() uint64 { return p.mapsSent }

// Reach returns n bytes of memory that the peer has exposed as shared, for loads
// and stores until the peer frees it, or this endpoint is closed and all its own
// blocks are freed. The result is nil if this process cannot map it.
func (p *Peer) Reach(ctx context.Context, where Remote, n int) ([]byte, error) {
	if p.mapsSeen < where.Key {
		p.Watch()
		if err := p.e.WaitUntil(ctx, func() bool { return p.mapsSeen >= where.Key || p.err != nil }); err != nil {
			return nil, err
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	if i, found := slices.BinarySearchFunc(p.mapped, where.Address, mapping.compare); found {
		p.mapped[i].reached = true
	}
	return p.resolve(where.Address, n), nil
}

// resolve returns our mapping of the peer's addresses, or nil.
func (p *Peer) resolve(address uint64, n int) []byte {
	i, found := slices.BinarySearchFunc(p.mapped, address, mapping.compare)
	if !found || !p.mapped[i].holds(address, n) {
		return nil
	}
	return p.mapped[i].bytes[address-p.mapped[i].start:][:n:n]
}

// onMap maps a segment if it can. If not, its bytes come some other way.
func (p *Peer) onMap(h Header, body []byte) {
	p.mapsSeen++
	manager, err := p.e.segments()
	if err != nil {
		return
	}
	segment, err := manager.Attach(shmem.UnpackDescriptor(msgbuf.From(body)))
	if err != nil {
		return
	}
	i, _ := slices.BinarySearchFunc(p.mapped, h.B, mapping.compare)
	p.mapped = slices.Insert(p.mapped, i, mapping{span: span{h.B, len(segment.Bytes())}, segment: segment, bytes: segment.Bytes()})
}

func (p *Peer) onUnmap(h Header, _ []byte) {
	p.mapsSeen++
	if i, found := slices.BinarySearchFunc(p.mapped, h.B, mapping.compare); found {
		_ = p.mapped[i].segment.Detach() // Unmapping what was mapped cannot fail.
		p.mapped = slices.Delete(p.mapped, i, i+1)
	}
}

// closeMemory unmaps the peers' segments. Ours last until they are freed, and so
// long do those in which a goroutine may be loading and storing without the lock.
func (e *Endpoint) closeMemory() (err error) {
	for rank := range e.peers {
		p := &e.peers[rank]
		for _, m := range p.mapped {
			if !m.reached {
				err = errors.Join(err, m.segment.Detach())
			}
		}
		p.mapped = nil
	}
	for _, a := range e.memory.arenas {
		err = errors.Join(err, a.segment.Unlink())
	}
	e.memory.closed = true
	return errors.Join(err, e.memory.closeIfUnused())
}

func (m *memory) closeIfUnused() error {
	if !m.closed || len(m.arenas) > 0 || m.manager == nil {
		return nil
	}
	return m.manager.Close()
}
