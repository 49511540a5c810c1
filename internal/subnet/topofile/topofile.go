// Package topofile writes topologies as JSON, in ibnetdiscover's format, as
// Graphviz and as text, and reads the first two back.
package topofile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mad/field"
)

const (
	// MaxSize is the length of the longest file that Read accepts.
	MaxSize = 64 << 20
	// maxPorts bounds the ports that a file declares, which cost memory whether
	// or not it lists them.
	maxPorts = 1 << 21
	// maxDescription is twice what a node's 64 bytes take if all are escaped. It
	// keeps the lines that are written short enough to be read again.
	maxDescription = 512
)

// Read parses a topology in JSON or in ibnetdiscover's format.
func Read(r io.Reader) (*subnet.Topology, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
	}
	b := builder{byID: map[string]*subnet.Node{}, twins: map[mad.GUID]int{}}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		err = b.readJSON(data)
	} else {
		err = b.readNetDiscover(data)
	}
	if err != nil {
		return nil, err
	}
	if len(b.topology.Nodes) == 0 {
		return nil, errors.New("it has no nodes")
	}
	b.topology.Sort()
	return &b.topology, nil
}

// builder assembles a topology from a file, and refuses what cannot be.
type builder struct {
	topology subnet.Topology
	byID     map[string]*subnet.Node
	twins    map[mad.GUID]int
	ports    int
}

func (b *builder) node(id string, kind mad.NodeType, guid mad.GUID, ports uint8, description string) (*subnet.Node, error) {
	if b.ports += int(ports) + 1; b.ports > maxPorts {
		return nil, fmt.Errorf("there are more than %d ports", maxPorts)
	}
	if b.byID[id] != nil {
		return nil, fmt.Errorf("node %q is defined twice", id)
	}
	n := subnet.NewNode(kind, guid, ports)
	n.Description, n.Twin = field.Printable(description), b.twins[guid]
	if len(subnet.Quote(n.Description)) > maxDescription+len(`""`) {
		return nil, fmt.Errorf("the description of node %q is longer than %d bytes", id, maxDescription)
	}
	b.twins[guid]++
	b.byID[id] = n
	b.topology.Nodes = append(b.topology.Nodes, n)
	return n, nil
}

// end is one end of a cable.
type end struct {
	Node string `json:"node"`
	Port uint8  `json:"port"`
}

func (b *builder) port(e end) (*subnet.Port, error) {
	n := b.byID[e.Node]
	if n == nil {
		return nil, fmt.Errorf("node %q is not defined", e.Node)
	}
	if e.Port == 0 || int(e.Port) >= len(n.Ports) {
		return nil, fmt.Errorf("node %q has no port %d", e.Node, e.Port)
	}
	return &n.Ports[e.Port], nil
}

func (b *builder) link(from, to end, rate subnet.Rate) error {
	p, err1 := b.port(from)
	q, err2 := b.port(to)
	var unknown subnet.Rate
	switch {
	case err1 != nil || err2 != nil:
		return errors.Join(err1, err2)
	case p.Peer != q && (p.Peer != nil || q.Peer != nil):
		return fmt.Errorf("%q port %d or %q port %d already has another cable", from.Node, from.Port, to.Node, to.Port)
	case p.Rate != rate && p.Rate != unknown && rate != unknown:
		return fmt.Errorf("the cable runs at %s here, and at %s at its other end", rate, p.Rate)
	}
	if p.Peer, q.Peer = q, p; p.Rate == unknown {
		p.Rate, q.Rate = rate, rate
	}
	return nil
}
