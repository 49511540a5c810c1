package subnet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mad/field"
)

// Counter is one of a port's counters. The errors come first.
type Counter int

// The counters that are not errors, and how many there are of each kind.
const (
	XmitWait Counter = NumErrors + iota
	XmitData         // in units of 4 bytes
	RcvData
	XmitPkts
	RcvPkts

	NumErrors   = 13
	NumCounters = NumErrors + 5
)

// counterFields gives each counter's narrow and its 64-bit field.
var counterFields = [NumCounters][2]field.Field{
	{field.PortCountersSymbolErrorCounter, field.PortCountersExtSymbolErrorCounter},
	{field.PortCountersLinkErrorRecoveryCounter, field.PortCountersExtLinkErrorRecoveryCounter},
	{field.PortCountersLinkDownedCounter, field.PortCountersExtLinkDownedCounter},
	{field.PortCountersRcvErrors, field.PortCountersExtRcvErrors},
	{field.PortCountersRcvRemotePhysicalErrors, field.PortCountersExtRcvRemotePhysicalErrors},
	{field.PortCountersRcvSwitchRelayErrors, field.PortCountersExtRcvSwitchRelayErrors},
	{field.PortCountersXmitDiscards, field.PortCountersExtXmitDiscards},
	{field.PortCountersXmitConstraintErrors, field.PortCountersExtXmitConstraintErrors},
	{field.PortCountersRcvConstraintErrors, field.PortCountersExtRcvConstraintErrors},
	{field.PortCountersLocalLinkIntegrityErrors, field.PortCountersExtLocalLinkIntegrityErrors},
	{field.PortCountersExcessiveBufferOverrunErrors, field.PortCountersExtExcessiveBufferOverrunErrors},
	{field.PortCountersVL15Dropped, field.PortCountersExtVL15Dropped},
	{field.PortCountersQP1Dropped, field.PortCountersExtQP1Dropped},
	XmitWait: {field.PortCountersXmitWait, field.PortCountersExtXmitWait},
	XmitData: {field.PortCountersXmitData, field.PortCountersExtXmitData},
	RcvData:  {field.PortCountersRcvData, field.PortCountersExtRcvData},
	XmitPkts: {field.PortCountersXmitPkts, field.PortCountersExtXmitPkts},
	RcvPkts:  {field.PortCountersRcvPkts, field.PortCountersExtRcvPkts},
}

// String returns the counter's name in perfquery.
func (c Counter) String() string { return counterFields[c][0].String() }

// Sample is the counters of one port.
type Sample struct {
	Port   *Port
	Time   time.Time
	Values [NumCounters]uint64
	// Saturated marks the counters that have stuck at their maximum.
	Saturated [NumCounters]bool

	missing int // replies still to come
}

// part is the counters from first to before end, in one of the two attributes.
type part struct {
	wide       int // 1 for PortCountersExt
	first, end Counter
}

var errorsOnly = part{0, 0, NumErrors}

func (p part) attr() mad.AttrID {
	return [...]mad.AttrID{mad.AttrPortCounters, mad.AttrPortCountersExt}[p.wide]
}

// partsFor returns the fewest queries that give every counter at its widest.
func partsFor(class mad.ClassPortInfo) []part {
	switch {
	case class.CapabilityMask&mad.PerfExtended == 0:
		return []part{{0, 0, NumCounters}}
	case class.CapabilityMask2&mad.PerfExtendedErrors != 0:
		return []part{{1, 0, NumCounters}}
	}
	return []part{{0, 0, XmitData}, {1, XmitData, NumCounters}}
}

func perfQuery(about *Port, packet mad.Packet, handle func([]byte) error) *query {
	return &query{about: about, req: mad.Request{To: mad.Addr{LID: about.Endpoint().LID}, Packet: packet}, handle: handle}
}

func (s *Sample) query(p part, port uint8) *query {
	return perfQuery(s.Port, mad.NewCountersGet(p.attr(), port), func(data []byte) (err error) {
		for c := p.first; c < p.end && err == nil; c++ {
			f := counterFields[c][p.wide]
			s.Values[c], err = f.Get(data)
			s.Saturated[c] = s.Values[c] == f.Max()
		}
		if s.Time = time.Now(); err == nil {
			s.missing--
		}
		return err
	})
}

// Selection is ports whose counters can be reached, grouped by endpoint.
type Selection [][]*Port

// SelectAll selects every port of a topology. It leaves out, as problems, the
// endpoints that have no LID of their own, since another node would answer.
func SelectAll(t *Topology) (s Selection, problems []Problem) {
	shared := t.SharedLIDs()
	for p := range t.Endpoints() {
		switch {
		case p.State == 0: // Discovery has reported it.
		case !p.LID.IsUnicast():
			problems = append(problems, Problem{p, errors.New("its counters cannot be reached: it has no LID")})
		case shared[p.LID] != nil:
			problems = append(problems, Problem{p, fmt.Errorf("its counters cannot be reached: it shares LID %d", p.LID)})
		case len(p.Node.Ports) > 1:
			s = append(s, p.Served())
		}
	}
	return s, problems
}

// withClass calls then with the capabilities of a port's performance agent,
// which it asks for only once.
func (w *sweep) withClass(p *Port, then func(mad.ClassPortInfo)) {
	end := p.Endpoint()
	if class, ok := w.classes[end]; ok {
		then(class)
		return
	}
	packet, _ := mad.NewGet(field.ClassPortInfo, 0)
	w.ask(perfQuery(end, packet, func(data []byte) error {
		var class mad.ClassPortInfo
		if err := mad.Unmarshal(data, &class); err != nil {
			return err
		}
		w.classes[end] = class
		then(class)
		return nil
	}))
}

// reading is a sweep that collects samples.
type reading struct {
	*sweep
	samples []*Sample
}

func (r *reading) read(ports []*Port, parts ...part) {
	first := len(r.samples)
	for _, p := range ports {
		r.samples = append(r.samples, &Sample{Port: p, missing: len(parts)})
	}
	r.each(len(ports)*len(parts), func(i int) *query {
		s := r.samples[first+i/len(parts)]
		return s.query(parts[i%len(parts)], s.Port.Number)
	})
}

func (s *Scanner) collect(ctx context.Context, sel Selection, start func(*reading, []*Port)) ([]*Sample, []Problem, error) {
	var r reading
	problems, err := s.run(ctx, func(w *sweep) {
		r.sweep = w
		for _, ports := range sel {
			start(&r, ports)
		}
	})
	if err != nil {
		return nil, nil, err
	}
	samples := slices.DeleteFunc(r.samples, func(s *Sample) bool { return s.missing > 0 })
	slices.SortFunc(samples, func(a, b *Sample) int { return a.Port.Compare(b.Port) })
	return samples, problems, nil
}

// Counters reads every counter of the selected ports. A port that does not
// answer has no sample.
func (s *Scanner) Counters(ctx context.Context, sel Selection) ([]*Sample, []Problem, error) {
	return s.collect(ctx, sel, func(r *reading, ports []*Port) {
		r.withClass(ports[0], func(class mad.ClassPortInfo) { r.read(ports, partsFor(class)...) })
	})
}

// Errors reads only the error counters. A switch that can sum its ports is
// asked for that first, and has no samples if the sum is clean.
func (s *Scanner) Errors(ctx context.Context, sel Selection) ([]*Sample, []Problem, error) {
	return s.collect(ctx, sel, func(r *reading, ports []*Port) {
		if len(ports) <= 2 {
			r.read(ports, errorsOnly)
			return
		}
		r.withClass(ports[0], func(class mad.ClassPortInfo) {
			if class.CapabilityMask&mad.PerfAllPorts == 0 {
				r.read(ports, errorsOnly)
				return
			}
			sum := &Sample{Port: ports[0].Endpoint(), missing: 1}
			q := sum.query(errorsOnly, mad.AllPorts)
			q.next = func() {
				if sum.missing > 0 || sum.Values != [NumCounters]uint64{} {
					r.read(ports, errorsOnly)
				}
			}
			r.ask(q)
		})
	})
}

// resetMask returns the CounterSelect bits of all that an agent counts in a part.
func resetMask(p part, class mad.ClassPortInfo) (mask uint64) {
	optional := uint64(0) // XmitWait and QP1Dropped have adjacent bits
	if class.CapabilityMask&mad.PerfXmitWait != 0 {
		optional |= 1
	}
	if class.CapabilityMask&mad.PerfQP1Dropped != 0 {
		optional |= 2
	}
	switch {
	case p.wide == 0:
		return 0xffff | optional<<16
	case p.first == 0:
		return 0xffff | 0xfff<<16 | optional<<28
	}
	return 0xffff
}

// Reset zeroes every counter of the selected ports. It changes the fabric.
func (s *Scanner) Reset(ctx context.Context, sel Selection) ([]Problem, error) {
	_, problems, err := s.collect(ctx, sel, func(r *reading, ports []*Port) {
		r.withClass(ports[0], func(class mad.ClassPortInfo) {
			parts := partsFor(class)
			if parts[0].wide == 1 {
				parts = append(parts, errorsOnly)
			}
			r.each(len(ports)*len(parts), func(i int) *query {
				port, p := ports[i/len(parts)], parts[i%len(parts)]
				packet, _ := mad.NewCountersReset(p.attr(), port.Number, resetMask(p, class)) // these masks fit
				return perfQuery(port, packet, func([]byte) error { return nil })
			})
		})
	})
	return problems, err
}
