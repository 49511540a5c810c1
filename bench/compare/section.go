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
	// stretch lengthens the samples, so that the scheduler can spread the ranks.
	stretch int
	// runs, if set, makes the operations whole programs, and says how often to run them.
	runs        int
	anyDistance bool
	plotted     bool
}

var (
	headline = []string{"pingpong", "echo", "stream", "barrier", "bcast", "allreduce", "allgather", "alltoall"}
	fewSizes = []trial.Size{8, 3000, 50000, 1 << 20}

	onSM  = slices.Concat([]contender{gomcaDefault}, smModes)
	onTCP = slices.Concat([]contender{gomcaTCP}, tcpModes)
)

// sections returns the whole comparison, in the order of the manual.
func sections() []section {
	crowd := section{
		contenders: []contender{gomcaDefault, ompiDefault}, bind: "none", stretch: 3,
		ops: []string{"barrier", "allreduce", "ring"}, sizes: []trial.Size{8, 3000, 50000},
	}
	crowdedOthers := crowd
	crowdedOthers.ops = []string{"pingpong", "halo", "test", "bcast", "scatter", "scan", "alltoall", "alltoallv", "iallreduce", "dup", "fence"}
	crowdedSums := crowd
	crowdedSums.ops, crowdedSums.sizes = []string{"allreduce", "reduce"}, []trial.Size{300000, 1 << 20}
	throng := crowd
	throng.ops = []string{"barrier", "ring", "bcast", "reduce", "allreduce", "scan", "gather", "scatter", "allgather", "alltoall", "dup"}
	wired := throng
	wired.contenders = []contender{gomcaTCP, tcpModes[0]}
	start := section{
		contenders: []contender{gomcaDefault, ompiOB1, ompiDefault, mpichShm, mpichUCX}, bind: "none",
		ops: []string{"start"}, runs: 3, anyDistance: true,
	}
	all := []section{
		{
			name: "sm", title: "Two ranks on sm", target: "2x; 2.5x against multiple; none under 0.95x",
			contenders: slices.Concat(onSM, threaded(ompiOB1, ompiNoCMA, ompiOverUCX, mpichShm)), ops: headline, sizes: trial.Sizes, plotted: true,
		},
		{
			name: "alloc", title: "`Alloc` memory, rewritten between sends", target: "3x",
			contenders: onSM, ops: slices.DeleteFunc(slices.Clone(headline), func(op string) bool { return op == "barrier" }),
			sizes:   []trial.Size{32 << 10, 50000, 300000, 1 << 20, 5000000, 16 << 20},
			buffers: []trial.Buffers{trial.Alloc | trial.Rewrite}, plotted: true,
		},
		{
			name: "others", title: "The other collectives", contenders: onSM, sizes: fewSizes,
			ops: []string{"reduce", "reducescatter", "scan", "exscan", "gather", "scatter"},
		},
		{
			name: "manners", title: "Other ways to send and receive", contenders: onSM, sizes: fewSizes,
			ops: []string{"ring", "halo", "waitany", "anysource", "probe", "test", "ssend", "strided", "value"},
		},
		{
			name: "variants", title: "Other forms of collectives, and new communicators", contenders: onSM, sizes: fewSizes,
			ops: []string{
				"ibarrier", "ibcast", "iallreduce", "ialltoall", "gatherv", "scatterv", "allgatherv", "alltoallv", "inplace", "userop", "dup", "split",
			},
		},
		{
			name: "buffers", title: "Unaligned, rewritten and cold buffers", contenders: onSM,
			ops: []string{"pingpong", "stream", "allreduce"}, sizes: []trial.Size{100, 3001, 50001, 1000001},
			buffers: []trial.Buffers{trial.Unaligned, trial.Rewrite, trial.Cold},
		},
		{
			name: "sums", title: "Long sums of rewritten vectors", contenders: onSM,
			ops: []string{"allreduce", "reduce", "reducescatter"}, sizes: []trial.Size{300000, 5000000},
			buffers: []trial.Buffers{trial.Rewrite},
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
			name: "windows", title: "Windows on one host, 8 bytes", target: "2x", contenders: onSM,
			ops: []string{"put", "get", "fetchadd", "notify"}, sizes: []trial.Size{8},
		},
		{
			name: "windows-large", title: "Windows on one host, the rest", target: "1x", contenders: onSM,
			ops: []string{"put", "get", "notify", "accumulate", "cas"}, sizes: []trial.Size{3000, 50000, 1 << 20, 16 << 20},
		},
		{
			name: "epochs", title: "Windows on one host, with locks and fences", contenders: onSM,
			ops: []string{"lock", "fence"}, sizes: fewSizes,
		},
		{
			name: "tcp-stream", title: "tcp: bursts of 64 `Isend`s", target: "10x", contenders: onTCP,
			ops: []string{"stream"}, sizes: []trial.Size{8, 40, 256, 1000},
		},
		{
			name: "tcp", title: "tcp: latency and large messages", target: "1x", contenders: onTCP,
			ops: []string{"pingpong", "stream"}, sizes: []trial.Size{8, 3000, 50000, 300000, 1 << 20, 16 << 20}, plotted: true,
		},
		{
			name: "tcp-others", title: "tcp: exchanges and collectives", contenders: onTCP, sizes: []trial.Size{8, 50000, 1 << 20},
			ops: []string{"halo", "ssend", "barrier", "bcast", "allreduce", "reduce", "scan", "alltoall", "iallreduce", "dup"},
		},
		crowd.with("ranks8", "8 ranks", "2x; ring 1x", 8, false),
		crowdedOthers.with("ranks8-others", "8 ranks: other calls", "", 8, false),
		crowd.with("ranks32", "32 ranks", "2x; ring 1x", 32, false),
		crowdedSums.with("ranks32-sums", "32 ranks: long sums", "2x", 32, false),
		throng.with("ranks80", "80 ranks", "", 80, false),
		wired.with("tcp16", "tcp: 16 ranks", "", 16, false),
		crowd.with("busy8", "8 ranks beside busy processes", "no collapse", 8, true),
		{
			name: "threads", title: "8 goroutines against 8 threads", target: "2x",
			contenders: append(threaded(ompiYield, ompiOB1, mpichShm), gomcaDefault),
			ops:        []string{"threads"}, sizes: []trial.Size{8, 3000, 50000},
		},
		start.with("start2", "Start to exit, 2 ranks", "10x", 2, false),
		start.with("start32", "Start to exit, 32 ranks", "5x", 32, false),
		{
			name: "idle", title: "CPU time of a rank that waits 10 s", target: "under 100 ms",
			contenders: []contender{gomcaDefault, ompiOB1, mpichShm}, ops: []string{"idle"}, runs: 1, anyDistance: true,
		},
		{
			name: "programs", title: "`heat` and `sort`: time in communication", target: "1x",
			contenders: []contender{gomcaDefault, ompiOB1, ompiNoCMA, ompiOverUCX, mpichShm}, ops: []string{"heat", "sort"}, runs: 15,
		},
	}
	for i := range all {
		s := &all[i]
		s.ranks = max(s.ranks, 2)
		if s.bind == "" {
			s.bind = "core"
		}
		if s.sizes == nil {
			s.sizes = []trial.Size{0}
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
