package mpi

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca/coll"
)

// NoColor keeps a rank out of all the communicators that [Comm.Split] makes.
const NoColor = -1

// Dup returns a communicator of the same ranks, whose messages and collectives
// never meet those of c. A library should work on a Dup of the one it is given.
//
// Like the other ways to make a communicator, it is a collective on c, and the
// result should be closed.
func (c *Comm) Dup(ctx context.Context) (*Comm, error) {
	return split[dupCall](ctx, c, "a duplicate", 0, 0)
}

// Split returns a communicator of the ranks that pass the same color, in the order
// of their keys, and where those are equal in that of c. A color is not negative,
// except for [NoColor], for which the result is nil.
func (c *Comm) Split(ctx context.Context, color, key int) (*Comm, error) {
	return split[splitCall](ctx, c, fmt.Sprintf("part %d", color), color, key)
}

// SplitByHost returns a communicator of the ranks that share this one's host, in
// the order of c.
func (c *Comm) SplitByHost(ctx context.Context) (*Comm, error) {
	return split[splitByHostCall](ctx, c, "this host's part", c.p2p.Peer(c.Rank()).Host(), 0)
}

// The ranks' applications travel as one of these types, so that ranks that make
// a communicator in different ways get a [*MismatchError] that tells how.
type (
	dupCall         application
	splitCall       application
	splitByHostCall application
	cartCall        application
	cartSubCall     application
)

// application is a rank's wish for a new communicator, and its ids for it.
type application struct {
	color, key int
	id, shadow uint32
}

// split makes a communicator for each color.
func split[A ~struct {
	color, key int
	id, shadow uint32
}](ctx context.Context, c *Comm, name string, color, key int) (made *Comm, err error) {
	p2p := c.job.engine.NewComm()
	p2p.Shadow = c.job.engine.NewComm()
	defer func() {
		if made == nil {
			_, _ = p2p.Free(), p2p.Shadow.Free() // They are new, so this cannot fail.
		}
	}()
	all := make([]A, c.Size())
	if err := Allgather(ctx, c, all, []A{{color, key, p2p.ID(), p2p.Shadow.ID()}}); err != nil {
		return nil, err
	}
	var ranks []int
	for rank, a := range all {
		if theirs := application(a).color; theirs < NoColor {
			return nil, fmt.Errorf("rank %d passed the color %d, which is negative and not NoColor", rank, theirs)
		} else if theirs == color {
			ranks = append(ranks, rank)
		}
	}
	if color == NoColor {
		return nil, nil
	}
	slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(application(all[a]).key, application(all[b]).key) })
	members, shadows := make([]pml.Member, len(ranks)), make([]pml.Member, len(ranks))
	for i, rank := range ranks {
		a, inJob := application(all[rank]), c.p2p.Peer(rank).Rank()
		members[i], shadows[i] = pml.Member{Rank: inJob, ID: a.id}, pml.Member{Rank: inJob, ID: a.shadow}
	}
	me := slices.Index(ranks, c.Rank())
	p2p.Bind(me, members)
	p2p.Shadow.Bind(me, shadows)
	return c.job.newComm(p2p, c.nameFor(name), coll.Brief), nil
}

// nameFor names a communicator made from c, for errors and reports.
func (c *Comm) nameFor(what string) string {
	const longest = 120
	if len(c.p2p.Name) > longest {
		return what + " of another communicator"
	}
	return what + " of " + c.p2p.Name
}

// WorldRank returns the number that a rank of c has in the communicator from
// [Init], or [NullRank] if there is no such rank.
func (c *Comm) WorldRank(rank int) int {
	if rank < 0 || rank >= c.Size() {
		return NullRank
	}
	return c.p2p.Peer(rank).Rank()
}
