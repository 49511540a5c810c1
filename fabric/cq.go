package fabric

import (
	"context"

	"github.com/gomca/gomca/internal/dl"
)

// maxBatch is the most entries that one call of the provider returns.
const maxBatch = 64

// CQ is a completion queue (struct fid_cq). Under [ProgressManual], reading it is
// what moves data, also that of peers' reads and writes.
type CQ struct {
	waitable
	tagged   bool
	stride   uintptr
	entries  uintptr // maxBatch of them
	sources  uintptr // as many addresses
	failure  uintptr // an error entry
	canceled *Error  // of the last operation that the program cancelled
	backlogs []*backlog
}

// CQAttr describes a completion queue (struct fi_cq_attr).
type CQAttr struct {
	Size    int // zero leaves it to the provider
	Wait    WaitObj
	WaitSet *WaitSet // in place of Wait
}

// Completion reports the end of an operation, or a peer's write with data.
type Completion struct {
	ID       uint64 // as posted; zero if the entry belongs to no operation
	Flags    Flags
	Len      int    // of a received or peeked message
	Buf      []byte // the received bytes, if they went to a single buffer
	Data     uint64 // valid with FlagRemoteCQData
	Tag      uint64
	Source   Addr  // from ReadFrom and WaitFrom; otherwise AddrUnknown
	Overflow int   // the bytes lost with ErrTruncated, if the provider says
	Err      error // an *Error, if the operation failed
}

// OpenCQ opens a completion queue (fi_cq_open).
func (d *Domain) OpenCQ(attr CQAttr) (*CQ, error) {
	q := &CQ{tagged: d.info.Caps&CapTagged != 0, stride: uintptr(sizeOf[cCQDataEntry]())}
	c, addr := place(&q.mem, cCQAttr{size: max(attr.Size, 0), format: cqFormatData})
	if q.tagged {
		c.format, q.stride = cqFormatTagged, uintptr(sizeOf[cCQTaggedEntry]())
	}
	q.entries, q.sources = q.mem.alloc(maxBatch*sizeOf[cCQTaggedEntry]()), q.mem.alloc(maxBatch*sizeOf[Addr]())
	_, q.failure = place(&q.mem, cCQErrEntry{})
	q.cleanups = append(q.cleanups, q.drained)
	d.lock()
	defer d.unlock()
	return opened(q, d.openWaitable(q, opCQOpen, addr, attr.Wait, attr.WaitSet, &c.waitObj, &c.waitSet))
}

// Read fills out with completions and returns how many, which is zero if there
// are none (fi_cq_read). A failed operation is a completion with Err set
// (fi_cq_readerr); the error that Read returns is of the queue itself.
func (q *CQ) Read(out []Completion) (int, error) { return q.read(opCQRead, out, 0) }

// Spin is Read that asks again, up to retries times, while there is nothing. It notices
// an entry sooner than a loop of Reads, and other calls on the fabric wait meanwhile.
func (q *CQ) Spin(out []Completion, retries int) (int, error) { return q.read(opCQRead, out, retries) }

// ReadFrom is Read that also gives each message's source, under [CapSource]
// (fi_cq_readfrom).
func (q *CQ) ReadFrom(out []Completion) (int, error) { return q.read(opCQReadFrom, out, 0) }

// Wait is Read that waits for at least one completion, as fi_cq_sread does. It
// returns early with the context's error, [ErrSignaled] or [ErrClosed].
func (q *CQ) Wait(ctx context.Context, out []Completion) (int, error) {
	return q.waitRead(ctx, opCQRead, out)
}

// WaitFrom is ReadFrom that waits as [CQ.Wait] does.
func (q *CQ) WaitFrom(ctx context.Context, out []Completion) (int, error) {
	return q.waitRead(ctx, opCQReadFrom, out)
}

func (q *CQ) waitRead(ctx context.Context, op *op, out []Completion) (int, error) {
	if n, err := q.read(op, out, 0); n > 0 || err != nil || len(out) == 0 {
		return n, err
	}
	var n int
	err := q.wait(ctx, op, func() (ready bool, err error) {
		n, err = q.read(op, out, 0)
		return n > 0, err
	})
	return n, err
}

// Signal ends the waits on the queue with [ErrSignaled], or the next one if there
// is none, and makes its descriptor readable (fi_cq_signal).
func (q *CQ) Signal() error {
	q.lock()
	defer q.unlock()
	q.signaled = len(q.sleepers) == 0
	q.wake(ErrSignaled)
	if q.fd < 0 && q.fid != 0 {
		return nil
	}
	return q.call(opCQSignal)
}

func (q *CQ) read(op *op, out []Completion, retries int) (n int, err error) {
	f := q.fab
	f.mu.Lock()
	var poll dl.Poll // A literal would be built and then copied.
	poll.Func, poll.Retries = q.function(op), retries
	poll.Args[0], poll.Args[1], poll.Args[2], poll.Args[3] = q.fid, q.entries, uintptr(min(len(out), maxBatch)), q.sources
	switch {
	case poll.Func == 0:
		err = q.missing(op)
		f.mu.Unlock()
		return 0, err
	case f.brief:
		poll.Hot()
	default:
		poll.Direct()
	}
	if result := poll.Result; uint(int32(result)-1) < uint(len(out)) {
		n = int(int32(result))
		for i := range n {
			q.complete(&out[i], dl.At[cCQTaggedEntry](q.entries+uintptr(i)*q.stride), 0)
			if op == opCQReadFrom {
				out[i].Source = dl.Slice[Addr](q.sources, maxBatch)[i]
			}
		}
	} else if Errno(-int32(result)) != ErrAgain || len(q.backlogs) > 0 {
		n, err = q.readNothing(op, out, result)
	}
	f.mu.Unlock()
	return n, err
}

// readNothing follows a read that gave no entries.
func (q *CQ) readNothing(op *op, out []Completion, result uintptr) (int, error) {
	switch n := int32(result); {
	case len(out) == 0 && (n >= 0 || Errno(-n) == ErrAgain || Errno(-n) == errAvail):
		return 0, nil
	case n == 0, Errno(-n) == ErrAgain:
		q.drained()
		return 0, nil
	case Errno(-n) == errAvail:
		return q.readError(&out[0])
	}
	return q.status(op, result)
}

func (q *CQ) readError(c *Completion) (int, error) {
	entry := dl.At[cCQErrEntry](q.failure)
	*entry = cCQErrEntry{}
	if _, err := q.count(opCQReadErr, q.failure, 0); err != nil {
		if err == ErrAgain { //nolint:errorlint // it comes bare
			err = nil
		}
		return 0, err
	}
	errno := max(entry.err, -entry.err) // some providers negate it
	if errno == 0 {
		errno = errOther
	}
	name, canceled := "an operation with no context", false
	if s := q.fab.slots.find(entry.context); s != nil {
		name, canceled = s.op.name, s.canceled && errno == ErrCanceled
	}
	q.complete(c, &entry.cCQTaggedEntry, errno)
	c.Overflow = entry.overflow
	if !canceled {
		c.Err = q.providerError(opCQStrError, name, errno, entry.provErrno, entry.errData)
		return 1, nil
	}
	if q.canceled == nil || q.canceled.Op != name {
		q.canceled = &Error{Provider: q.fab.provider, Op: name, Err: errno}
	}
	c.Err = q.canceled
	return 1, nil
}

// complete converts an entry, and ends its operation.
func (q *CQ) complete(c *Completion, entry *cCQTaggedEntry, errno Errno) {
	s := q.fab.slots.find(entry.context) // before the stores, which its loads would wait for
	*c = Completion{Flags: entry.flags, Len: entry.len, Data: entry.data, Source: AddrUnknown}
	if q.tagged {
		c.Tag = entry.tag
	}
	if s == nil {
		return
	}
	c.ID = s.id
	multi := s.flags&FlagMultiRecv != 0
	if s.buf != nil && s.flags&(FlagPeek|FlagDiscard) == 0 && entry.flags&FlagRemoteWrite == 0 {
		var offset uintptr
		if multi {
			offset = entry.buf - baseOf(s.buf)
		}
		if offset <= uintptr(len(s.buf)) {
			rest := s.buf[offset:]
			c.Buf = rest[:min(uint(entry.len), uint(len(rest)))]
		}
	}
	switch {
	case s.state != posted:
	case multi && entry.flags&FlagMultiRecv == 0 && errno != ErrCanceled:
	case s.flags&(FlagPeek|FlagClaim) == FlagPeek|FlagClaim && errno == 0:
		s.letGo()
		s.state = claimed
		if s.path.claimed == nil {
			s.path.claimed = map[uint64]*slot{}
		}
		s.path.claimed[s.id] = s
	default:
		q.fab.slots.release(s)
	}
}

// drained notes that the queue holds nothing of endpoints that have been closed.
func (q *CQ) drained() {
	for _, b := range q.backlogs {
		q.fab.slots.drained(b)
	}
	q.backlogs = nil
}

// providerError makes the error of a queue's entry, in the provider's own words
// if it has any.
func (o *object) providerError(strerror *op, name string, errno Errno, provErrno int32, errData uintptr) error {
	err := &Error{Provider: o.fab.provider, Op: name, Err: errno}
	if provErrno != 0 && Errno(max(provErrno, -provErrno)) != errno {
		const size = 256
		var mem arena
		defer mem.free()
		text, _ := o.raw(strerror, uintptr(provErrno), errData, mem.alloc(size+1), size)
		err.Detail = dl.GoString(text)
	}
	return err
}
