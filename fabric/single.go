package fabric

// unusual are the default flags that a posting has to look at.
const unusual = flagTrigger | FlagInject | FlagMulticast | FlagPeek | FlagClaim

// single posts an operation whose C function takes one buffer, the peer, up to two
// more arguments and the context. The usual case goes without a posting, whose steps
// cost as much as a short message. A posting takes all others, and words every refusal.
func (e *Endpoint) single(op *op, access Access, buf []byte, peer Addr, id uint64, more ...uintptr) error {
	f, path := e.fab, e.path
	f.mu.Lock()
	k, side, flags, fn := transmit, &path.tx, e.txFlags, e.function(op)
	if access == AccessRecv {
		k, side, flags = receive, &path.rx, e.rxFlags
	}
	var s *slot
	if fn != 0 && path.enabled && path.info.Caps&op.needs != 0 && side.usable && side.reports && !side.selective &&
		flags&unusual == 0 && !e.mrLocal && uint64(len(buf)-1) < path.info.Endpoint.MaxMsgSize &&
		(k == receive && peer == AddrAny || path.av == nil || path.av.has(peer)) {
		s = f.slots.take()
	}
	if s == nil {
		f.mu.Unlock()
		p := e.begin(op, k, peer, nil, id)
		addr, size, desc := p.only(buf, access)
		a, b, c := tail(more, p.context)
		args := [...]uintptr{e.fid, addr, size, desc, uintptr(peer), a, b, c}
		return p.post(args[:6+len(more)]...)
	}
	s.op, s.id, s.flags, s.pin, s.path, s.state = op, id, flags, &buf[0], path, posted
	if k == receive {
		s.buf = buf
	}
	a, b, c := tail(more, s.context)
	args := [...]uintptr{e.fid, baseOf(buf), uintptr(len(buf)), 0, uintptr(peer), a, b, c}
	var err error
	if result := fn.Hot(f.brief, args[:6+len(more)]...); result != 0 {
		if _, err = e.status(op, result); err != nil {
			f.slots.release(s)
		}
	}
	f.mu.Unlock()
	return err
}

// tail puts the context behind the other arguments.
func tail(more []uintptr, context uintptr) (a, b, c uintptr) {
	switch len(more) {
	case 0:
		return context, 0, 0
	case 1:
		return more[0], context, 0
	}
	return more[0], more[1], context
}
