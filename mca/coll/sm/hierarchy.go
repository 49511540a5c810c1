package sm

import (
	"context"
	"errors"
	"slices"

	"github.com/gomca/gomca/mca/coll"
)

// byHost returns the ranks of each host, in the order of their first ranks.
func byHost(all *coll.Group) (hosts [][]int) {
	index := map[int]int{}
	for rank := range all.Size() {
		host := all.Peer(rank).Host()
		if _, known := index[host]; !known {
			index[host], hosts = len(hosts), append(hosts, nil)
		}
		hosts[index[host]] = append(hosts[index[host]], rank)
	}
	return hosts
}

// bySubtree returns the widest subtrees of the reduction's tree, all of one width,
// that each lie on one host.
func bySubtree(all *coll.Group) [][]int {
	ranks, width := make([]int, all.Size()), 1<<30
	for rank := range ranks {
		if ranks[rank] = rank; rank > 0 && all.Peer(rank).Host() != all.Peer(rank-1).Host() {
			width = min(width, rank&-rank)
		}
	}
	return slices.Collect(slices.Chunk(ranks, width))
}

// tiers divides a communicator into teams, each on one host and led by its first rank.
type tiers struct {
	teams   [][]int
	teamOf  []int // by rank
	placeOf []int // by rank, within its team
	stage   *stage
	leaders *coll.Group // nil unless this rank is one
}

func newTiers(c *component, all *coll.Group, teams [][]int, next coll.Module) *tiers {
	t := &tiers{teams: teams, teamOf: make([]int, all.Size()), placeOf: make([]int, all.Size())}
	var leaders []int
	for i, team := range teams {
		leaders = append(leaders, team[0])
		for place, rank := range team {
			t.teamOf[rank], t.placeOf[rank] = i, place
		}
	}
	t.stage = &stage{component: c, group: all.Sub(teams[t.teamOf[all.Rank()]]), next: next}
	t.leaders = all.Sub(leaders)
	return t
}

func (t *tiers) inTeam(ctx context.Context, call coll.Call) error {
	return t.stage.group.Run(ctx, t.stage, call)
}

func (t *tiers) amongLeaders(ctx context.Context, call coll.Call) error {
	if t.leaders == nil {
		return nil
	}
	return t.leaders.Run(ctx, t.stage.next, call)
}

// upAndDown runs a call in each team, one among the leaders, and then broadcasts
// the result in each team.
func (t *tiers) upAndDown(ctx context.Context, up, across coll.Call, result []byte) error {
	if err := t.inTeam(ctx, up); err != nil {
		return err
	}
	if err := t.amongLeaders(ctx, across); err != nil {
		return err
	}
	return t.inTeam(ctx, coll.Call{Kind: coll.Bcast, Type: across.Type, Dst: result})
}

// hierarchy is the module for ranks on several hosts. Only one rank of each team
// uses the network.
//
// Data is moved by hosts. A reduction must keep to its tree, so its teams are
// subtrees, which are the hosts only if those hold an equal power of two of
// consecutive ranks. Otherwise a short vector is gathered whole, by hosts, and every
// rank reduces it.
type hierarchy struct {
	all             *coll.Group
	next            coll.Module
	hosts, subtrees *tiers
	inOrder         bool // each host's ranks are consecutive
}

func newHierarchy(c *component, all *coll.Group, hosts [][]int, next coll.Module) *hierarchy {
	h := &hierarchy{all: all, next: next, hosts: newTiers(c, all, hosts, next), inOrder: slices.IsSorted(slices.Concat(hosts...))}
	h.subtrees = h.hosts
	if subtrees := bySubtree(all); len(subtrees) > len(hosts) {
		h.subtrees = newTiers(c, all, subtrees, next)
	}
	return h
}

func (h *hierarchy) Close() error {
	return errors.Join(h.hosts.stage.release(), h.subtrees.stage.release(), h.next.Close())
}

// gatherWhole is the most bytes, from all ranks, that are gathered to be reduced.
const gatherWhole = 16 << 10

func (h *hierarchy) Run(ctx context.Context, g *coll.Group, call *coll.Call) error {
	if g != h.all {
		return h.next.Run(ctx, g, call)
	}
	subtreesHelp := len(h.subtrees.teams) < g.Size()
	switch kind := call.Kind; {
	case kind == coll.Barrier:
		return h.hosts.upAndDown(ctx, coll.Call{Kind: coll.Gather, Type: coll.Byte}, *call, nil)
	case kind == coll.Bcast:
		return h.bcast(ctx, call)
	case kind == coll.Allgather:
		return h.allgather(ctx, call)
	case kind == coll.Allreduce && h.subtrees != h.hosts && len(call.Src) <= gatherWhole/g.Size():
		return h.gatherAndFold(ctx, call)
	case kind == coll.Allreduce && subtreesHelp:
		across := *call
		across.Src = call.Dst
		return h.subtrees.upAndDown(ctx, h.toLeader(call, call.Dst), across, call.Dst)
	case kind == coll.Reduce && subtreesHelp:
		return h.reduce(ctx, call)
	}
	return h.next.Run(ctx, g, call)
}

func (h *hierarchy) bcast(ctx context.Context, call *coll.Call) error {
	t, within, across := h.hosts, *call, *call
	within.Root, across.Root = 0, t.teamOf[call.Root]
	if t.teamOf[h.all.Rank()] == across.Root {
		if within.Root = t.placeOf[call.Root]; within.Root != 0 { // Its leader needs the data first.
			if err := t.inTeam(ctx, within); err != nil {
				return err
			}
			return t.amongLeaders(ctx, across)
		}
	}
	if err := t.amongLeaders(ctx, across); err != nil {
		return err
	}
	return t.inTeam(ctx, within)
}

// toLeader is the part of a reduction within a subtree.
func (h *hierarchy) toLeader(call *coll.Call, dst []byte) coll.Call {
	if h.subtrees.leaders == nil {
		dst = nil
	}
	return coll.Call{Kind: coll.Reduce, Type: call.Type, Op: call.Op, Dst: dst, Src: call.Src}
}

func (h *hierarchy) reduce(ctx context.Context, call *coll.Call) error {
	t, g, sum := h.subtrees, h.all, call.Dst
	if t.leaders != nil && g.Rank() != call.Root {
		sum = g.Scratch(len(call.Src))
	}
	if err := t.inTeam(ctx, h.toLeader(call, sum)); err != nil {
		return err
	}
	across := coll.Call{Kind: coll.Reduce, Root: t.teamOf[call.Root], Type: call.Type, Op: call.Op, Src: sum}
	last := t.teams[across.Root][0]
	if g.Rank() == last {
		across.Dst = sum
	}
	if err := t.amongLeaders(ctx, across); err != nil || last == call.Root {
		return err
	}
	switch g.Rank() {
	case last:
		g.Send(sum, call.Root)
	case call.Root:
		g.Recv(call.Dst, last)
	}
	return g.Wait(ctx)
}

// gatherByHosts fills all with the ranks' Src, host after host. It returns each
// host's part.
func (h *hierarchy) gatherByHosts(ctx context.Context, call *coll.Call, all []byte) (coll.Blocks, error) {
	t, n := h.hosts, len(call.Src)
	counts := h.all.Ints(len(t.teams))
	for i, team := range t.teams {
		counts[i] = len(team) * n / call.Type.Size
	}
	blocks := h.all.Blocks(all, counts, call.Type)
	up := coll.Call{Kind: coll.Gather, Type: call.Type, Src: call.Src}
	if t.leaders != nil {
		up.Dst = blocks.At(t.leaders.Rank())
	}
	return blocks, t.upAndDown(ctx, up, coll.Call{Kind: coll.Allgatherv, Type: call.Type, Dst: all, DstCounts: counts, Src: up.Dst}, all)
}

func (t *tiers) blockOf(rank int, byHosts coll.Blocks, n int) []byte {
	return byHosts.At(t.teamOf[rank])[t.placeOf[rank]*n:][:n]
}

func (h *hierarchy) allgather(ctx context.Context, call *coll.Call) error {
	if h.inOrder {
		_, err := h.gatherByHosts(ctx, call, call.Dst)
		return err
	}
	blocks, err := h.gatherByHosts(ctx, call, h.all.Scratch(len(call.Dst)))
	for rank, n := 0, len(call.Src); rank < h.all.Size() && err == nil; rank++ {
		copy(call.Dst[rank*n:], h.hosts.blockOf(rank, blocks, n))
	}
	return err
}

func (h *hierarchy) gatherAndFold(ctx context.Context, call *coll.Call) error {
	g, n := h.all, len(call.Src)
	blocks, err := h.gatherByHosts(ctx, call, g.Scratch(g.Size()*n))
	if err == nil {
		g.Fold(call, call.Dst, g.Size(), func(rank int) []byte { return h.hosts.blockOf(rank, blocks, n) })
	}
	return err
}
