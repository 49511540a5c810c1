package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gomca/gomca/internal/subnet"
)

// poll is one reading of the selected ports.
type poll struct {
	selection subnet.Selection
	start     time.Time
	took      time.Duration
	samples   []*subnet.Sample
	problems  []subnet.Problem
	previous  map[*subnet.Port]*subnet.Sample
}

// growth returns how far a counter has risen since the port's last sample. One
// that fell was reset, and has risen from zero.
func growth(before, now *subnet.Sample, c subnet.Counter) uint64 {
	if now.Values[c] < before.Values[c] {
		return now.Values[c]
	}
	return now.Values[c] - before.Values[c]
}

type jsonPoll struct {
	Time     time.Time     `json:"time"`
	Complete bool          `json:"complete"`
	Problems []jsonProblem `json:"problems"`
	Ports    []jsonSample  `json:"ports"`
}

type jsonSample struct {
	jsonCable
	Counters  map[string]uint64 `json:"counters"`
	Saturated []string          `json:"saturated,omitempty"`
	Growth    map[string]uint64 `json:"growth,omitempty"`
	Seconds   float64           `json:"seconds,omitempty"`
}

func (p *poll) json() jsonPoll {
	out := jsonPoll{p.start, len(p.problems) == 0, problemsJSON(p.problems), []jsonSample{}}
	for _, s := range p.samples {
		j := jsonSample{jsonCable: cableJSON(s.Port), Counters: make(map[string]uint64, subnet.NumCounters), Growth: map[string]uint64{}}
		before := p.previous[s.Port]
		for c := range subnet.Counter(subnet.NumCounters) {
			if j.Counters[c.String()] = s.Values[c]; s.Saturated[c] {
				j.Saturated = append(j.Saturated, c.String())
			}
			if before != nil && growth(before, s, c) > 0 {
				j.Growth[c.String()] = growth(before, s, c)
			}
		}
		if before != nil {
			j.Seconds = s.Time.Sub(before.Time).Seconds()
		}
		out.Ports = append(out.Ports, j)
	}
	return out
}

// bytesPerWord is the unit of the data counters.
const bytesPerWord = 4

// writeText writes a table: totals at the first poll, and rates after it.
func (p *poll) writeText(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	out := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
	if len(p.previous) == 0 {
		fmt.Fprintln(out, "NODE\tLID\tPORT\tPEER\tSENT BYTES\tRECEIVED BYTES\tSENT PACKETS\tRECEIVED PACKETS\tWAIT\tERRORS")
	} else {
		fmt.Fprintf(out, "\n%s\nNODE\tLID\tPORT\tPEER\tSENT Gb/s\tRECEIVED Gb/s\tWAIT\tERRORS\n", p.start.Format(time.RFC3339))
	}
	for _, s := range p.samples {
		peer, before := "-", p.previous[s.Port]
		if far := s.Port.Peer; far != nil {
			peer = fmt.Sprintf("%s[%d]", subnet.Quote(far.Node.Description), far.Number)
		}
		fmt.Fprintf(out, "%s\t%d\t%d\t%s\t", subnet.Quote(s.Port.Node.Description), s.Port.Endpoint().LID, s.Port.Number, peer)
		switch v := &s.Values; {
		case len(p.previous) == 0:
			fmt.Fprintf(out, "%d\t%d\t%d\t%d\t%d\t", v[subnet.XmitData]*bytesPerWord, v[subnet.RcvData]*bytesPerWord, v[subnet.XmitPkts], v[subnet.RcvPkts], v[subnet.XmitWait])
		case before == nil:
			fmt.Fprint(out, "-\t-\t-\t")
		default:
			gbps := func(c subnet.Counter) float64 {
				return float64(growth(before, s, c)) * bytesPerWord * 8 / 1e9 / s.Time.Sub(before.Time).Seconds()
			}
			fmt.Fprintf(out, "%.3f\t%.3f\t+%d\t", gbps(subnet.XmitData), gbps(subnet.RcvData), growth(before, s, subnet.XmitWait))
		}
		fmt.Fprintln(out, remarks(before, s))
	}
	return errors.Join(out.Flush(), buffered.Flush())
}

// remarks lists a port's errors with their growth, and any saturated counter.
func remarks(before, s *subnet.Sample) string {
	var words []string
	for c := range subnet.Counter(subnet.NumCounters) {
		switch {
		case s.Saturated[c]:
			words = append(words, fmt.Sprintf("%s=%d(saturated)", c, s.Values[c]))
		case c >= subnet.NumErrors || s.Values[c] == 0:
		case before != nil && growth(before, s, c) > 0:
			words = append(words, fmt.Sprintf("%s=%d(+%d)", c, s.Values[c], growth(before, s, c)))
		default:
			words = append(words, fmt.Sprintf("%s=%d", c, s.Values[c]))
		}
	}
	if len(words) == 0 {
		return "-"
	}
	return strings.Join(words, " ")
}
