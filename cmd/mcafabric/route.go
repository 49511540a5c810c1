package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/mad"
)

func (a *app) routeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "route [SOURCE] DESTINATION",
		Short:   "Follow the forwarding tables from one address to another",
		Example: "  mcafabric route 1 16",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				args = []string{"0", args[0]}
			}
			return a.connect(cmd.Context(), false, func(s *session) error { return s.route(cmd.Context(), args[0], args[1]) })
		},
	}
}

type routeResult struct {
	From     mad.LID   `json:"from"`
	To       mad.LID   `json:"to"`
	Complete bool      `json:"complete"`
	Hops     []jsonHop `json:"hops"`
	Error    string    `json:"error,omitempty"`
}

type jsonHop struct {
	jsonCable
	Rate subnet.Rate `json:"rate,omitzero"`
}

func (s *session) route(ctx context.Context, source, destination string) error {
	from, err := s.resolveLID(ctx, source)
	if err != nil {
		return err
	}
	to, err := s.resolveLID(ctx, destination)
	if err != nil {
		return err
	}
	hops, broken := s.scanner.Trace(ctx, from.LID, to.LID)
	if ctx.Err() != nil {
		return broken
	}
	result := routeResult{From: from.LID, To: to.LID, Complete: broken == nil, Hops: []jsonHop{}}
	var text strings.Builder
	fmt.Fprintf(&text, "from LID %d to LID %d\n", from.LID, to.LID)
	for i, p := range hops {
		result.Hops = append(result.Hops, jsonHop{cableJSON(p), p.Rate})
		fmt.Fprintf(&text, "%3d  %s -> %s, LID %d, %s\n", i+1, p, p.Peer, p.Peer.Endpoint().LID, p.Rate)
	}
	if broken != nil {
		result.Error = broken.Error()
	}
	if err := emit(s.app, result, printf("%s", &text)); err != nil || broken == nil {
		return err
	}
	s.warn(result.Error)
	return statusFaults
}
