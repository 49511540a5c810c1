package simtest

import (
	"cmp"
	"fmt"
	"strings"
)

// Topology is a subnet to simulate. Clients attach to its first node unless
// they name another.
type Topology struct{ Nodes []*Node }

// Node is a simulated node. Its port n has the GUID of the node plus n, unless
// it is a switch.
type Node struct {
	Name, Description string
	Switch            bool
	GUID              uint64
	LID               int // of its first port; an adapter's others follow
	Vendor            uint32
	cables            []*cable // by port number
}

type cable struct {
	peer *Node
	port int
	rate string
}

// Add adds a node, with the next free LIDs.
func (t *Topology) Add(name string, isSwitch bool, ports int) *Node {
	n := &Node{Name: name, Switch: isSwitch, GUID: 0x0002c90300000000 + uint64(len(t.Nodes)+1)<<4, LID: 1, cables: make([]*cable, ports+1)}
	if len(t.Nodes) > 0 {
		last := t.Nodes[len(t.Nodes)-1]
		n.LID = last.lid(len(last.cables)-1) + 1
	}
	t.Nodes = append(t.Nodes, n)
	return n
}

// Node returns the node of that name, or nil.
func (t *Topology) Node(name string) *Node {
	for _, n := range t.Nodes {
		if n.Name == name {
			return n
		}
	}
	return nil
}

// Cable joins two ports at 4xEDR.
func (n *Node) Cable(port int, peer *Node, peerPort int) {
	n.cables[port], peer.cables[peerPort] = &cable{peer: peer, port: peerPort}, &cable{peer: n, port: port}
	n.SetRate(port, "4xEDR")
}

// SetRate changes the rate of a port's cable.
func (n *Node) SetRate(port int, rate string) {
	c := n.cables[port]
	c.rate, c.peer.cables[c.port].rate = rate, rate
}

func (n *Node) lid(port int) int {
	if n.Switch {
		return n.LID
	}
	return n.LID + port - 1
}

// FatTree returns two levels of switches, named leaf0, spine0 and so on, under
// which host0 has LID 1, host1 LID 2, and so on. A leaf has its hosts on its
// first ports, then the spines. Port n+1 of each spine leads to leaf n.
func FatTree(leaves, spines, hostsPerLeaf int) *Topology {
	t := &Topology{}
	add := func(kind string, count, ports int) (nodes []*Node) {
		for i := range count {
			nodes = append(nodes, t.Add(fmt.Sprint(kind, i), kind != "host", ports))
		}
		return nodes
	}
	hosts, lower, upper := add("host", leaves*hostsPerLeaf, 1), add("leaf", leaves, hostsPerLeaf+spines), add("spine", spines, leaves)
	for i, host := range hosts {
		host.Cable(1, lower[i/hostsPerLeaf], 1+i%hostsPerLeaf)
	}
	for i, leaf := range lower {
		for j, spine := range upper {
			leaf.Cable(1+hostsPerLeaf+j, spine, 1+i)
		}
	}
	return t
}

// String returns the file that ibsim reads.
func (t *Topology) String() string {
	var b strings.Builder
	for _, n := range t.Nodes {
		key, keyword, own := "caguid", "Ca", ""
		if n.Switch {
			key, keyword, own = "switchguid", "Switch", fmt.Sprintf(" enhanced port 0 lid %d lmc 0", n.LID)
		}
		fmt.Fprintf(&b, "vendid=%#x\nsysimgguid=%#x\n%s=%#[2]x\n", n.Vendor, n.GUID, key)
		fmt.Fprintf(&b, "%s\t%d %q\t# \"%s\"%s\n", keyword, len(n.cables)-1, n.Name, cmp.Or(n.Description, n.Name), own)
		for port, c := range n.cables {
			if c == nil {
				continue
			}
			fmt.Fprintf(&b, "[%d]\t%q[%d]\t# ", port, c.peer.Name, c.port)
			if !n.Switch {
				fmt.Fprintf(&b, "lid %d lmc 0 ", n.lid(port))
			}
			fmt.Fprintf(&b, "%q lid %d %s\n", c.peer.Name, c.peer.lid(c.port), c.rate)
		}
		b.WriteString("\n")
	}
	return b.String()
}
