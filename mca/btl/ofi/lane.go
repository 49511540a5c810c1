package ofi

import (
	"errors"

	"github.com/gomca/gomca/fabric"
	"github.com/gomca/gomca/mca/btl"
)

const (
	// maxLanes bounds the descriptors and the memory that a rank spends on lanes.
	maxLanes = 16
	// laneAfter is how many long frames show that a peer is worth one.
	laneAfter = 8
	// laneReceives is how many packets that are not loans a lane takes at a time.
	laneReceives = 3
)

// A lane is an endpoint that serves a single peer. libfabric lets go of a buffer only
// when its endpoint closes, and a lane can be closed the moment that its peer is lost.
// So the provider may be given the program's own memory there: see [loans].
//
// A rank opens one and sends its name. Once it has the name of the peer's too, all its
// packets go from one lane to the other, so that answers carry TCP's acknowledgements.
type lane struct {
	link *link
	ep   *fabric.Endpoint // nil once it is closed
	name []byte           // nil once the peer has been sent it
	loans
}

// noteLong counts a long frame, and asks for a lane when there have been enough.
func (l *link) noteLong() {
	if l.longFrames++; l.longFrames == laneAfter {
		l.openLane()
	}
	l.nameLane()
}

// openLane does nothing if there can be none. The link works as well without.
func (l *link) openLane() {
	m := l.m
	if l.lane != nil || !m.hasLanes() || len(m.lanes) == maxLanes {
		return
	}
	n := new(lane)
	ep, err := m.openEndpoint(nil)
	if err == nil {
		if n.name, err = ep.Name(); err != nil {
			err = errors.Join(err, ep.Close())
		}
	}
	if err != nil {
		m.params.Logger().Info("no lane", "rank", m.job.Rank, "peer", l.rank, "error", err)
		return
	}
	n.link, n.ep, n.id = l, ep, classLoan<<classShift|uint64(len(m.lanes))
	n.booking.id = classBooking<<classShift | uint64(len(m.lanes))
	for range laneReceives {
		m.addInbox(ep, make([]byte, m.packetSize), nil)
	}
	n.unbooked = m.addInbox(ep, make([]byte, overhead+longestLoan), n)
	l.lane, m.lanes = n, append(m.lanes, n)
}

// nameLane tells the peer of a lane, if that is yet to be done and there is room.
func (l *link) nameLane() {
	if n := l.lane; n != nil && n.name != nil && l.control(frameLane, btl.Header{}, n.name) {
		n.name = nil
	}
}

// joinLane answers the name of the peer's lane.
func (l *link) joinLane(name []byte) {
	if l.openLane(); l.lane == nil || l.onLane() {
		return
	}
	l.nameLane()
	if addr, err := l.m.av.Insert(name); err != nil {
		l.fail(err)
	} else {
		l.ep, l.dest = l.lane.ep, addr
	}
}

func (l *link) onLane() bool { return l.ep != l.m.ep }

// close takes back all that the provider has been lent.
func (n *lane) close() error {
	m, ep := n.link.m, n.ep
	for i := range m.inboxes {
		if m.inboxes[i].ep == ep {
			m.inboxes[i] = inbox{}
		}
	}
	n.ep, n.loans = nil, loans{}
	return ep.Close()
}
