package topofile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/mad"
)

// Saved files must open in every later release. Members may be added within a
// version; any other change takes a new one, and a reader for the old.
const (
	formatName = "mcafabric-topology"
	version    = 1
)

type jsonHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type jsonTopology struct {
	jsonHeader
	Complete bool       `json:"complete"`
	Problems []string   `json:"problems,omitempty"`
	Nodes    []jsonNode `json:"nodes"`
	Links    []jsonLink `json:"links"`
}

type jsonNode struct {
	ID            string         `json:"id"`
	Type          string         `json:"type"`
	GUID          mad.GUID       `json:"guid"`
	SystemGUID    mad.GUID       `json:"system_guid"`
	Description   string         `json:"description"`
	VendorID      uint32         `json:"vendor_id"`
	DeviceID      uint16         `json:"device_id"`
	NumPorts      uint8          `json:"num_ports"`
	EnhancedPort0 bool           `json:"enhanced_port0,omitempty"`
	Endpoints     []jsonEndpoint `json:"endpoints"`
}

type jsonEndpoint struct {
	Port uint8    `json:"port"`
	GUID mad.GUID `json:"guid"`
	LID  mad.LID  `json:"lid"`
	LMC  uint8    `json:"lmc"`
}

type jsonLink struct {
	A     end         `json:"a"`
	B     end         `json:"b"`
	Rate  subnet.Rate `json:"rate,omitzero"`
	State string      `json:"state,omitempty"`
}

var (
	typeNames  = []string{mad.NodeCA: "ca", mad.NodeSwitch: "switch", mad.NodeRouter: "router"}
	stateNames = []string{mad.PortDown: "down", mad.PortInit: "init", mad.PortArmed: "armed", mad.PortActive: "active", 15: ""}
)

// WriteJSON writes the format in which topologies are saved.
func WriteJSON(w io.Writer, t *subnet.Topology) error {
	out := jsonTopology{jsonHeader: jsonHeader{formatName, version}, Complete: len(t.Problems) == 0, Links: []jsonLink{}}
	for _, p := range t.Problems {
		out.Problems = append(out.Problems, p.String())
	}
	endpoints := map[*subnet.Node][]jsonEndpoint{}
	for p := range t.Endpoints() {
		endpoints[p.Node] = append(endpoints[p.Node], jsonEndpoint{p.Number, p.GUID, p.LID, p.LMC})
	}
	for _, n := range t.Nodes {
		out.Nodes = append(out.Nodes, jsonNode{
			n.ID(), typeNames[n.Type], n.GUID, n.SystemGUID, n.Description, n.VendorID, n.DeviceID,
			uint8(len(n.Ports) - 1), n.EnhancedPort0, endpoints[n],
		})
	}
	for p := range t.Links() {
		out.Links = append(out.Links, jsonLink{end{p.Node.ID(), p.Number}, end{p.Peer.Node.ID(), p.Peer.Number}, p.Rate, stateNames[p.State]})
	}
	enc := json.NewEncoder(w)
	enc.SetIndent("", " ")
	return enc.Encode(out)
}

// decode is json.Unmarshal with a line number in its errors.
func decode[T jsonHeader | jsonTopology](data []byte) (v T, err error) {
	err = json.Unmarshal(data, &v)
	offset := int64(-1)
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = e.Offset
	} else if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = e.Offset, fmt.Errorf("%q cannot be this %s", e.Field[strings.LastIndex(e.Field, ".")+1:], e.Value)
	}
	if offset >= 0 {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")), err)
	}
	return v, err
}

func (b *builder) readJSON(data []byte) error {
	header, err := decode[jsonHeader](data)
	switch {
	case err != nil:
		return err
	case header.Format != formatName:
		return fmt.Errorf("its format is %q, not %q", header.Format, formatName)
	case header.Version != version:
		return fmt.Errorf("it has version %d, and this release reads version %d", header.Version, version)
	}
	in, err := decode[jsonTopology](data)
	if err != nil {
		return err
	}
	b.topology.Partial = len(in.Problems) > 0
	for i, n := range in.Nodes {
		if err := b.jsonNode(n); err != nil {
			return fmt.Errorf("nodes[%d]: %w", i, err)
		}
	}
	if in.Links == nil {
		return errors.New(`it has no "links"`)
	}
	for i, l := range in.Links {
		if err := b.link(l.A, l.B, l.Rate); err != nil {
			return fmt.Errorf("links[%d]: %w", i, err)
		}
		p, _ := b.port(l.A) // link has checked it
		p.State = mad.PortState(max(0, slices.Index(stateNames, l.State)))
		p.Peer.State = p.State
	}
	return nil
}

func (b *builder) jsonNode(in jsonNode) error {
	kind := slices.Index(typeNames, in.Type)
	if kind < 1 {
		return fmt.Errorf("type %q is not ca, switch or router", in.Type)
	}
	if in.GUID == 0 {
		return fmt.Errorf("node %q has no guid", in.ID)
	}
	n, err := b.node(in.ID, mad.NodeType(kind), in.GUID, in.NumPorts, in.Description)
	if err != nil {
		return err
	}
	n.SystemGUID, n.VendorID, n.DeviceID, n.EnhancedPort0 = in.SystemGUID, in.VendorID, in.DeviceID, in.EnhancedPort0
	for _, e := range in.Endpoints {
		if e.Port > in.NumPorts || n.IsSwitch() != (e.Port == 0) || e.LMC > maxLMC {
			return fmt.Errorf("node %q cannot have an endpoint at port %d with LMC %d", in.ID, e.Port, e.LMC)
		}
		p := &n.Ports[e.Port]
		p.GUID, p.LID, p.LMC = e.GUID, e.LID, e.LMC
	}
	return nil
}

const maxLMC = 7
