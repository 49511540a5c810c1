package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/gomca/gomca/internal/subnet"
)

type countersOptions struct {
	watch      bool
	count      uint
	prometheus string
}

func (a *app) countersCommand() *cobra.Command {
	var o countersOptions
	cmd := &cobra.Command{
		Use:   "counters [ADDRESS [PORT]]",
		Short: "Read the counters of a port, a node or the whole subnet",
		Example: `  mcafabric counters 17 1
  mcafabric counters --watch --interval 15s --prometheus /var/lib/node_exporter/fabric.prom`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !o.watch && (o.count > 0 || cmd.Flags().Changed("interval")) {
				return errors.New("--count and --interval need --watch")
			}
			if a.json && o.prometheus == "-" {
				return errors.New("--json contradicts --prometheus -")
			}
			return a.connect(cmd.Context(), false, func(s *session) error { return s.counters(cmd.Context(), args, o) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.watch, "watch", false, "poll until interrupted, without discovering again")
	a.shorthand(flags, "interval", "", "poll once in this `TIME`")
	flags.UintVar(&o.count, "count", 0, "stop after `N` polls")
	flags.StringVar(&o.prometheus, "prometheus", "", "replace `FILE` with Prometheus text at each poll; - for standard output")
	cmd.AddCommand(a.resetCommand())
	return cmd
}

func (a *app) resetCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "reset {ADDRESS [PORT] | --all}",
		Short: "Set counters to zero",
		Args:  cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all == (len(args) > 0) {
				return errors.New("give either an address, or --all for the whole subnet")
			}
			return a.connect(cmd.Context(), false, func(s *session) error { return s.reset(cmd.Context(), args) })
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "reset every port of the subnet")
	return cmd
}

func parsePort(text string) (uint8, error) {
	n, err := strconv.ParseUint(text, 10, 8)
	if err != nil {
		return 0, fmt.Errorf("port %q is not a number from 0 to 255", text)
	}
	return uint8(n), nil
}

// selectPorts finds the ports that [ADDRESS [PORT]] names.
func (s *session) selectPorts(ctx context.Context, args []string) (subnet.Selection, []subnet.Problem, error) {
	if len(args) == 0 {
		t, err := s.discover(ctx, subnet.Wiring)
		if err != nil {
			return nil, nil, err
		}
		selection, unaddressed := subnet.SelectAll(t)
		return selection, append(t.Problems, unaddressed...), nil
	}
	to, err := s.resolveLID(ctx, args[0])
	if err != nil {
		return nil, nil, err
	}
	in, err := s.scanner.Inspect(ctx, to)
	if err != nil {
		return nil, nil, err
	}
	ports := in.Served()
	if len(args) == 2 {
		number, err := parsePort(args[1])
		if err != nil {
			return nil, nil, err
		}
		ports = slices.DeleteFunc(ports, func(p *subnet.Port) bool { return p.Number != number })
	}
	if len(ports) == 0 {
		return nil, nil, fmt.Errorf("%s has no such port at %s", in.Node, to)
	}
	return subnet.Selection{ports}, nil, nil
}

func (s *session) reset(ctx context.Context, args []string) error {
	selection, problems, err := s.selectPorts(ctx, args)
	if err != nil {
		return err
	}
	failed, err := s.scanner.Reset(ctx, selection)
	if err != nil {
		return err
	}
	problems = append(problems, failed...)
	result := struct {
		Ports    int           `json:"ports"`
		Complete bool          `json:"complete"`
		Problems []jsonProblem `json:"problems"`
	}{len(slices.Concat(selection...)), len(problems) == 0, problemsJSON(problems)}
	if err := emit(s.app, result, printf("ports told to reset: %d\n", result.Ports)); err != nil {
		return err
	}
	return s.incomplete(problems)
}

// poll is one reading of the selected ports.
type poll struct {
	selection subnet.Selection
	start     time.Time
	took      time.Duration
	samples   []*subnet.Sample
	problems  []subnet.Problem
	previous  map[*subnet.Port]*subnet.Sample
}

func (s *session) counters(ctx context.Context, args []string, o countersOptions) error {
	selection, unselected, err := s.selectPorts(ctx, args)
	if err != nil {
		return err
	}
	p := poll{selection: selection, previous: map[*subnet.Port]*subnet.Sample{}}
	var outcome error
	var told []string
	for n, ticks := uint(1), time.Tick(s.Interval.Get()); ; n++ {
		p.start = time.Now()
		stop := s.showProgress()
		p.samples, p.problems, err = s.scanner.Counters(ctx, selection)
		if stop(); err != nil {
			if n > 1 && ctx.Err() != nil {
				return outcome
			}
			return err
		}
		p.took, p.problems = time.Since(p.start), slices.Concat(unselected, p.problems)
		if err := s.writePoll(&p, o.prometheus); err != nil {
			return err
		}
		// The same dead nodes are not listed again at every poll.
		if silent := problemPorts(p.problems); !slices.Equal(silent, told) {
			if told = silent; s.incomplete(p.problems) != nil {
				outcome = statusIncomplete
			}
		}
		if !o.watch || n == o.count {
			return outcome
		}
		for _, sample := range p.samples {
			p.previous[sample.Port] = sample
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return outcome
		}
	}
}

func problemPorts(problems []subnet.Problem) (names []string) {
	for _, p := range problems {
		names = append(names, p.Port.String())
	}
	return names
}

func (s *session) writePoll(p *poll, prometheus string) error {
	if prometheus == "-" {
		return p.writePrometheus(s.out)
	}
	if prometheus != "" {
		if err := replaceFile(prometheus, p.writePrometheus); err != nil || !s.json {
			return err
		}
	}
	if s.json {
		return emit(s.app, p.json(), nil)
	}
	return p.writeText(s.out)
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
