// Package check judges the health of a scanned subnet.
package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/mad"
)

// Kind is the kind of a finding. Scripts match on these names.
type Kind string

// The kinds of finding.
const (
	Unanswered       Kind = "unanswered"
	NoSM             Kind = "no-sm"
	SeveralMasters   Kind = "several-masters"
	DuplicateGUID    Kind = "duplicate-guid"
	DuplicateLID     Kind = "duplicate-lid"
	InactiveLink     Kind = "inactive-link"
	SlowLink         Kind = "slow-link"
	ErrorCounter     Kind = "error-counter"
	SaturatedCounter Kind = "saturated-counter"
	MissingLink      Kind = "missing-link"
	MovedLink        Kind = "moved-link"
	NewLink          Kind = "new-link"
	ChangedRate      Kind = "changed-rate"
)

// Finding is one fault.
type Finding struct {
	Kind Kind
	// Port is where it is; its Peer is the cable's other end. It is nil for a
	// fault of the whole subnet.
	Port *subnet.Port
	Text string
	// Counter and Value are set for the two kinds about counters.
	Counter string
	Value   uint64
}

func (f Finding) String() string {
	if f.Port == nil {
		return fmt.Sprintf("%s: %s", f.Kind, f.Text)
	}
	return fmt.Sprintf("%s: %s: %s", f.Kind, f.Port.Cable(), f.Text)
}

func found(kind Kind, p *subnet.Port, format string, args ...any) Finding {
	return Finding{Kind: kind, Port: p, Text: fmt.Sprintf(format, args...)}
}

// Problems reports what a scan could not find out.
func Problems(problems []subnet.Problem) (findings []Finding) {
	for _, p := range problems {
		findings = append(findings, found(Unanswered, p.Port, "%v", p.Err))
	}
	return findings
}

// Managers reports unless exactly one subnet manager is master. The topology
// must come from a discovery of depth [subnet.Health].
func Managers(t *subnet.Topology) []Finding {
	masters := slices.Collect(t.Ports(func(p *subnet.Port) bool { return p.SM != nil && p.SM.State == mad.SMMaster }))
	if len(masters) == 0 {
		return []Finding{found(NoSM, nil, "no subnet manager answers as master")}
	}
	return shared(SeveralMasters, masters, "a master subnet manager")
}

// shared reports each of several ports that have what only one should.
func shared(kind Kind, ports []*subnet.Port, what string) (findings []Finding) {
	const named = 3
	if len(ports) < 2 {
		return nil
	}
	for _, p := range ports {
		var others []string
		for _, other := range ports[:min(len(ports), named+1)] {
			if other != p && len(others) < named {
				others = append(others, other.String())
			}
		}
		if more := len(ports) - 1 - len(others); more > 0 {
			others = append(others, fmt.Sprint(more, " more"))
		}
		findings = append(findings, found(kind, p, "%s is also at %s", what, strings.Join(others, " and ")))
	}
	return findings
}

// Addresses reports node GUIDs, port GUIDs and LIDs that are not unique.
func Addresses(t *subnet.Topology) (findings []Finding) {
	nodes, ports := map[mad.GUID][]*subnet.Port{}, map[mad.GUID][]*subnet.Port{}
	var previous *subnet.Node
	for p := range t.Endpoints() {
		if p.Node != previous {
			nodes[p.Node.GUID] = append(nodes[p.Node.GUID], p)
		}
		ports[p.GUID], previous = append(ports[p.GUID], p), p.Node
	}
	for _, guid := range repeated(nodes) {
		findings = append(findings, shared(DuplicateGUID, nodes[guid], "node GUID "+guid.String())...)
	}
	for _, guid := range repeated(ports) {
		if !slices.Equal(ports[guid], nodes[guid]) {
			findings = append(findings, shared(DuplicateGUID, ports[guid], "port GUID "+guid.String())...)
		}
	}
	lids := t.SharedLIDs()
	for _, lid := range repeated(lids) {
		if !slices.Equal(lids[lid], lids[lid-1]) { // Report a range once.
			findings = append(findings, shared(DuplicateLID, lids[lid], fmt.Sprint("LID ", lid))...)
		}
	}
	return findings
}

// repeated returns, in order, the keys that have several owners.
func repeated[K mad.GUID | mad.LID](owners map[K][]*subnet.Port) (keys []K) {
	for key, ports := range owners {
		if len(ports) > 1 {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Thresholds is the most that each error counter may show without a finding.
type Thresholds [subnet.NumErrors]uint64

// Counters reports error counters above their threshold, and saturated ones
// whatever the threshold, since those hide all later errors.
func Counters(samples []*subnet.Sample, limits Thresholds) (findings []Finding) {
	for _, s := range samples {
		for c := range subnet.Counter(subnet.NumErrors) {
			var f Finding
			switch value := s.Values[c]; {
			case s.Saturated[c]:
				f = found(SaturatedCounter, s.Port, "%s is stuck at its maximum, %d, until it is reset", c, value)
			case value > limits[c]:
				f = found(ErrorCounter, s.Port, "%s is %d", c, value)
			default:
				continue
			}
			f.Counter, f.Value = c.String(), s.Values[c]
			findings = append(findings, f)
		}
	}
	return findings
}
