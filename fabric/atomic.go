package fabric

// AtomicArgs describes an atomic operation in full (struct fi_msg_atomic, with
// the arrays that go beside it).
type AtomicArgs[T Number] struct {
	Op      AtomicOp
	Bufs    [][]T // the operands; for AtomicRead only their lengths count
	Compare [][]T // for CompareAtomicMsg
	Result  [][]T // for FetchAtomicMsg and CompareAtomicMsg
	Peer    Addr
	Remote  []Span // in elements
	Data    uint64 // sent with FlagRemoteCQData
	ID      uint64
}

// The arrays of a slot that an atomic operation uses.
const operands, results, comparands = 0, 1, 2

// checkAtomic refuses what the endpoint cannot do to count elements of T, and
// other arrays that are not of that length. It returns T's datatype.
func checkAtomic[T Number](p *posting, class AtomicClass, op AtomicOp, count int, others ...int) uintptr {
	typ := datatypeOf[T]()
	if p.err != nil {
		return 0
	}
	limit, err := p.ep.atomicLimit(class, typ, op)
	switch {
	case err != nil:
		p.refuse(errNotSupp, "operation %d on %T", op, T(0))
	case count == 0:
		p.refuse(ErrInvalid, "no elements")
	case count > limit:
		p.refuse(ErrMsgSize, "%d elements, where %d are allowed", count, limit)
	}
	for _, n := range others {
		if n != count {
			p.refuse(ErrInvalid, "%d operands, but an array of %d beside them", count, n)
		}
	}
	p.size = count * sizeOf[T]()
	return uintptr(typ)
}

func elements[T any](bufs [][]T) (n int) {
	for _, buf := range bufs {
		n += len(buf)
	}
	return n
}

// Atomic applies op to elements of a peer's region, each atomically, with the
// elements of buf as operands (fi_atomic).
func Atomic[T Number](e *Endpoint, op AtomicOp, buf []T, peer Addr, to Remote, id uint64) error {
	p := e.transmit(opAtomic, peer, id)
	addr, desc := p.buffer(Bytes(buf), AccessWrite)
	typ := checkAtomic[T](p, ClassWrite, op, len(buf))
	return p.post(e.fid, addr, uintptr(len(buf)), desc,
		uintptr(peer), uintptr(to.Addr), uintptr(to.Key), typ, uintptr(op), p.context)
}

// AtomicV is Atomic from several buffers (fi_atomicv).
func AtomicV[T Number](e *Endpoint, op AtomicOp, bufs [][]T, peer Addr, to Remote, id uint64) error {
	p := e.transmit(opAtomicV, peer, id)
	iov, desc, count := vector(p, operands, bufs, AccessWrite)
	typ := checkAtomic[T](p, ClassWrite, op, elements(bufs))
	return p.post(e.fid, iov, desc, count,
		uintptr(peer), uintptr(to.Addr), uintptr(to.Key), typ, uintptr(op), p.context)
}

// AtomicMsg is Atomic with flags and several remote spans (fi_atomicmsg).
func AtomicMsg[T Number](e *Endpoint, a *AtomicArgs[T], flags Flags) error {
	p := e.withFlags(opAtomicMsg, transmit, a.Peer, flags, a.ID)
	msg := a.describe(p, ClassWrite)
	return p.post(e.fid, msg, uintptr(flags))
}

// InjectAtomic is Atomic in the manner of [Endpoint.Inject] (fi_inject_atomic).
func InjectAtomic[T Number](e *Endpoint, op AtomicOp, buf []T, peer Addr, to Remote) error {
	p := e.inject(opInjectAtomic, peer)
	addr, _ := p.buffer(Bytes(buf), AccessWrite)
	typ := checkAtomic[T](p, ClassWrite, op, len(buf))
	return p.post(e.fid, addr, uintptr(len(buf)), uintptr(peer), uintptr(to.Addr), uintptr(to.Key), typ, uintptr(op))
}

// FetchAtomic is Atomic that also puts the old values in result
// (fi_fetch_atomic). For [AtomicRead], buf may be nil.
func FetchAtomic[T Number](e *Endpoint, op AtomicOp, buf, result []T, peer Addr, to Remote, id uint64) error {
	p := e.transmit(opFetch, peer, id)
	count := len(buf)
	if op == AtomicRead {
		buf, count = nil, len(result)
	}
	addr, desc := p.buffer(Bytes(buf), AccessWrite)
	resultAddr, resultDesc := p.buffer(Bytes(result), AccessRead)
	typ := checkAtomic[T](p, ClassFetch, op, count, len(result))
	return p.post(e.fid, addr, uintptr(count), desc, resultAddr, resultDesc,
		uintptr(peer), uintptr(to.Addr), uintptr(to.Key), typ, uintptr(op), p.context)
}

// FetchAtomicV is FetchAtomic with several buffers (fi_fetch_atomicv). For
// [AtomicRead], only the lengths of bufs count.
func FetchAtomicV[T Number](e *Endpoint, op AtomicOp, bufs, result [][]T, peer Addr, to Remote, id uint64) error {
	p := e.transmit(opFetchV, peer, id)
	iov, desc, count := vector(p, operands, bufs, AccessWrite)
	resultIOV, resultDesc, resultCount := vector(p, results, result, AccessRead)
	typ := checkAtomic[T](p, ClassFetch, op, elements(bufs), elements(result))
	return p.post(e.fid, iov, desc, count, resultIOV, resultDesc, resultCount,
		uintptr(peer), uintptr(to.Addr), uintptr(to.Key), typ, uintptr(op), p.context)
}

// FetchAtomicMsg is FetchAtomic with flags and several remote spans
// (fi_fetch_atomicmsg).
func FetchAtomicMsg[T Number](e *Endpoint, a *AtomicArgs[T], flags Flags) error {
	p := e.withFlags(opFetchMsg, transmit, a.Peer, flags, a.ID)
	resultIOV, resultDesc, resultCount := vector(p, results, a.Result, AccessRead)
	msg := a.describe(p, ClassFetch, elements(a.Result))
	return p.post(e.fid, msg, resultIOV, resultDesc, resultCount, uintptr(flags))
}

// CompareAtomic replaces each element that stands in the relation op to the one
// of compare with the one of buf, and puts the old values in result
// (fi_compare_atomic).
func CompareAtomic[T Number](e *Endpoint, op AtomicOp, buf, compare, result []T, peer Addr, to Remote, id uint64) error {
	p := e.transmit(opCompare, peer, id)
	addr, desc := p.buffer(Bytes(buf), AccessWrite)
	compareAddr, compareDesc := p.buffer(Bytes(compare), AccessWrite)
	resultAddr, resultDesc := p.buffer(Bytes(result), AccessRead)
	typ := checkAtomic[T](p, ClassCompare, op, len(buf), len(compare), len(result))
	return p.post(e.fid, addr, uintptr(len(buf)), desc, compareAddr, compareDesc, resultAddr, resultDesc,
		uintptr(peer), uintptr(to.Addr), uintptr(to.Key), typ, uintptr(op), p.context)
}

// CompareAtomicV is CompareAtomic with several buffers (fi_compare_atomicv).
func CompareAtomicV[T Number](e *Endpoint, op AtomicOp, bufs, compare, result [][]T, peer Addr, to Remote, id uint64) error {
	p := e.transmit(opCompareV, peer, id)
	iov, desc, count := vector(p, operands, bufs, AccessWrite)
	compareIOV, compareDesc, compareCount := vector(p, comparands, compare, AccessWrite)
	resultIOV, resultDesc, resultCount := vector(p, results, result, AccessRead)
	typ := checkAtomic[T](p, ClassCompare, op, elements(bufs), elements(compare), elements(result))
	return p.post(e.fid, iov, desc, count, compareIOV, compareDesc, compareCount, resultIOV, resultDesc, resultCount,
		uintptr(peer), uintptr(to.Addr), uintptr(to.Key), typ, uintptr(op), p.context)
}

// CompareAtomicMsg is CompareAtomic with flags and several remote spans
// (fi_compare_atomicmsg).
func CompareAtomicMsg[T Number](e *Endpoint, a *AtomicArgs[T], flags Flags) error {
	p := e.withFlags(opCompareMsg, transmit, a.Peer, flags, a.ID)
	compareIOV, compareDesc, compareCount := vector(p, comparands, a.Compare, AccessWrite)
	resultIOV, resultDesc, resultCount := vector(p, results, a.Result, AccessRead)
	msg := a.describe(p, ClassCompare, elements(a.Compare), elements(a.Result))
	return p.post(e.fid, msg, compareIOV, compareDesc, compareCount, resultIOV, resultDesc, resultCount, uintptr(flags))
}

// describe writes the struct fi_msg_atomic and returns its address.
func (a *AtomicArgs[T]) describe(p *posting, class AtomicClass, others ...int) uintptr {
	n := elements(a.Bufs)
	iov, desc, count := vector(p, operands, a.Bufs, AccessWrite)
	typ := checkAtomic[T](p, class, a.Op, n, others...)
	remote, data := p.spans(a.Remote, n), p.optionalData(a.Data)
	v := p.vectors()
	if v == nil {
		return 0
	}
	v.atomic = cMsgAtomic{
		iov: iov, desc: desc, count: count, addr: a.Peer, rmaIOV: remote, rmaCount: len(a.Remote),
		datatype: datatype(typ), op: a.Op, context: p.context, data: data,
	}
	return addressOf(&v.atomic)
}
