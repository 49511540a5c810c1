package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
)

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
