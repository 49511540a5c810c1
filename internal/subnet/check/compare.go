package check

import (
	"slices"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/mad"
)

// place identifies a port from one scan to the next. LIDs and descriptions
// change in the ordinary course of things, and are not compared.
type place struct {
	node mad.GUID
	port uint8
}

func placeOf(p *subnet.Port) place { return place{p.Node.GUID, p.Number} }

// index finds the ports at a place: several, if nodes share a GUID.
type index map[place][]*subnet.Port

func indexOf(t *subnet.Topology) index {
	ports := index{}
	for p := range t.Ports(func(*subnet.Port) bool { return true }) {
		ports[placeOf(p)] = append(ports[placeOf(p)], p)
	}
	return ports
}

// cable returns this topology's port of another's cable, or nil.
func (x index) cable(other *subnet.Port) *subnet.Port {
	ports := x[placeOf(other)]
	if i := slices.IndexFunc(ports, func(p *subnet.Port) bool { return p.Peer != nil && placeOf(p.Peer) == placeOf(other.Peer) }); i >= 0 {
		return ports[i]
	}
	return nil
}

// cabled returns one of this topology's ports that is an end of another's cable
// and has a cable here too, or nil.
func (x index) cabled(other *subnet.Port) *subnet.Port {
	for _, p := range slices.Concat(x[placeOf(other)], x[placeOf(other.Peer)]) {
		if p.Peer != nil {
			return p
		}
	}
	return nil
}

// Compare reports how the cabling differs from a saved topology. A node that
// came or went shows through its cables.
func Compare(saved, now *subnet.Topology) (findings []Finding) {
	was, is := indexOf(saved), indexOf(now)
	explained := map[*subnet.Port]bool{}
	for old := range saved.Links() {
		same, moved := is.cable(old), is.cabled(old)
		switch {
		case same != nil:
			if unknown := (subnet.Rate{}); same.Rate != old.Rate && same.Rate != unknown && old.Rate != unknown {
				findings = append(findings, found(ChangedRate, same, "it runs at %s, and ran at %s", same.Rate, old.Rate))
			}
		case moved != nil:
			explained[moved], explained[moved.Peer] = true, true
			findings = append(findings, found(MovedLink, moved, "the saved cable is %s", old.Cable()))
		default:
			findings = append(findings, found(MissingLink, old, "the saved cable was not found%s", is.absent(old)))
		}
	}
	for p := range now.Links() {
		if was.cable(p) == nil && !explained[p] {
			findings = append(findings, found(NewLink, p, "the cable is not in the saved topology%s", was.absent(p)))
		}
	}
	return findings
}

// absent names the nodes of another topology's cable that this one lacks.
func (x index) absent(other *subnet.Port) (text string) {
	for _, n := range []*subnet.Node{other.Node, other.Peer.Node} {
		if x[place{node: n.GUID}] == nil {
			text += ", nor the node " + subnet.Quote(n.Description)
		}
	}
	return text
}
