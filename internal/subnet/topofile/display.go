package topofile

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/mad"
)

// WriteDot writes a graph for Graphviz.
func WriteDot(w io.Writer, t *subnet.Topology) error {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)
	shapes := []string{mad.NodeCA: "ellipse", mad.NodeSwitch: "box", mad.NodeRouter: "diamond"}
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "graph fabric {\n")
	for _, n := range t.Nodes {
		fmt.Fprintf(out, "\t%q [shape=%s, label=\"%s\\n%s\"];\n", n.ID(), shapes[n.Type], escape.Replace(n.Description), n.GUID)
	}
	for p := range t.Links() {
		fmt.Fprintf(out, "\t%q -- %q [taillabel=%d, headlabel=%d, label=%q];\n", p.Node.ID(), p.Peer.Node.ID(), p.Number, p.Peer.Number, p.Rate)
	}
	fmt.Fprint(out, "}\n")
	return out.Flush()
}

// WriteText writes each switch with its ports, then any cable that meets no
// switch, then the totals.
func WriteText(w io.Writer, t *subnet.Topology) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for p := range t.Ports(func(p *subnet.Port) bool { return p.Node.IsSwitch() }) {
		switch {
		case p.Number == 0:
			fmt.Fprintf(out, "switch %s, LID %d\n", p.Node, p.LID)
		case p.Peer != nil:
			fmt.Fprintf(out, "%5d  %-7s %-10s %s, LID %d\n", p.Number, p.Rate, p.State, p.Peer, p.Peer.Endpoint().LID)
		case p.State == mad.PortDown:
			fmt.Fprintf(out, "%5d  down (%s)\n", p.Number, p.PhysState)
		default:
			fmt.Fprintf(out, "%5d  unknown\n", p.Number)
		}
	}
	for p := range t.Links() {
		if !p.Node.IsSwitch() {
			fmt.Fprintf(out, "%s  %s %s\n", p.Cable(), p.Rate, p.State)
		}
	}
	fmt.Fprintln(out, Count(t))
	return out.Flush()
}

// Totals is the size of a topology.
type Totals struct {
	Switches int `json:"switches"`
	Adapters int `json:"adapters"`
	Routers  int `json:"routers"`
	Links    int `json:"links"`
}

// Count returns the size of a topology.
func Count(t *subnet.Topology) (c Totals) {
	byType := []*int{mad.NodeCA: &c.Adapters, mad.NodeSwitch: &c.Switches, mad.NodeRouter: &c.Routers}
	for _, n := range t.Nodes {
		*byType[n.Type]++
	}
	for range t.Links() {
		c.Links++
	}
	return c
}

func (c Totals) String() string {
	return fmt.Sprintf("switches: %d, adapters: %d, routers: %d, links: %d", c.Switches, c.Adapters, c.Routers, c.Links)
}
