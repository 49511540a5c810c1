package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/internal/subnet/check"
	"github.com/gomca/gomca/internal/subnet/topofile"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Look for errors, slow links, duplicate addresses and changed cabling",
		Example: `  mcafabric check
  mcafabric check --against fabric.json --rate 4xHDR --thresholds SymbolErrorCounter=10`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.check(cmd.Context()) },
	}
	a.shorthand(cmd.Flags(), "against", "", "compare with the topology in `FILE`, in JSON or ibnetdiscover's format")
	a.shorthand(cmd.Flags(), "rate", "", "expect at least this `RATE` of every link")
	a.shorthand(cmd.Flags(), "thresholds", "", "tolerate these errors: `COUNTER=N,...`")
	return cmd
}

func loadTopology(path string) (*subnet.Topology, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	t, err := topofile.Read(f)
	if err != nil {
		return nil, fmt.Errorf("saved topology %s: %w", path, err)
	}
	return t, nil
}

func (a *app) check(ctx context.Context) (err error) {
	var saved *subnet.Topology
	if path := a.Against.Get(); path != "" {
		if saved, err = loadTopology(path); err != nil {
			return err
		}
		if saved.Partial {
			a.warn(path + " comes from an incomplete scan, so the cables that it missed will show as new")
		}
	}
	return a.connect(ctx, false, func(s *session) error {
		t, err := s.discover(ctx, subnet.Health)
		if err != nil {
			return err
		}
		selection, unaddressed := subnet.SelectAll(t)
		stop := s.showProgress()
		samples, silent, err := s.scanner.Errors(ctx, selection)
		if stop(); err != nil {
			return err
		}
		findings := slices.Concat(check.Managers(t), check.Addresses(t), check.Links(t, a.ExpectedRate()), check.Counters(samples, a.Thresholds()))
		if saved != nil {
			findings = append(findings, check.Compare(saved, t)...)
		}
		problems := slices.Concat(t.Problems, unaddressed, silent)
		return s.report(t, append(findings, check.Problems(problems)...), len(problems) == 0)
	})
}

type checkResult struct {
	topofile.Totals
	Complete bool          `json:"complete"`
	MADs     uint64        `json:"mads"`
	Lost     uint64        `json:"mads_lost"`
	Findings []jsonFinding `json:"findings"`
}

type jsonFinding struct {
	Kind check.Kind `json:"kind"`
	jsonCable
	Text    string `json:"text"`
	Counter string `json:"counter,omitempty"`
	Value   uint64 `json:"value,omitempty"`
}

func (s *session) report(t *subnet.Topology, findings []check.Finding, complete bool) error {
	stats := s.port.Stats()
	result := checkResult{topofile.Count(t), complete, stats.Sent, stats.Lost, []jsonFinding{}}
	for _, f := range findings {
		result.Findings = append(result.Findings, jsonFinding{f.Kind, cableJSON(f.Port), f.Text, f.Counter, f.Value})
	}
	err := emit(s.app, result, func(w io.Writer) error {
		out := bufio.NewWriter(w)
		for _, f := range findings {
			fmt.Fprintln(out, f)
		}
		fmt.Fprintf(out, "findings: %d, %s, MADs: %d (%d lost)\n", len(findings), result.Totals, stats.Sent, stats.Lost)
		return out.Flush()
	})
	switch {
	case err != nil:
		return err
	case !complete:
		s.warn("the result is incomplete")
		return statusIncomplete
	case len(findings) > 0:
		return statusFaults
	}
	return nil
}
