package fabric

// TaggedRecv posts a buffer for a message whose tag equals tag in all bits but
// those of ignore (fi_trecv).
func (e *Endpoint) TaggedRecv(buf []byte, src Addr, tag, ignore, id uint64) error {
	return e.single(opTRecv, AccessRecv, buf, src, id, uintptr(src), uintptr(tag), uintptr(ignore))
}

// TaggedRecvV is TaggedRecv into several buffers (fi_trecvv).
func (e *Endpoint) TaggedRecvV(bufs [][]byte, src Addr, tag, ignore, id uint64) error {
	p := e.receive(opTRecvV, src, id)
	iov, desc, count := vector(p, 0, bufs, AccessRecv)
	return p.post(e.fid, iov, desc, count, uintptr(src), uintptr(tag), uintptr(ignore), p.context)
}

// TaggedRecvMsg is TaggedRecv with flags (fi_trecvmsg), which can also search the
// messages that have arrived:
//
//   - [FlagPeek] completes with the length and tag of the first match, or with
//     [ErrNoMessage].
//   - FlagPeek|[FlagDiscard] also drops the message.
//   - FlagPeek|[FlagClaim] also sets it aside under m.ID. After that completion,
//     a call with the same ID receives it, with FlagClaim, or drops it, with
//     FlagClaim|FlagDiscard.
func (e *Endpoint) TaggedRecvMsg(m *Msg, flags Flags) error {
	return e.withFlags(opTRecvMsg, receive, m.Peer, flags, m.ID).postMsg(m, AccessRecv)
}

// TaggedSend posts a message with a tag (fi_tsend).
func (e *Endpoint) TaggedSend(buf []byte, dest Addr, tag, id uint64) error {
	return e.single(opTSend, AccessSend, buf, dest, id, uintptr(dest), uintptr(tag))
}

// TaggedSendV is TaggedSend from several buffers (fi_tsendv).
func (e *Endpoint) TaggedSendV(bufs [][]byte, dest Addr, tag, id uint64) error {
	p := e.transmit(opTSendV, dest, id)
	iov, desc, count := vector(p, 0, bufs, AccessSend)
	return p.post(e.fid, iov, desc, count, uintptr(dest), uintptr(tag), p.context)
}

// TaggedSendMsg is TaggedSend with flags (fi_tsendmsg).
func (e *Endpoint) TaggedSendMsg(m *Msg, flags Flags) error {
	return e.withFlags(opTSendMsg, transmit, m.Peer, flags, m.ID).postMsg(m, AccessSend)
}

// TaggedSendData is TaggedSend with data for the receiver's completion
// (fi_tsenddata).
func (e *Endpoint) TaggedSendData(buf []byte, data uint64, dest Addr, tag, id uint64) error {
	return e.withData(opTSendData, buf, dest, id, uintptr(data), uintptr(dest), uintptr(tag))
}

// TaggedInject is [Endpoint.Inject] with a tag (fi_tinject).
func (e *Endpoint) TaggedInject(buf []byte, dest Addr, tag uint64) error {
	return e.injectSingle(opTInject, buf, dest, tag)
}

// TaggedInjectData is TaggedInject with data for the receiver's completion
// (fi_tinjectdata).
func (e *Endpoint) TaggedInjectData(buf []byte, data uint64, dest Addr, tag uint64) error {
	p := e.inject(opTInjectData, dest)
	addr, size, _ := p.only(buf, AccessSend)
	return p.post(e.fid, addr, size, p.data(data), uintptr(dest), uintptr(tag))
}
