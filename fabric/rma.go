package fabric

// Span is a stretch of a peer's region (struct fi_rma_iov and fi_rma_ioc). The
// package cannot know where that region ends, and not every provider checks.
type Span struct {
	Remote
	Len int // in bytes, or in elements for an atomic operation
}

// RMAMsg describes a read or a write in full (struct fi_msg_rma).
type RMAMsg struct {
	Bufs   [][]byte
	Peer   Addr
	Remote []Span // as long in all as Bufs
	Data   uint64 // sent by a write with FlagRemoteCQData
	ID     uint64
}

// Read fills buf from a peer's region (fi_read).
func (e *Endpoint) Read(buf []byte, peer Addr, from Remote, id uint64) error {
	return e.single(opRead, AccessRead, buf, peer, id, uintptr(peer), uintptr(from.Addr), uintptr(from.Key))
}

// ReadV is Read into several buffers (fi_readv).
func (e *Endpoint) ReadV(bufs [][]byte, peer Addr, from Remote, id uint64) error {
	p := e.transmit(opReadV, peer, id)
	iov, desc, count := vector(p, 0, bufs, AccessRead)
	return p.post(e.fid, iov, desc, count, uintptr(peer), uintptr(from.Addr), uintptr(from.Key), p.context)
}

// ReadMsg is Read with flags and several remote spans (fi_readmsg).
func (e *Endpoint) ReadMsg(m *RMAMsg, flags Flags) error {
	return e.withFlags(opReadMsg, transmit, m.Peer, flags, m.ID).postRMA(m, AccessRead)
}

// Write copies buf to a peer's region (fi_write). Its completion means that the
// data is there only with [FlagDeliveryComplete].
func (e *Endpoint) Write(buf []byte, peer Addr, to Remote, id uint64) error {
	return e.single(opWrite, AccessWrite, buf, peer, id, uintptr(peer), uintptr(to.Addr), uintptr(to.Key))
}

// WriteV is Write from several buffers (fi_writev).
func (e *Endpoint) WriteV(bufs [][]byte, peer Addr, to Remote, id uint64) error {
	p := e.transmit(opWriteV, peer, id)
	iov, desc, count := vector(p, 0, bufs, AccessWrite)
	return p.post(e.fid, iov, desc, count, uintptr(peer), uintptr(to.Addr), uintptr(to.Key), p.context)
}

// WriteMsg is Write with flags and several remote spans (fi_writemsg).
func (e *Endpoint) WriteMsg(m *RMAMsg, flags Flags) error {
	return e.withFlags(opWriteMsg, transmit, m.Peer, flags, m.ID).postRMA(m, AccessWrite)
}

// WriteData is Write, after which the peer gets a completion with data and
// [FlagRemoteCQData] (fi_writedata). Under [ModeRxCQData] that uses up one of its
// posted receives.
func (e *Endpoint) WriteData(buf []byte, data uint64, peer Addr, to Remote, id uint64) error {
	p := e.transmit(opWriteData, peer, id)
	addr, size, desc := p.only(buf, AccessWrite)
	return p.post(e.fid, addr, size, desc, p.data(data), uintptr(peer), uintptr(to.Addr), uintptr(to.Key), p.context)
}

// InjectWrite is Write in the manner of [Endpoint.Inject] (fi_inject_write).
func (e *Endpoint) InjectWrite(buf []byte, peer Addr, to Remote) error {
	p := e.inject(opInjectWrite, peer)
	addr, size, _ := p.only(buf, AccessWrite)
	return p.post(e.fid, addr, size, uintptr(peer), uintptr(to.Addr), uintptr(to.Key))
}

// InjectWriteData is WriteData in the manner of [Endpoint.Inject]
// (fi_inject_writedata).
func (e *Endpoint) InjectWriteData(buf []byte, data uint64, peer Addr, to Remote) error {
	p := e.inject(opInjectWriteData, peer)
	addr, size, _ := p.only(buf, AccessWrite)
	return p.post(e.fid, addr, size, p.data(data), uintptr(peer), uintptr(to.Addr), uintptr(to.Key))
}

func (p *posting) postRMA(m *RMAMsg, access Access) error {
	iov, desc, count := vector(p, 0, m.Bufs, access)
	remote, data := p.spans(m.Remote, p.size), p.optionalData(m.Data)
	var addr uintptr
	if v := p.vectors(); v != nil {
		v.rma = cMsgRMA{
			iov: iov, desc: desc, count: count, addr: m.Peer,
			rmaIOV: remote, rmaCount: len(m.Remote), context: p.context, data: data,
		}
		addr = addressOf(&v.rma)
	}
	return p.post(p.ep.fid, addr, uintptr(p.flags))
}
