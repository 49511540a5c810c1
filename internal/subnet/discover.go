package subnet

import (
	"context"
	"errors"
	"fmt"

	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mad/field"
)

const vendorMellanox = 0x0002c9

// Depth says how much of a subnet [Scanner.Discover] examines.
type Depth int

const (
	// Wiring follows each cable between switches from one end, since the two
	// ends of a link have one width and speed.
	Wiring Depth = iota
	// Health follows it from both, which exposes more kinds of duplicate GUID,
	// and also asks each subnet manager for its state.
	Health
)

// identity is all that NodeInfo says of a node, whichever port answers.
type identity struct {
	kind                         mad.NodeType
	ports                        uint8
	guid, systemGUID, switchGUID mad.GUID
}

type discovery struct {
	*sweep
	depth    Depth
	topology Topology
	known    map[identity][]*Node
	twins    map[mad.GUID]int
	switches int
}

// Discover walks the subnet by directed route, so it needs no subnet manager.
// Nodes that do not answer are the result's Problems. It changes nothing.
func (s *Scanner) Discover(ctx context.Context, depth Depth) (*Topology, error) {
	var self mad.NodeInfo
	if err := s.port.Get(ctx, mad.Addr{}, 0, &self); err != nil {
		return nil, err
	}
	if err := checkNodeInfo(&self); err != nil {
		return nil, err
	}
	d := &discovery{depth: depth, known: map[identity][]*Node{}, twins: map[mad.GUID]int{}}
	problems, err := s.run(ctx, func(w *sweep) {
		d.sweep = w
		d.topology.Origin = d.add(&self).Ports[self.LocalPort].Endpoint()
		d.visit(d.topology.Origin, &self, mad.Route{}, true)
	})
	if err != nil {
		return nil, err
	}
	t := &d.topology
	for p := range t.Ports(func(p *Port) bool { return p.Peer != nil && p.State == 0 }) {
		p.State, p.PhysState, p.Rate = p.Peer.State, p.Peer.PhysState, p.Peer.Rate
	}
	t.Problems = problems
	t.Sort()
	return t, nil
}

func identify(info *mad.NodeInfo) identity {
	id := identity{kind: info.Type, ports: info.NumPorts, guid: info.GUID, systemGUID: info.SystemGUID}
	if info.Type == mad.NodeSwitch {
		id.switchGUID = info.PortGUID
	}
	return id
}

func (d *discovery) add(info *mad.NodeInfo) *Node {
	n, id := newNode(info), identify(info)
	n.Twin = d.twins[n.GUID]
	d.twins[n.GUID]++
	d.known[id] = append(d.known[id], n)
	d.topology.Nodes = append(d.topology.Nodes, n)
	d.nodes.Add(1)
	return n
}

// visit reads an endpoint that the scan has reached for the first time, and
// with explore goes on to its cables.
func (d *discovery) visit(end *Port, info *mad.NodeInfo, route mad.Route, explore bool) {
	n := end.Node
	end.GUID, end.route = info.PortGUID, route
	if n.Description == "" {
		d.ask(get(end, route, 0, func(desc *mad.NodeDescription) error { n.describe(desc); return nil }))
	}
	d.ask(get(end, route, end.Number, func(pi *mad.PortInfo) error {
		d.record(end, pi)
		if pi.CapMask&mad.CapIsSM != 0 && d.depth == Health {
			q := get(end, route, 0, func(sm *mad.SMInfo) error { end.SM = sm; return nil })
			q.alive = false // The manager is software, and dies apart from its node.
			q.explain = func(err error) error { return fmt.Errorf("its subnet manager does not answer: %w", err) }
			d.ask(q)
		}
		switch {
		case n.IsSwitch() && explore:
			d.explore(n)
		case end == d.topology.Origin && pi.State == mad.PortDown:
			return fmt.Errorf("the local port is down (%s), so nothing else can be reached", pi.PhysState)
		case end == d.topology.Origin:
			d.probe(end)
		}
		return nil
	}))
	if n.IsSwitch() {
		d.ask(get(end, route, 0, func(si *mad.SwitchInfo) error { n.EnhancedPort0 = si.EnhancedPort0; return nil }))
	}
}

// record keeps a PortInfo, and asks Mellanox hardware whether QDR is FDR10.
func (d *discovery) record(p *Port, info *mad.PortInfo) {
	if p.update(info); p.Rate.Speed != QDR || p.Node.VendorID != vendorMellanox {
		return
	}
	packet, _ := mad.NewGet(field.MlnxExtPortInfo, uint32(p.Number))
	d.ask(&query{
		about: p,
		req:   mad.Request{To: mad.Addr{Route: p.Endpoint().route}, Packet: packet},
		handle: func(data []byte) error {
			active, err := field.MlnxExtPortInfoLinkSpeedActive.Get(data)
			if active&1 != 0 {
				p.Rate.Speed = FDR10
			}
			return err
		},
		explain: func(err error) error {
			if errors.Is(err, mad.ErrTimeout) {
				return err
			}
			return nil // Older models lack the attribute.
		},
	})
}

// explore reads the ports of a switch and probes those that are up. Each switch
// starts at a different port, or all spines would probe the same leaf at once.
func (d *discovery) explore(n *Node) {
	count, first := len(n.Ports)-1, d.switches*d.port.Options().NodeWindow
	d.switches++
	d.each(count, func(i int) *query {
		p := &n.Ports[1+(first+i)%count]
		if d.depth == Wiring && p.Peer != nil && p.Peer.State != 0 {
			return nil
		}
		return get(p, n.Ports[0].route, p.Number, func(pi *mad.PortInfo) error {
			d.record(p, pi)
			switch {
			case pi.State == mad.PortDown && p.Peer != nil:
				return errors.New("the port is down, yet a packet arrived by it: the link is flapping, or two switches share a GUID")
			case pi.State > mad.PortDown && (p.Peer == nil || d.depth == Health && p.Peer.Node.IsSwitch()):
				d.probe(p)
			}
			return nil
		})
	})
}

// probe finds what is at the far end of a port's cable.
func (d *discovery) probe(near *Port) {
	route := near.Endpoint().route.Then(near.Number)
	if route.Len() > mad.MaxHops {
		d.problems = append(d.problems, Problem{near, fmt.Errorf("its far end is more than %d hops away", mad.MaxHops)})
		return
	}
	q := get(near, route, 0, func(info *mad.NodeInfo) error { return d.arrive(near, info, route) })
	q.explain = func(err error) error {
		if errors.Is(err, mad.ErrTimeout) {
			return fmt.Errorf("the link is up, but its far end does not answer: %w", err)
		}
		return err
	}
	handle := q.handle
	q.alive, q.moot = false, func() bool { return near.Peer != nil }
	q.handle = func(data []byte) error { q.moot = nil; return handle(data) }
	d.ask(q)
}

// arrive records that near's cable leads to the port that info describes.
func (d *discovery) arrive(near *Port, info *mad.NodeInfo, route mad.Route) error {
	if err := checkNodeInfo(info); err != nil {
		return err
	}
	if info.LocalPort == 0 {
		return fmt.Errorf("switch %s claims a cable in port 0", info.GUID)
	}
	same := func(p *Port, guid mad.GUID, number uint8) bool {
		return p != nil && p.Node.GUID == guid && p.Number == number
	}
	if same(near.Peer, info.GUID, info.LocalPort) {
		return nil
	}
	if near.Peer != nil {
		return fmt.Errorf("the cable also seems to lead to %s port %d: it was moved during the scan, or two switches share a GUID", info.GUID, info.LocalPort)
	}
	// A port has one cable, so a second one proves a second node.
	var far *Port
	candidates := d.known[identify(info)]
	for _, n := range candidates {
		if p := &n.Ports[info.LocalPort]; far == nil && p.Peer == nil {
			far = p
		}
	}
	fresh := far == nil
	if fresh {
		far = &d.add(info).Ports[info.LocalPort]
	}
	near.Peer, far.Peer = far, near
	if !fresh && (far.Node.IsSwitch() || far == d.topology.Origin) {
		return nil
	}
	// Cables found from a switch that cannot be told from another would be
	// credited to the wrong one, and make its neighbours look doubled in turn.
	clone := far.Node.IsSwitch() && len(candidates) > 0
	if d.visit(far.Endpoint(), info, route, !clone); clone {
		return errors.New("the far switch cannot be told from another with the same GUIDs, so its cables were not followed")
	}
	return nil
}
