package subnet

import (
	"context"
	"fmt"

	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mad/field"
)

// Inspect reads one node, and returns the port by which the query entered it.
func (s *Scanner) Inspect(ctx context.Context, at mad.Addr) (*Port, error) {
	var (
		info mad.NodeInfo
		desc mad.NodeDescription
		pi   mad.PortInfo
	)
	if err := s.port.Get(ctx, at, 0, &info); err != nil {
		return nil, err
	}
	if err := checkNodeInfo(&info); err != nil {
		return nil, err
	}
	in := &newNode(&info).Ports[info.LocalPort]
	end := in.Endpoint()
	if err := s.port.Get(ctx, at, 0, &desc); err != nil {
		return nil, err
	}
	if err := s.port.Get(ctx, at, uint32(end.Number), &pi); err != nil {
		return nil, err
	}
	end.GUID, end.route = info.PortGUID, at.Route
	end.Node.describe(&desc)
	end.update(&pi)
	return in, nil
}

// Trace follows the switches' forwarding tables from one LID to another, and
// returns the port by which a packet leaves each node, with its Peer. If the
// path breaks, it returns the part before the break and why.
func (s *Scanner) Trace(ctx context.Context, from, to mad.LID) ([]*Port, error) {
	start, err := s.Inspect(ctx, mad.Addr{})
	if err != nil {
		return nil, err
	}
	approach, err := s.follow(ctx, start, from)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the source: %w", err)
	}
	if len(approach) > 0 {
		start = approach[len(approach)-1].Peer
	}
	return s.follow(ctx, start, to)
}

// follow walks by directed route, so a broken table does not stop its queries.
func (s *Scanner) follow(ctx context.Context, at *Port, to mad.LID) (hops []*Port, err error) {
	seen := map[mad.GUID]bool{}
	for !at.hasLID(to) {
		out := at
		switch {
		case seen[at.Node.GUID] && at.Node.IsSwitch():
			return hops, fmt.Errorf("the tables for LID %d loop back to %s", to, at.Node)
		case at.Node.IsSwitch():
			if out, err = s.egress(ctx, at.Node, to); err != nil {
				return hops, fmt.Errorf("%s: %w", at.Node, err)
			}
		case len(hops) > 0:
			return hops, fmt.Errorf("the tables deliver LID %d to %s, which has LID %d", to, at, at.LID)
		}
		seen[at.Node.GUID] = true
		// No route passes through an adapter, so a remote source is left by the
		// cable that led to it.
		if out.Peer == nil {
			if out.State == mad.PortDown {
				return hops, fmt.Errorf("LID %d is routed out of %s, which is down", to, out)
			}
			in, err := s.Inspect(ctx, mad.Addr{Route: out.Endpoint().route.Then(out.Number)})
			if err != nil {
				return hops, fmt.Errorf("beyond %s: %w", out, err)
			}
			out.Peer, in.Peer = in, out
		}
		hops, at = append(hops, out), out.Peer
	}
	return hops, nil
}

// egress returns the port by which a switch forwards a LID.
func (s *Scanner) egress(ctx context.Context, n *Node, to mad.LID) (*Port, error) {
	at, block := mad.Addr{Route: n.Ports[0].route}, field.LinearForwarding.Size()
	var si mad.SwitchInfo
	if err := s.port.Get(ctx, at, 0, &si); err != nil {
		return nil, err
	}
	number := 0
	if uint16(to) <= si.LinearFDBTop {
		packet, _ := mad.NewGet(field.LinearForwarding, uint32(int(to)/block))
		reply, err := s.port.Call(ctx, mad.Request{To: at, Packet: packet})
		if err != nil {
			return nil, err
		}
		if len(reply.Data) == block {
			number = int(reply.Data[int(to)%block])
		}
	}
	if number == 0 || number >= len(n.Ports) {
		return nil, fmt.Errorf("it has no route to LID %d", to)
	}
	var pi mad.PortInfo
	if err := s.port.Get(ctx, at, uint32(number), &pi); err != nil {
		return nil, err
	}
	n.Ports[number].update(&pi)
	return &n.Ports[number], nil
}
