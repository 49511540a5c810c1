package fabric

import (
	"bytes"
	"context"
	"errors"

	"github.com/gomca/gomca/internal/dl"
)

// maxEventSize is more than any provider's event takes, with its connection data.
const maxEventSize = 4096

// EQ is an event queue (struct fid_eq), which reports on connections and groups.
type EQ struct{ waitable }

// EQAttr describes an event queue (struct fi_eq_attr).
type EQAttr struct {
	Size     int  // zero leaves it to the provider
	Writable bool // whether Write may be used
	Wait     WaitObj
	WaitSet  *WaitSet // in place of Wait
}

// Event is an entry of an event queue.
type Event struct {
	Type   EventType // meaningless if Err is set
	Object Object    // that the event is about; nil if it has been closed
	Info   *Info     // of an EventConnRequest
	Param  []byte    // what the peer sent with its request, acceptance or rejection
	Data   uint64    // of an EventNotify
	Err    error     // an *Error, if what was asked for failed
}

// OpenEQ opens an event queue (fi_eq_open).
func (f *Fabric) OpenEQ(attr EQAttr) (*EQ, error) {
	q := new(EQ)
	c, addr := place(&q.mem, cEQAttr{size: max(attr.Size, 0)})
	if attr.Writable {
		c.flags = FlagWrite
	}
	f.lock()
	defer f.unlock()
	return opened(q, f.openWaitable(q, opEQOpen, addr, attr.Wait, attr.WaitSet, &c.waitObj, &c.waitSet))
}

// Read returns the next event, or nil if there is none (fi_eq_read). A failure is
// an event with Err set (fi_eq_readerr); the error that Read returns is of the
// queue itself.
func (q *EQ) Read() (*Event, error) {
	var mem arena
	defer mem.free()
	typ, typAddr := place(&mem, EventType(0))
	buf := mem.alloc(maxEventSize)
	q.lock()
	defer q.unlock()
	n, err := q.count(opEQRead, typAddr, buf, maxEventSize, 0)
	switch {
	case errors.Is(err, ErrAgain):
		return nil, nil
	case errors.Is(err, errAvail):
		return q.readError(&mem)
	case err != nil:
		return nil, err
	}
	entry := dl.At[cEQEntry](buf)
	ev := &Event{Type: *typ, Object: q.fab.objects[entry.fid]}
	if *typ != EventConnRequest && *typ != EventConnected && *typ != EventShutdown {
		ev.Data = entry.data
		return ev, nil
	}
	if head := sizeOf[cEQCMEntry](); n > head {
		ev.Param = bytes.Clone(dl.Slice[byte](buf, n)[head:])
	}
	if addr := dl.At[cEQCMEntry](buf).info; *typ == EventConnRequest && addr != 0 {
		ev.Info = q.fab.lib.adopt(addr)
		ev.Info.Fabric.Provider = q.fab.provider // which providers leave out
		ev.Info.request = &request{listener: &object{fab: q.fab}, handle: dl.At[cInfo](addr).handle}
		if ev.Object != nil {
			ev.Info.request.listener = ev.Object.base()
		}
	}
	return ev, nil
}

func (q *EQ) readError(mem *arena) (*Event, error) {
	entry, addr := place(mem, cEQErrEntry{errData: mem.alloc(maxEventSize), errDataSize: maxEventSize})
	if err := q.call(opEQReadErr, addr, 0); err != nil {
		return nil, err
	}
	ev := &Event{
		Object: q.fab.objects[entry.fid],
		Err:    q.providerError(opEQStrError, "event", max(entry.err, -entry.err), entry.provErrno, entry.errData),
	}
	if n := entry.errDataSize; n > 0 && n < maxEventSize {
		ev.Param = bytes.Clone(dl.Slice[byte](entry.errData, n))
	}
	return ev, nil
}

// Wait is Read that waits for an event, as fi_eq_sread does. It returns early with
// the context's error or [ErrClosed].
func (q *EQ) Wait(ctx context.Context) (*Event, error) {
	var ev *Event
	err := q.wait(ctx, opEQRead, func() (ready bool, err error) {
		ev, err = q.Read()
		return ev != nil, err
	})
	return ev, err
}

// Write adds an [EventNotify] that carries data (fi_eq_write).
func (q *EQ) Write(data uint64) error {
	var mem arena
	defer mem.free()
	q.lock()
	defer q.unlock()
	_, addr := place(&mem, cEQEntry{fid: q.fid, data: data})
	return q.call(opEQWrite, uintptr(EventNotify), addr, uintptr(sizeOf[cEQEntry]()), 0)
}
