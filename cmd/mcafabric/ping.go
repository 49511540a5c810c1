package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mad/field"
)

type pingOptions struct {
	serve, agentless bool
	count            uint
	interval         time.Duration
}

func (a *app) pingCommand() *cobra.Command {
	var o pingOptions
	cmd := &cobra.Command{
		Use:   "ping {ADDRESS | --serve}",
		Short: "Time round trips to a node, or answer them; works with ibping",
		Example: `  mcafabric ping --serve
  mcafabric ping --count 3 6
  mcafabric ping --agentless 0,1,5`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.serve == (len(args) == 1) {
				return errors.New("give either an address or --serve")
			}
			if o.interval < 0 {
				return fmt.Errorf("--interval %v is negative", o.interval)
			}
			return a.connect(cmd.Context(), o.serve, func(s *session) error {
				if o.serve {
					return s.servePing(cmd.Context())
				}
				return s.ping(cmd.Context(), args[0], o)
			})
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.serve, "serve", false, "answer pings until interrupted, as ibping -S does")
	flags.BoolVar(&o.agentless, "agentless", false, "ask the node's firmware for its description, which needs no server")
	flags.UintVarP(&o.count, "count", "c", 4, "send `N` pings; 0 for no end")
	flags.DurationVarP(&o.interval, "interval", "i", time.Second, "wait this `TIME` between pings")
	return cmd
}

func (s *session) servePing(ctx context.Context) error {
	name, err := os.Hostname()
	if err != nil {
		return err
	}
	self, err := s.port.Self(ctx)
	if err != nil {
		return err
	}
	server, err := s.port.Listen(mad.PingService())
	if err != nil {
		return err
	}
	defer server.Close()
	ready := struct {
		LID mad.LID `json:"serving_lid"`
	}{self.Port.LID}
	if err := emit(s.app, ready, printf("answering pings at LID %d\n", ready.LID)); err != nil {
		return err
	}
	if err := mad.ServePing(ctx, server, name); ctx.Err() == nil {
		return err
	}
	return nil
}

type pingReply struct {
	Sequence uint    `json:"sequence"`
	Name     string  `json:"name,omitempty"`
	Millis   float64 `json:"ms,omitempty"`
	Error    string  `json:"error,omitempty"`
}

type pingResult struct {
	Sent     uint        `json:"sent"`
	Received uint        `json:"received"`
	Min      float64     `json:"min_ms"`
	Mean     float64     `json:"mean_ms"`
	Max      float64     `json:"max_ms"`
	Replies  []pingReply `json:"replies"`
}

func (r *pingResult) add(reply pingReply) {
	if r.Sent++; reply.Error != "" {
		return
	}
	if r.Received++; r.Received == 1 {
		r.Min = reply.Millis
	}
	r.Min, r.Max = min(r.Min, reply.Millis), max(r.Max, reply.Millis)
	r.Mean += (reply.Millis - r.Mean) / float64(r.Received)
}

func (s *session) describeOnce(ctx context.Context, to mad.Addr) (string, error) {
	packet, _ := mad.NewGet(field.NodeDescription, 0)
	reply, err := s.port.Call(ctx, mad.Request{To: to, Packet: packet, Tries: 1})
	if err != nil {
		return "", err
	}
	return field.NodeDescriptionText.Text(reply.Data)
}

func (s *session) ping(ctx context.Context, address string, o pingOptions) error {
	resolve, ask := s.resolveLID, s.port.Ping
	if o.agentless {
		resolve, ask = s.port.ResolveString, s.describeOnce
	}
	to, err := resolve(ctx, address)
	if err != nil {
		return err
	}
	result := pingResult{Replies: []pingReply{}}
	for {
		start := time.Now()
		name, err := ask(ctx, to)
		if ctx.Err() != nil {
			break
		}
		reply := pingReply{Sequence: result.Sent + 1, Name: field.Printable(name), Millis: time.Since(start).Seconds() * 1000}
		line := printf("%d: %s at %s: %.3f ms\n", reply.Sequence, subnet.Quote(name), to, reply.Millis)
		if err != nil {
			cause := cmp.Or(errors.Unwrap(err), err)
			reply, line = pingReply{Sequence: reply.Sequence, Error: cause.Error()}, printf("%d: %s: %v\n", reply.Sequence, to, cause)
		}
		if result.add(reply); s.json {
			result.Replies = append(result.Replies, reply)
		} else if err := line(s.out); err != nil {
			return err
		}
		if result.Sent == o.count {
			break
		}
		select {
		case <-time.After(o.interval):
		case <-ctx.Done():
		}
	}
	summary := printf("%d sent, %d received, min/mean/max %.3f/%.3f/%.3f ms\n", result.Sent, result.Received, result.Min, result.Mean, result.Max)
	if err := emit(s.app, result, summary); err != nil || result.Received == result.Sent {
		return err
	}
	if result.Received == 0 && !o.agentless {
		s.warn(`the node must run "mcafabric ping --serve" or "ibping -S"; --agentless needs neither`)
	}
	return statusFaults
}
