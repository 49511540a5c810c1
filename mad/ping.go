package mad

import (
	"bytes"
	"context"
)

// Ping asks the ibping server at a LID for its host name, with a single try.
// The name is whatever the far side chose.
func (p *Port) Ping(ctx context.Context, to Addr) (string, error) {
	reply, err := p.Call(ctx, Request{To: to, Tries: 1, Packet: Packet{Class: ClassPing, OUI: OUIOpenIB, Method: MethodGet}})
	name, _, _ := bytes.Cut(reply.Data, []byte{0})
	return string(name), err
}

// PingService returns the service that ibping calls.
func PingService() Service { return Service{Class: ClassPing, OUI: OUIOpenIB} }

// ServePing answers each request to a server of [PingService] with name, cut to
// fit a packet, until ctx ends or the server closes.
func ServePing(ctx context.Context, s *Server, name string) error {
	start, end := ClassPing.data(0)
	data := []byte(name[:min(len(name), end-start-1)])
	for {
		req, err := s.Receive(ctx)
		if err != nil {
			return err
		}
		if err := s.Respond(req, 0, data); err != nil {
			return err
		}
	}
}
