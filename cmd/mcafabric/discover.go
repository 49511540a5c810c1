package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/internal/subnet/topofile"
)

var formats = map[string]func(io.Writer, *subnet.Topology) error{
	"text":          topofile.WriteText,
	"json":          topofile.WriteJSON,
	"ibnetdiscover": topofile.WriteNetDiscover,
	"dot":           topofile.WriteDot,
	"graphviz":      topofile.WriteDot,
}

func (a *app) discoverCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "discover",
		Short: "List the nodes and cables",
		Example: `  mcafabric discover --json >fabric.json
  mcafabric discover --format dot | dot -Tsvg >fabric.svg`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&format, "format", "text", "write `FORMAT`: text, json, ibnetdiscover or dot")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if a.json {
			if cmd.Flags().Changed("format") && format != "json" {
				return fmt.Errorf("--json contradicts --format %s", format)
			}
			format = "json"
		}
		write := formats[format]
		if write == nil {
			return fmt.Errorf("format %q is not text, json, ibnetdiscover or dot", format)
		}
		return a.connect(cmd.Context(), false, func(s *session) error {
			t, err := s.discover(cmd.Context(), subnet.Wiring)
			if err != nil {
				return err
			}
			if err := write(a.out, t); err != nil {
				return err
			}
			return a.incomplete(t.Problems)
		})
	}
	return cmd
}
