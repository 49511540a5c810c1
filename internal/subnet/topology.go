// Package subnet scans an InfiniBand subnet: its topology, its counters, and
// the paths that packets take.
package subnet

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mad/field"
)

// Topology is the nodes of a subnet and the cables between them.
type Topology struct {
	Nodes  []*Node // switches first, then by GUID
	Origin *Port   // where the scan started; nil in a loaded topology
	// Problems is what the scan could not find out. With any, it is incomplete.
	Problems []Problem
	// Partial marks a loaded topology whose scan had problems.
	Partial bool
}

// Node is a switch, an adapter or a router.
type Node struct {
	Type             mad.NodeType
	GUID, SystemGUID mad.GUID
	VendorID         uint32
	DeviceID         uint16
	EnhancedPort0    bool
	// Description has been through field.Printable.
	Description string
	// Twin tells apart nodes that share a GUID. It is 0 for the first.
	Twin int
	// Ports is indexed by port number. Only a switch uses 0.
	Ports []Port
}

// Port is a port of a node. What was not learnt is zero.
type Port struct {
	Node   *Node
	Number uint8
	Peer   *Port

	State     mad.PortState
	PhysState mad.PhysState
	Rate      Rate

	// These are set only where the port is an endpoint.
	GUID mad.GUID
	LID  mad.LID
	LMC  uint8
	// SM is the subnet manager that answered at this port, if any.
	SM *mad.SMInfo

	route mad.Route
	caps  mad.Capability
}

// Problem is a query that failed, or answers that contradict each other.
type Problem struct {
	Port *Port
	Err  error
}

func (p Problem) String() string { return p.Port.Cable() + ": " + p.Err.Error() }

// NewNode returns a node with its ports, none of them cabled.
func NewNode(kind mad.NodeType, guid mad.GUID, ports uint8) *Node {
	n := &Node{Type: kind, GUID: guid, Ports: make([]Port, int(ports)+1)}
	for i := range n.Ports {
		n.Ports[i].Node, n.Ports[i].Number = n, uint8(i)
	}
	return n
}

func newNode(info *mad.NodeInfo) *Node {
	n := NewNode(info.Type, info.GUID, info.NumPorts)
	n.SystemGUID, n.VendorID, n.DeviceID = info.SystemGUID, info.VendorID, info.DevID
	return n
}

func (n *Node) describe(d *mad.NodeDescription) { n.Description = field.Printable(d.Text) }

// checkNodeInfo refuses an answer that does not describe a possible port.
func checkNodeInfo(info *mad.NodeInfo) error {
	if info.Type < mad.NodeCA || info.Type > mad.NodeRouter || info.LocalPort > info.NumPorts || info.LocalPort == 0 && info.Type != mad.NodeSwitch {
		return fmt.Errorf("node %s claims type %d and port %d of %d", info.GUID, info.Type, info.LocalPort, info.NumPorts)
	}
	return nil
}

// IsSwitch reports whether the node is a switch.
func (n *Node) IsSwitch() bool { return n.Type == mad.NodeSwitch }

// ID returns a name that is unique in the topology, in ibnetdiscover's style.
func (n *Node) ID() string {
	id := "?HSR"[n.Type:n.Type+1] + "-" + n.GUID.String()[2:]
	if n.Twin > 0 {
		id += fmt.Sprint("-", n.Twin+1)
	}
	return id
}

// Quote puts text from the fabric between double quotes that it cannot leave.
func Quote(text string) string {
	return `"` + strings.ReplaceAll(field.Printable(text), `"`, `\x22`) + `"`
}

func (n *Node) String() string { return Quote(n.Description) + " " + n.GUID.String() }

func (p *Port) String() string {
	if p.Number == 0 {
		return p.Node.String()
	}
	return fmt.Sprintf("%s port %d", p.Node, p.Number)
}

// Cable names the port and, if it is known, the far end of its cable.
func (p *Port) Cable() string {
	if p.Peer == nil {
		return p.String()
	}
	return p.String() + " <-> " + p.Peer.String()
}

// Endpoint returns the port that has this one's LID and GUID: itself, or port 0
// of a switch.
func (p *Port) Endpoint() *Port {
	if p.Node.IsSwitch() {
		return &p.Node.Ports[0]
	}
	return p
}

// hasLID reports whether lid is one of the port's addresses.
func (p *Port) hasLID(lid mad.LID) bool {
	e := p.Endpoint()
	return e.LID != 0 && lid >= e.LID && int(lid) < int(e.LID)+1<<e.LMC
}

// Served returns the cable ports that an endpoint answers for.
func (p *Port) Served() []*Port {
	if !p.Node.IsSwitch() {
		return []*Port{p}
	}
	var ports []*Port
	for i := 1; i < len(p.Node.Ports); i++ {
		ports = append(ports, &p.Node.Ports[i])
	}
	return ports
}

// Compare orders ports as [Topology.Ports] yields them.
func (p *Port) Compare(q *Port) int {
	return cmp.Or(compareNodes(p.Node, q.Node), cmp.Compare(p.Number, q.Number))
}

func compareNodes(a, b *Node) int {
	rank := [...]int{mad.NodeSwitch: 0, mad.NodeCA: 1, mad.NodeRouter: 2}
	return cmp.Or(cmp.Compare(rank[a.Type], rank[b.Type]), cmp.Compare(a.GUID, b.GUID), cmp.Compare(a.Twin, b.Twin))
}

// Sort puts the nodes in their usual order.
func (t *Topology) Sort() { slices.SortFunc(t.Nodes, compareNodes) }

// Ports yields the ports for which keep is true, node by node.
func (t *Topology) Ports(keep func(*Port) bool) iter.Seq[*Port] {
	return func(yield func(*Port) bool) {
		for _, n := range t.Nodes {
			for i := range n.Ports {
				if p := &n.Ports[i]; keep(p) && !yield(p) {
					return
				}
			}
		}
	}
}

// Links yields one end of every cable.
func (t *Topology) Links() iter.Seq[*Port] {
	return t.Ports(func(p *Port) bool { return p.Peer != nil && p.Compare(p.Peer) <= 0 })
}

// Endpoints yields the ports that were seen and can have a LID.
func (t *Topology) Endpoints() iter.Seq[*Port] {
	return t.Ports(func(p *Port) bool { return p == p.Endpoint() && (p.GUID != 0 || p.Peer != nil) })
}

// SharedLIDs returns each LID that several endpoints have, with those endpoints.
func (t *Topology) SharedLIDs() map[mad.LID][]*Port {
	first, shared := map[mad.LID]*Port{}, map[mad.LID][]*Port{}
	for p := range t.Endpoints() {
		for lid := p.LID; p.hasLID(lid); lid++ {
			switch {
			case first[lid] == nil:
				first[lid] = p
			case shared[lid] == nil:
				shared[lid] = []*Port{first[lid], p}
			default:
				shared[lid] = append(shared[lid], p)
			}
		}
	}
	return shared
}
