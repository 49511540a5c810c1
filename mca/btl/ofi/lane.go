package ofi

import (
	"errors"
	"math/bits"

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
	// After so many tries, a lane that has not connected is tried ever more rarely.
	eagerTries = 64
)

// All messages on a lane have a tag, with the receiver's number for it:
//
//	seq:32 lane:8 packet:1 length:18 slot:5
//
// The provider keeps those that find no receive in lists that all endpoints share. It
// would give a tagged one to another lane's receive, and may overlook an untagged one.
// A packet has only its lane and its own bit set.
const (
	laneShift = 24
	packetBit = 1 << 23
	anyOfKind = ^uint64(1<<32 - packetBit) // what an inbox does not match
)

// A lane is an endpoint that serves a single peer. libfabric lets go of a buffer only
// when its endpoint closes, and a lane can be closed the moment that its peer is lost.
// So the provider may be given the program's own memory there: see [loans].
//
// A rank opens one and sends its name. Once it is connected to the peer's, all packets go
// from one lane to the other, so that answers carry TCP's acknowledgements.
type lane struct {
	link         *link
	ep           *fabric.Endpoint
	name         []byte // nil once the peer has been sent it
	mine, theirs uint64 // the numbers of the two lanes, as in a tag
	joined       bool   // the peer has named its own
	dest         fabric.Addr
	tries        uint // to connect
	loans
}

// noteLong counts a long frame, and asks for a lane when there have been enough.
func (l *link) noteLong() {
	if l.longFrames++; l.longFrames == laneAfter {
		l.openLane()
	}
	if l.lane != nil && !l.onLane {
		l.lane.connect()
	}
}

// openLane does nothing if there can be none. The link works as well without.
func (l *link) openLane() {
	m := l.m
	if l.lane != nil || !m.hasLanes() || len(m.lanes) == maxLanes {
		return
	}
	index := uint64(len(m.lanes))
	n := &lane{link: l, mine: index << laneShift}
	var err error
	if n.ep, err = m.openEndpoint(nil); err == nil {
		if n.name, err = n.ep.Name(); err != nil {
			err = errors.Join(err, n.ep.Close())
		}
	}
	if err != nil {
		m.params.Logger().Info("no lane", "rank", m.job.Rank, "peer", l.rank, "error", err)
		return
	}
	n.id, n.booking.id = classLoan<<classShift|index, classBooking<<classShift|index
	for range laneReceives {
		m.addInbox(inbox{bytes: make([]byte, m.packetSize), lane: n})
	}
	n.unbooked = m.addInbox(inbox{bytes: make([]byte, overhead+longestLoan), lane: n, loans: true})
	l.lane, m.lanes = n, append(m.lanes, n)
}

// joinLane answers the name of the peer's lane.
func (l *link) joinLane(number uint64, name []byte) {
	if l.openLane(); l.lane == nil {
		return
	}
	var err error
	l.lane.dest, err = l.m.av.Insert(name)
	l.lane.theirs, l.lane.joined = number, err == nil
	l.lane.connect()
}

// connect takes the next step towards using the lane. The provider refuses a message until
// there is a connection, and if there never is one the link stays where it is.
func (n *lane) connect() {
	l := n.link
	if n.name != nil && l.control(frameLane, btl.Header{A: n.mine}, n.name) {
		n.name = nil
	}
	if !n.joined {
		return
	}
	if n.tries++; n.tries < eagerTries || bits.OnesCount(n.tries) == 1 {
		var bare [headSize]byte
		l.head(0).put(bare[:])
		l.onLane = n.ep.TaggedInject(bare[:], n.dest, n.theirs|packetBit) == nil
	}
}

// inject and send post a packet, on the lane if there is one.
func (l *link) inject(packet []byte) error {
	if n := l.lane; l.onLane {
		return n.ep.TaggedInject(packet, n.dest, n.theirs|packetBit)
	}
	return l.m.ep.Inject(packet, l.addr)
}

func (l *link) send(packet []byte, id uint64) error {
	if n := l.lane; l.onLane {
		return n.ep.TaggedSend(packet, n.dest, n.theirs|packetBit, id)
	}
	return l.m.ep.Send(packet, l.addr, id)
}

// close takes back all that the provider has been lent.
func (n *lane) close() error {
	m := n.link.m
	m.release()
	for i := range m.inboxes {
		if m.inboxes[i].lane == n {
			m.inboxes[i] = inbox{}
		}
	}
	n.loans = loans{}
	return n.ep.Close()
}
