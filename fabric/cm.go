package fabric

import (
	"slices"

	"github.com/gomca/gomca/internal/dl"
)

// PassiveEndpoint listens for connections (struct fid_pep).
type PassiveEndpoint struct {
	port
	hasEQ bool
}

// A request is a connection request. The provider frees it when it is answered.
type request struct {
	listener *object
	handle   uintptr
}

// take returns the request's handle, once.
func (r *request) take(by *object, op *op) (uintptr, error) {
	switch {
	case r.listener.fab != by.fab:
		return 0, by.fail(op, errDomain, "the connection request came to another fabric")
	case r.listener.fid == 0:
		return 0, by.fail(op, ErrClosed, "the passive endpoint that the request came to")
	case r.handle == 0:
		return 0, by.fail(op, ErrBadState, "the connection request has been answered")
	}
	handle := r.handle
	r.handle = 0
	return handle, nil
}

// OpenPassiveEndpoint opens an endpoint to listen at info.SrcAddr (fi_passive_ep).
func (f *Fabric) OpenPassiveEndpoint(info *Info) (*PassiveEndpoint, error) {
	p := new(PassiveEndpoint)
	f.lock()
	defer f.unlock()
	return opened(p, f.openDevice(p, opPassiveEP, info, 0))
}

// Bind attaches the queue that gets the connection requests (fi_pep_bind).
func (p *PassiveEndpoint) Bind(eq *EQ) error {
	p.lock()
	defer p.unlock()
	err := p.bind(eq, 0)
	p.hasEQ = p.hasEQ || err == nil
	return err
}

// SetBacklog sets how many requests may wait (FI_BACKLOG).
func (p *PassiveEndpoint) SetBacklog(n int) error {
	var mem arena
	defer mem.free()
	_, addr := place(&mem, int32(n))
	p.lock()
	defer p.unlock()
	return p.control("fi_control(FI_BACKLOG)", ctlBacklog, addr)
}

// Listen starts to take requests (fi_listen). Each is an [EventConnRequest], to
// be answered by [Domain.OpenEndpoint] and [Endpoint.Accept], or by Reject.
func (p *PassiveEndpoint) Listen() error {
	p.lock()
	defer p.unlock()
	if p.fid != 0 && !p.hasEQ {
		return p.fail(opListen, errNoEQ, "")
	}
	return p.call(opListen)
}

// Reject refuses the request that info came with, and sends param to the peer
// (fi_reject).
func (p *PassiveEndpoint) Reject(info *Info, param []byte) error {
	var mem arena
	defer mem.free()
	p.lock()
	defer p.unlock()
	if _, err := p.lookup(opReject); err != nil {
		return err
	}
	if info.request == nil || info.request.listener != &p.object {
		return p.fail(opReject, ErrInvalid, "the Info is not of a request to this endpoint")
	}
	if err := p.checkParam(opReject, param); err != nil {
		return err
	}
	handle, err := info.request.take(&p.object, opReject)
	if err != nil {
		return err
	}
	return p.call(opReject, handle, mem.bytes(param), uintptr(len(param)))
}

// checkParam refuses connection data that the provider would silently cut short.
func (p *port) checkParam(op *op, param []byte) error {
	if len(param) == 0 {
		return nil
	}
	var mem arena
	defer mem.free()
	limit, limitAddr := place(&mem, 0)
	_, size := place(&mem, sizeOf[int]())
	if p.option(opGetOpt, OptCMDataSize, limitAddr, size) == nil && len(param) > *limit {
		return p.fail(op, ErrMsgSize, "%d bytes of connection data, where %d fit", len(param), *limit)
	}
	return nil
}

// Connect enables the endpoint and asks a listener for a connection, sending it
// param (fi_connect). An [EventConnected] or an error event follows.
func (e *Endpoint) Connect(raw, param []byte) error {
	var mem arena
	defer mem.free()
	return e.handshake(opConnect, param, mem.address(raw), mem.bytes(param), uintptr(len(param)))
}

// Accept enables the endpoint and grants the request that it was opened with,
// sending the peer param (fi_accept). An [EventConnected] follows.
func (e *Endpoint) Accept(param []byte) error {
	var mem arena
	defer mem.free()
	return e.handshake(opAccept, param, mem.bytes(param), uintptr(len(param)))
}

func (e *Endpoint) handshake(op *op, param []byte, args ...uintptr) error {
	e.lock()
	defer e.unlock()
	if _, err := e.lookup(op); err != nil {
		return err
	}
	switch {
	case e.info.Endpoint.Type != EndpointMsg:
		return e.fail(op, errNoSys, "the endpoint is of an unconnected type")
	case (op == opAccept) != (e.info.request != nil):
		return e.fail(op, ErrBadState, "an endpoint accepts if it was opened from a request, and otherwise connects")
	}
	if err := e.checkParam(op, param); err != nil {
		return err
	}
	if err := e.ensureEnabled(); err != nil {
		return err
	}
	return e.call(op, args...)
}

// Peer returns the raw address of the connected peer (fi_getpeer).
func (e *Endpoint) Peer() ([]byte, error) {
	return e.readAddress(func(buf, size uintptr) error { return e.call(opGetPeer, buf, size) })
}

// Shutdown ends the connection (fi_shutdown). The peer gets an [EventShutdown].
func (e *Endpoint) Shutdown() error { return e.locked(opShutdown, 0) }

// Group is membership of a multicast group (struct fid_mc). Closing it leaves.
type Group struct {
	object
	addr Addr
}

// Join joins the multicast group at a raw address (fi_join). An
// [EventJoinComplete] follows.
func (e *Endpoint) Join(raw []byte, flags Flags) (*Group, error) {
	g := new(Group)
	e.lock()
	defer e.unlock()
	if _, err := e.lookup(opJoin); err != nil {
		return nil, err
	}
	switch {
	case e.info.Caps&CapMulticast == 0:
		return nil, e.fail(opJoin, errNoSys, "the endpoint was opened without the capability")
	case !e.hasEQ:
		return nil, e.fail(opJoin, errNoEQ, "")
	}
	if err := e.open(g, opJoin, g.mem.address(raw), uintptr(flags)); err != nil {
		return nil, err
	}
	g.addr = dl.At[cMulticast](g.fid).addr
	e.groups = append(e.groups, g.addr)
	g.cleanups = append(g.cleanups, func() {
		i := slices.Index(e.groups, g.addr)
		e.groups = slices.Delete(e.groups, i, i+1)
	})
	return g, nil
}

// Addr returns the destination that reaches the group, in a send with
// [FlagMulticast] (fi_mc_addr).
func (g *Group) Addr() Addr { return g.addr }
