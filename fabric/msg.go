package fabric

// Msg describes a send or a receive in full (struct fi_msg and fi_msg_tagged).
type Msg struct {
	Bufs   [][]byte
	Peer   Addr
	Tag    uint64 // of a tagged message
	Ignore uint64 // the bits of Tag that a tagged receive does not match
	Data   uint64 // sent with FlagRemoteCQData
	ID     uint64
}

// Recv posts a buffer for a message (fi_recv). Src is heeded only under
// [CapDirectedRecv], and may be [AddrAny].
func (e *Endpoint) Recv(buf []byte, src Addr, id uint64) error {
	return e.single(opRecv, AccessRecv, buf, src, id, uintptr(src))
}

// RecvV is Recv into several buffers (fi_recvv).
func (e *Endpoint) RecvV(bufs [][]byte, src Addr, id uint64) error {
	p := e.receive(opRecvV, src, id)
	iov, desc, count := vector(p, 0, bufs, AccessRecv)
	return p.post(e.fid, iov, desc, count, uintptr(src), p.context)
}

// RecvMsg is Recv with flags (fi_recvmsg). With [FlagMultiRecv] one buffer takes
// many messages, and is the provider's until a completion carries that flag.
func (e *Endpoint) RecvMsg(m *Msg, flags Flags) error {
	return e.withFlags(opRecvMsg, receive, m.Peer, flags, m.ID).postMsg(m, AccessRecv)
}

// Send posts a message (fi_send). A connected endpoint ignores dest.
func (e *Endpoint) Send(buf []byte, dest Addr, id uint64) error {
	return e.single(opSend, AccessSend, buf, dest, id, uintptr(dest))
}

// SendV is Send from several buffers (fi_sendv).
func (e *Endpoint) SendV(bufs [][]byte, dest Addr, id uint64) error {
	p := e.transmit(opSendV, dest, id)
	iov, desc, count := vector(p, 0, bufs, AccessSend)
	return p.post(e.fid, iov, desc, count, uintptr(dest), p.context)
}

// SendMsg is Send with flags (fi_sendmsg).
func (e *Endpoint) SendMsg(m *Msg, flags Flags) error {
	return e.withFlags(opSendMsg, transmit, m.Peer, flags, m.ID).postMsg(m, AccessSend)
}

// SendData is Send with data for the receiver's completion (fi_senddata).
func (e *Endpoint) SendData(buf []byte, data uint64, dest Addr, id uint64) error {
	return e.withData(opSendData, buf, dest, id, uintptr(data), uintptr(dest))
}

// Inject sends up to [TxAttr.InjectSize] bytes (fi_inject). The buffer is free at
// once, needs no registration, and no completion follows.
func (e *Endpoint) Inject(buf []byte, dest Addr) error {
	return e.injectSingle(opInject, buf, dest, 0)
}

// InjectData is Inject with data for the receiver's completion (fi_injectdata).
func (e *Endpoint) InjectData(buf []byte, data uint64, dest Addr) error {
	p := e.inject(opInjectData, dest)
	addr, size, _ := p.only(buf, AccessSend)
	return p.post(e.fid, addr, size, p.data(data), uintptr(dest))
}

func (p *posting) postMsg(m *Msg, access Access) error {
	iov, desc, count := vector(p, 0, m.Bufs, access)
	data := p.optionalData(m.Data)
	var addr uintptr
	switch v := p.vectors(); {
	case v == nil:
	case p.op.needs == CapTagged:
		v.tagged = cMsgTagged{iov: iov, desc: desc, count: count, addr: m.Peer, tag: m.Tag, ignore: m.Ignore, context: p.context, data: data}
		addr = addressOf(&v.tagged)
	default:
		v.msg = cMsg{iov: iov, desc: desc, count: count, addr: m.Peer, context: p.context, data: data}
		addr = addressOf(&v.msg)
	}
	return p.post(p.ep.fid, addr, uintptr(p.flags))
}
