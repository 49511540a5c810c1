package mad

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
)

// serverBacklog is how many requests wait for Receive. Later ones are dropped,
// and their senders try again.
const serverBacklog = 256

// Service describes the requests that a server takes.
type Service struct {
	Class   Class
	OUI     uint32   // for classes 0x30 to 0x4f
	Methods []Method // none means Get and Set
}

type serviceKey struct {
	class Class
	oui   uint32
}

// Server receives the requests of one service. Its methods may be called from
// any goroutine.
type Server struct {
	port     *Port
	methods  []Method
	requests chan Message
	ended    context.Context
	end      context.CancelCauseFunc
	closing  func() error
}

// Listen registers the port as a server. Calling needs no registration.
func (p *Port) Listen(service Service) (*Server, error) {
	if service.Class.HasOUI() != (service.OUI != 0) {
		return nil, fmt.Errorf("serve class %#02x: an OUI goes with classes 0x30 to 0x4f, and only those", uint8(service.Class))
	}
	if service.Methods = slices.Clone(service.Methods); len(service.Methods) == 0 {
		service.Methods = []Method{MethodGet, MethodSet}
	}
	key := serviceKey{service.Class, service.OUI}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return nil, p.err
	}
	if p.servers[key] != nil {
		return nil, fmt.Errorf("serve class %#02x: the port already does", uint8(service.Class))
	}
	stop, err := p.transport.Listen(service)
	if err != nil {
		return nil, fmt.Errorf("serve class %#02x: %w", uint8(service.Class), err)
	}
	s := &Server{port: p, methods: service.Methods, requests: make(chan Message, serverBacklog)}
	s.ended, s.end = context.WithCancelCause(context.Background())
	s.closing = sync.OnceValue(func() error {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.servers, key)
		if s.end(ErrClosed); p.err != nil {
			return nil
		}
		return stop()
	})
	p.servers[key] = s
	return s, nil
}

func (p *Port) deliver(req Message) {
	p.mu.Lock()
	s := p.servers[serviceKey{req.Class, req.OUI}]
	p.mu.Unlock()
	if s == nil || !slices.Contains(s.methods, req.Method) {
		return
	}
	req.Data = bytes.Clone(req.Data)
	select {
	case s.requests <- req:
	default:
	}
}

// Receive waits for a request.
func (s *Server) Receive(ctx context.Context) (Message, error) {
	select {
	case req := <-s.requests:
		return req, nil
	case <-s.ended.Done():
		return Message{}, context.Cause(s.ended)
	case <-ctx.Done():
		return Message{}, context.Cause(ctx)
	}
}

// Respond answers a request. In a class with RMPP, data may be of any length.
// For an SA table, set req.RecordWords first.
func (s *Server) Respond(req Message, status Status, data []byte) error {
	reply := req.Packet
	reply.Status, reply.Data, reply.RMPP = status, data, RMPP{}
	reply.Directed.Returning = true
	switch {
	case req.Method == MethodSet:
		reply.Method = MethodGet | MethodResponse
	case req.Method == MethodTrap:
		reply.Method = MethodTrapRepress
	case req.Method == MethodSend && req.Class == ClassBaseboard:
		reply.Modifier |= 1
	default:
		reply.Method |= MethodResponse
	}
	if req.Class == ClassSA {
		reply.Key = 0
	}
	if start, end := reply.Class.data(reply.Attr); len(data) > end-start || reply.isTable() {
		reply.RMPP = RMPP{Version: rmppVersion, Type: rmppData, Flags: RMPPActive}
	}
	return s.port.Send(req.From, reply)
}

// Close stops serving. The port stays open.
func (s *Server) Close() error { return s.closing() }
