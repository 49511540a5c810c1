package fabric

// unusual are the default flags that a posting has to look at.
const unusual = flagTrigger | FlagInject | FlagMulticast | FlagPeek | FlagClaim

// usual reports whether one side of the endpoint can do an operation with no closer look.
func (e *Endpoint) usual(op *op, side *side, flags Flags) bool {
	return e.enabled && e.info.Caps&op.needs != 0 && side.usable && flags&unusual == 0
}

// single posts an operation whose C function takes one buffer, one to three more
// arguments, of which one is the peer, and the context. The usual case goes without a
// posting, whose steps cost as much as a short message. A posting takes all others, and
// words every refusal.
func (e *Endpoint) single(op *op, access Access, buf []byte, peer Addr, id uint64, more ...uintptr) error {
	f, path := e.fab, e.path
	f.mu.Lock()
	k, side, flags := transmit, &path.tx, e.txFlags
	if access == AccessRecv {
		k, side, flags = receive, &path.rx, e.rxFlags
	}
	var s *slot
	fn := e.function(op)
	if fn != 0 && e.usual(op, side, flags) && side.reports && !side.selective && !e.mrLocal &&
		uint64(len(buf)-1) < path.info.Endpoint.MaxMsgSize && (k == receive && peer == AddrAny || path.av == nil || path.av.has(peer)) {
		s = f.slots.take()
	}
	if s == nil {
		f.mu.Unlock()
		return e.begin(op, k, peer, nil, id).postSingle(access, buf, more)
	}
	s.op, s.id, s.flags, s.pin, s.path, s.state = op, id, flags, &buf[0], path, posted
	if k == receive {
		s.buf = buf
	}
	var args [8]uintptr // A literal would be built and then copied, and the copy waits for the stores.
	args[0], args[1], args[2], args[4] = e.fid, baseOf(buf), uintptr(len(buf)), more[0]
	args[5], args[6], args[7] = tail(more, s.context)
	var err error
	if result := fn.Hot(f.brief, args[:5+len(more)]...); result != 0 {
		if _, err = e.status(op, result); err != nil {
			f.slots.release(s)
		}
	}
	f.mu.Unlock()
	return err
}

func (p *posting) postSingle(access Access, buf []byte, more []uintptr) error {
	addr, size, desc := p.only(buf, access)
	a, b, c := tail(more, p.context)
	args := [...]uintptr{p.ep.fid, addr, size, desc, more[0], a, b, c}
	return p.post(args[:5+len(more)]...)
}

// tail puts the context behind the arguments that follow the first.
func tail(more []uintptr, context uintptr) (a, b, c uintptr) {
	switch len(more) {
	case 1:
		return context, 0, 0
	case 2:
		return more[1], context, 0
	}
	return more[1], more[2], context
}

// withData is single for an operation whose first further argument is completion data.
func (e *Endpoint) withData(op *op, buf []byte, peer Addr, id uint64, more ...uintptr) error {
	if err := e.checkData(op, uint64(more[0])); err != nil {
		return err
	}
	return e.single(op, AccessSend, buf, peer, id, more...)
}

// injectSingle is single for an injection. A function that takes no tag ignores it.
func (e *Endpoint) injectSingle(op *op, buf []byte, dest Addr, tag uint64) error {
	f := e.fab
	f.mu.Lock()
	if fn := e.function(op); fn != 0 && e.usual(op, &e.tx, e.txFlags) &&
		uint(len(buf)-1) < uint(e.info.Tx.InjectSize) && (e.av == nil || e.av.has(dest)) {
		f.posting.keep = buf
		_, err := e.status(op, fn.Hot(f.brief, e.fid, baseOf(buf), uintptr(len(buf)), uintptr(dest), uintptr(tag)))
		f.posting.keep = nil
		f.mu.Unlock()
		return err
	}
	f.mu.Unlock()
	p := e.inject(op, dest)
	addr, size, _ := p.only(buf, AccessSend)
	return p.post(e.fid, addr, size, uintptr(dest), uintptr(tag))
}
