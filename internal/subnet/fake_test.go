package subnet

import (
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gomca/gomca/mad"
)

// fakeSubnet answers for a topology as hardware would: after a delay, and with
// silence where ibsim would report the loss at once.
type fakeSubnet struct {
	Topology // Nodes[0] is the local node
	byLID    map[mad.LID]*Node
	dead     map[*Node]bool
	lossy    *Node // drops 30% of what enters it
	class    mad.ClassPortInfo
	random   *rand.Rand
	in       chan mad.Datagram
	closed   chan struct{}

	mu       sync.Mutex
	requests []mad.Packet
	busy     map[*Node]int
	peak     int // most requests under way at one node
}

// newFatTree returns a subnet with its hosts first, then leaves, then spines.
func newFatTree(leaves, spines, perLeaf int) *fakeSubnet {
	f := &fakeSubnet{
		byLID: map[mad.LID]*Node{}, dead: map[*Node]bool{}, busy: map[*Node]int{},
		random: rand.New(rand.NewPCG(1, 1)), in: make(chan mad.Datagram, 1<<12), closed: make(chan struct{}),
	}
	add := func(count int, kind mad.NodeType, ports int) []*Node {
		for range count {
			n := NewNode(kind, mad.GUID(1+len(f.Nodes)), uint8(ports))
			f.Nodes, f.byLID[mad.LID(n.GUID)] = append(f.Nodes, n), n
		}
		return f.Nodes[len(f.Nodes)-count:]
	}
	hosts, lower, upper := add(leaves*perLeaf, mad.NodeCA, 1), add(leaves, mad.NodeSwitch, perLeaf+spines), add(spines, mad.NodeSwitch, leaves)
	join := func(p, q *Port) { p.Peer, q.Peer = q, p }
	for i, host := range hosts {
		join(&host.Ports[1], &lower[i/perLeaf].Ports[1+i%perLeaf])
	}
	for i, leaf := range lower {
		for j, spine := range upper {
			join(&leaf.Ports[1+perLeaf+j], &spine.Ports[1+i])
		}
	}
	return f
}

func (f *fakeSubnet) scanner(t *testing.T) *Scanner {
	port := mad.NewPort(f, mad.Options{})
	t.Cleanup(func() { assert.NoError(t, port.Close()) })
	return NewScanner(port)
}

func (f *fakeSubnet) Send(d mad.Datagram) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	p, err := mad.Parse(d.MAD)
	if err != nil {
		return err
	}
	p.Data = append([]byte(nil), p.Data...)
	f.requests = append(f.requests, p)
	at := &f.Nodes[0].Ports[1]
	if n := f.byLID[d.Addr.LID]; n != nil {
		at = &n.Ports[1]
	}
	for _, out := range p.Directed.Path.Ports() {
		if at = at.Node.Ports[out].Peer; at.Node == f.lossy && f.random.Float64() > 0.7*0.7 {
			return nil
		}
	}
	if f.dead[at.Node] {
		return nil
	}
	p.Method = mad.MethodGet | mad.MethodResponse
	if p.Data, err = mad.Marshal(f.attribute(at, &p)); err != nil {
		return err
	}
	b, err := p.AppendBinary(nil)
	// A probe cannot know which node it will meet.
	load := 1
	if p.Class == mad.ClassDirected && p.Attr == mad.AttrNodeInfo {
		load = 0
	}
	f.busy[at.Node] += load
	f.peak = max(f.peak, f.busy[at.Node])
	time.AfterFunc(100*time.Microsecond, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.busy[at.Node] -= load
		f.in <- mad.Datagram{Addr: d.Addr, MAD: b}
	})
	return err
}

func (f *fakeSubnet) attribute(at *Port, p *mad.Packet) mad.Attribute {
	n := at.Node
	switch {
	case p.Attr == mad.AttrClassPortInfo:
		return &f.class
	case p.Class == mad.ClassPerformance && p.Attr == mad.AttrPortCounters:
		return &mad.PortCounters{SymbolErrorCounter: 0xffff, XmitData: 0xffffffff}
	case p.Class == mad.ClassPerformance:
		return &mad.PortCountersExt{SymbolErrorCounter: 1 << 20, XmitData: 1 << 40}
	case p.Attr == mad.AttrNodeInfo:
		return &mad.NodeInfo{Type: n.Type, NumPorts: uint8(len(n.Ports) - 1), GUID: n.GUID, PortGUID: n.GUID, LocalPort: at.Number}
	case p.Attr == mad.AttrPortInfo:
		return &mad.PortInfo{LID: mad.LID(n.GUID), State: mad.PortActive, CapMask: mad.CapExtendedSpeeds, LinkWidthActive: 16, LinkSpeedExtActive: 8}
	case p.Attr == mad.AttrSwitchInfo:
		return &mad.SwitchInfo{}
	}
	return &mad.NodeDescription{Text: "a\nb"}
}

func (f *fakeSubnet) Receive() (mad.Datagram, error) {
	select {
	case d := <-f.in:
		return d, nil
	case <-f.closed:
		return mad.Datagram{}, mad.ErrClosed
	}
}

func (f *fakeSubnet) Listen(mad.Service) (func() error, error) { return nil, mad.ErrClosed }

func (f *fakeSubnet) Close() error {
	close(f.closed)
	return nil
}
