package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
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
