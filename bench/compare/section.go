package main

import (
	"slices"

	"github.com/gomca/gomca/internal/trial"
)

// section is a group of cases that the same jobs run, with one target.
type section struct {
	name, title, target string
	contenders          []contender
	ops                 []string
	sizes               []trial.Size
	buffers             []trial.Buffers
	ranks               int
	bind                string // for every contender: "core" or "none"
	busy                bool   // with a spinning process on each core
}

var (
	headline = []string{"pingpong", "echo", "stream", "barrier", "bcast", "allreduce"}
	fewSizes = []trial.Size{8, 3000, 50000, 1 << 20}

	onSM  = slices.Concat([]contender{gomcaDefault}, smModes)
	onTCP = slices.Concat([]contender{gomcaTCP}, tcpModes)
)

// sections returns the whole comparison, in the order of the manual.
func sections() []section {
	crowd := section{
		contenders: []contender{gomcaDefault, ompiDefault}, bind: "none",
		ops: []string{"barrier", "allreduce", "ring"}, sizes: []trial.Size{8, 3000, 50000},
	}
	all := []section{
		{
			name: "sm", title: "Two ranks on sm", target: "2x; 2.5x against multiple; none under 0.95x",
			contenders: slices.Concat(onSM, threaded(ompiOB1, ompiNoCMA, ompiOverUCX, mpichShm)), ops: headline, sizes: trial.Sizes,
		},
		{
			name: "alloc", title: "`Alloc` memory, rewritten between sends", target: "3x",
			contenders: onSM, ops: slices.DeleteFunc(slices.Clone(headline), func(op string) bool { return op == "barrier" }),
			sizes:   []trial.Size{32 << 10, 50000, 300000, 1 << 20, 5000000, 16 << 20},
			buffers: []trial.Buffers{trial.Alloc | trial.Rewrite},
		},
		{
			name: "buffers", title: "Unaligned, rewritten and cold buffers", contenders: onSM,
			ops: []string{"pingpong", "stream", "allreduce"}, sizes: []trial.Size{100, 3001, 50001, 1000001},
			buffers: []trial.Buffers{trial.Unaligned, trial.Rewrite, trial.Cold},
		},
		{
			name: "unbound", title: "Two ranks with no binding", contenders: onSM, bind: "none",
			ops: []string{"pingpong", "stream", "allreduce"}, sizes: fewSizes,
		},
		{
			name: "mpirun", title: "Under `mpirun`, one core to a rank", contenders: append([]contender{gomcaMpirun}, smModes...),
			ops: []string{"pingpong", "stream", "allreduce"}, sizes: fewSizes,
		},
		{
			name: "tcp-stream", title: "tcp: bursts of 64 `Isend`s", target: "10x", contenders: onTCP,
			ops: []string{"stream"}, sizes: []trial.Size{8, 40, 256, 1000},
		},
		{
			name: "tcp", title: "tcp: latency and large messages", target: "1x", contenders: onTCP,
			ops: []string{"pingpong", "stream"}, sizes: []trial.Size{8, 3000, 50000, 300000, 1 << 20, 16 << 20},
		},
		crowd.with("ranks8", "8 ranks", "2x; ring 1x", 8, false),
		crowd.with("ranks32", "32 ranks", "2x; ring 1x", 32, false),
		crowd.with("busy8", "8 ranks beside busy processes", "no collapse", 8, true),
		{
			name: "threads", title: "8 goroutines against 8 threads", target: "2x",
			contenders: append(threaded(ompiYield, ompiOB1, mpichShm), gomcaDefault),
			ops:        []string{"threads"}, sizes: []trial.Size{8, 3000, 50000},
		},
	}
	for i := range all {
		s := &all[i]
		s.ranks = max(s.ranks, 2)
		if s.bind == "" {
			s.bind = "core"
		}
		if s.buffers == nil {
			s.buffers = []trial.Buffers{0}
		}
	}
	return all
}

func (s section) with(name, title, target string, ranks int, busy bool) section {
	s.name, s.title, s.target, s.ranks, s.busy = name, title, target, ranks, busy
	return s
}
