package check

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/mad"
)

// star returns a switch whose port n leads to the adapter Nodes[n], at LID 10n.
func star(rates ...string) *subnet.Topology {
	hub := subnet.NewNode(mad.NodeSwitch, 1, 16)
	hub.Ports[0].GUID = 1
	t := &subnet.Topology{Nodes: []*subnet.Node{hub}}
	for i, text := range rates {
		host := subnet.NewNode(mad.NodeCA, mad.GUID(0x100*(i+1)), 1)
		near, far := &hub.Ports[i+1], &host.Ports[1]
		near.Rate, _ = subnet.ParseRate(text)
		near.Peer, far.Peer, far.Rate = far, near, near.Rate
		host.Description, far.GUID, far.LID = fmt.Sprint("host", i+1), host.GUID+1, mad.LID(10*(i+1))
		t.Nodes = append(t.Nodes, host)
	}
	return t
}

// hosts returns each finding's kind and the adapter that it names.
func hosts(findings []Finding) (lines []string) {
	for _, f := range findings {
		host := f.Port.Node
		if host.IsSwitch() {
			host = f.Port.Peer.Node
		}
		lines = append(lines, fmt.Sprint(f.Kind, " ", host.Description))
	}
	return lines
}

func TestPeersAreLinksBetweenTheSameHardware(t *testing.T) {
	mixed := star("4xHDR", "4xHDR", "4xHDR", "4xHDR", "2xHDR", "4xEDR", "4xEDR", "4xFDR", "1xSDR")
	for _, old := range mixed.Nodes[6:9] {
		old.DeviceID = 1
	}
	mixed.Nodes[9].DeviceID = 2 // alone of its kind, so held to all adapters
	assert.Equal(t, []string{"slow-link host5", "slow-link host8", "slow-link host9"}, hosts(Links(mixed, subnet.Rate{})))
	assert.Equal(t, []string{"slow-link host1"}, hosts(Links(star("1xEDR", "4xEDR"), subnet.Rate{})))
	assert.Empty(t, Links(star("4xEDR", "4xEDR", "4xHDR", "unknown"), subnet.Rate{}))
}

func TestOverlappingAddresses(t *testing.T) {
	s := star("", "", "", "")
	assert.Empty(t, Addresses(s))
	s.Nodes[1].Ports[1].LID, s.Nodes[1].Ports[1].LMC, s.Nodes[2].Ports[1].LMC = 16, 3, 2
	s.Nodes[3].Ports[1].GUID = s.Nodes[4].Ports[1].GUID
	assert.Equal(t, []string{"duplicate-guid host3", "duplicate-guid host4", "duplicate-lid host1", "duplicate-lid host2"}, hosts(Addresses(s)))
}

func TestExactlyOneMaster(t *testing.T) {
	s := star("", "")
	s.Nodes[1].Ports[1].SM = &mad.SMInfo{State: mad.SMStandby}
	assert.Equal(t, NoSM, Managers(s)[0].Kind)
	s.Nodes[2].Ports[1].SM = &mad.SMInfo{State: mad.SMMaster}
	assert.Empty(t, Managers(s))
	s.Nodes[1].Ports[1].SM.State = mad.SMMaster
	assert.Equal(t, []string{"several-masters host1", "several-masters host2"}, hosts(Managers(s)))
}

func TestNodesThatCameAndWent(t *testing.T) {
	small, large := star("4xEDR"), star("4xEDR", "4xEDR")
	const cable = `"" 0x0000000000000001 port 2 <-> "host2" 0x0000000000000200 port 1`
	assert.Equal(t, `[new-link: `+cable+`: the cable is not in the saved topology, nor the node "host2"]`, fmt.Sprint(Compare(small, large)))
	assert.Equal(t, `[missing-link: `+cable+`: the saved cable was not found, nor the node "host2"]`, fmt.Sprint(Compare(large, small)))
	replaced := star("4xEDR")
	replaced.Nodes[1].GUID++
	assert.Equal(t, []string{"moved-link host1"}, hosts(Compare(small, replaced)))
}

func TestNoThresholdHidesSaturation(t *testing.T) {
	sample := &subnet.Sample{Port: &star("").Nodes[1].Ports[1]}
	sample.Values[0], sample.Saturated[0], sample.Saturated[subnet.XmitData] = 0xffff, true, true
	assert.Equal(t, []string{"saturated-counter host1"}, hosts(Counters([]*subnet.Sample{sample}, Thresholds{1 << 20})))
}
