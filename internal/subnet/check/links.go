package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/mad"
)

// minPeers is the fewest links that show what is usual for their group.
const minPeers = 3

// model is a kind of hardware, or with a zero device any of its node type.
type model struct {
	kind   mad.NodeType
	vendor uint32
	device uint16
}

// group is the links between two models.
type group struct {
	breadth int
	a, b    model
}

// groupsOf returns the groups of a link, from the most alike to all links.
func groupsOf(p *subnet.Port) [3]group {
	a := model{p.Node.Type, p.Node.VendorID, p.Node.DeviceID}
	b := model{p.Peer.Node.Type, p.Peer.Node.VendorID, p.Peer.Node.DeviceID}
	if cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.vendor, b.vendor), cmp.Compare(a.device, b.device)) > 0 {
		a, b = b, a
	}
	return [3]group{{0, a, b}, {1, model{kind: a.kind}, model{kind: b.kind}}, {breadth: 2}}
}

// census counts the links of a group by rate.
type census struct {
	total int
	rates map[subnet.Rate]int
}

// usual returns the commonest rate, or of several the fastest.
func (c *census) usual() subnet.Rate {
	return slices.MaxFunc(slices.Collect(maps.Keys(c.rates)), func(a, b subnet.Rate) int {
		return cmp.Or(cmp.Compare(c.rates[a], c.rates[b]), cmp.Compare(a.Speed, b.Speed), cmp.Compare(a.Lanes, b.Lanes))
	})
}

// Links reports links that are not active, and those narrower or slower than
// expected. If that is zero, each link is held to the usual rate of its peers:
// the links between the same two models of hardware, or, where those are few,
// between the same types of node.
func Links(t *subnet.Topology, expected subnet.Rate) (findings []Finding) {
	groups := map[group]*census{}
	for p := range t.Links() {
		if p.Rate == (subnet.Rate{}) {
			continue
		}
		for _, g := range groupsOf(p) {
			if groups[g] == nil {
				groups[g] = &census{rates: map[subnet.Rate]int{}}
			}
			groups[g].total++
			groups[g].rates[p.Rate]++
		}
	}
	for p := range t.Links() {
		for _, end := range []*subnet.Port{p, p.Peer} {
			if end.State != 0 && end.State != mad.PortActive {
				findings = append(findings, found(InactiveLink, end, "its state is %s, not Active", end.State))
				break
			}
		}
		if p.Rate.Below(expected) {
			findings = append(findings, found(SlowLink, p, "it runs at %s, and %s is expected", p.Rate, expected))
		}
		if expected != (subnet.Rate{}) || p.Rate == (subnet.Rate{}) {
			continue
		}
		var peers *census
		for _, g := range groupsOf(p) {
			if peers = groups[g]; peers.total >= minPeers {
				break
			}
		}
		if len(peers.rates) == 1 {
			continue
		}
		if usual := peers.usual(); p.Rate.Below(usual) {
			findings = append(findings, found(SlowLink, p, "it runs at %s, and %d of %d links like it at %s", p.Rate, peers.rates[usual], peers.total, usual))
		}
	}
	return findings
}
