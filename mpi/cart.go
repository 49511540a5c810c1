package mpi

import (
	"context"
	"fmt"
	"slices"
)

// Grid is a communicator whose ranks lie on a Cartesian grid, in row-major order:
// the last coordinate changes fastest. Pass its Comm to the other calls.
//
// The methods that take a dimension or coordinates panic, as an index does, if the
// grid has no such dimension.
type Grid struct {
	*Comm
	dims     []int
	periodic []bool
}

// sameShape fails on all ranks unless all pass the same.
func (c *Comm) sameShape(ctx context.Context, call string, dims []int, flags []bool) error {
	all, err := AllgatherValue(ctx, c, fmt.Sprint(dims, flags))
	if err != nil {
		return err
	}
	if other := slices.IndexFunc(all, func(s string) bool { return s != all[0] }); other >= 0 {
		return fmt.Errorf("ranks disagree on %s: rank 0 passed %s, but rank %d passed %s", call, all[0], other, all[other])
	}
	return nil
}

// Cart lays the ranks of c, in order, on a grid with the given extents. Those that
// are 0 are chosen as by [Dims]. A periodic dimension wraps around, and nil means
// that none does. It is a collective, with the same arguments on every rank.
func (c *Comm) Cart(ctx context.Context, dims []int, periodic []bool) (*Grid, error) {
	if periodic == nil {
		periodic = make([]bool, len(dims))
	}
	if err := c.sameShape(ctx, "Cart", dims, periodic); err != nil {
		return nil, err
	}
	if len(periodic) != len(dims) {
		return nil, fmt.Errorf("a grid of %d dimensions has %d values for periodic", len(dims), len(periodic))
	}
	dims, err := Dims(c.Size(), dims)
	if err != nil {
		return nil, err
	}
	comm, err := split[cartCall](ctx, c, fmt.Sprintf("a grid %v", dims), 0, 0)
	if err != nil {
		return nil, err
	}
	return &Grid{comm, dims, slices.Clone(periodic)}, nil
}

// Sub returns the grid of the dimensions to keep that passes through this rank,
// such as its row or its column. It is a collective.
func (g *Grid) Sub(ctx context.Context, keep ...bool) (*Grid, error) {
	if err := g.sameShape(ctx, "Sub", g.dims, keep); err != nil {
		return nil, err
	}
	if len(keep) != len(g.dims) {
		return nil, fmt.Errorf("a grid of %d dimensions has %d values for keep", len(g.dims), len(keep))
	}
	sub, corner := &Grid{}, g.Coords(g.Rank())
	for dim, kept := range keep {
		if kept {
			sub.dims, sub.periodic, corner[dim] = append(sub.dims, g.dims[dim]), append(sub.periodic, g.periodic[dim]), 0
		}
	}
	var err error
	if sub.Comm, err = split[cartSubCall](ctx, g.Comm, fmt.Sprintf("the part from %v", corner), g.RankAt(corner...), 0); err != nil {
		return nil, err
	}
	return sub, nil
}

// Dims returns the extent of each dimension.
func (g *Grid) Dims() []int { return slices.Clone(g.dims) }

// Periodic reports whether a dimension wraps around.
func (g *Grid) Periodic(dim int) bool { return g.periodic[dim] }

// Coords returns where a rank lies, or nil if there is no such rank.
func (g *Grid) Coords(rank int) []int {
	if rank < 0 || rank >= g.Size() {
		return nil
	}
	coords := make([]int, len(g.dims))
	for dim, extent := range slices.Backward(g.dims) {
		coords[dim], rank = rank%extent, rank/extent
	}
	return coords
}

// RankAt returns the rank at the coordinates, which wrap around in periodic
// dimensions. Beyond the edge of any other lies [NullRank].
func (g *Grid) RankAt(coords ...int) int {
	if len(coords) != len(g.dims) {
		panic(fmt.Sprintf("mpi: %d coordinates on a grid of %d dimensions", len(coords), len(g.dims)))
	}
	rank := 0
	for dim, extent := range g.dims {
		at, inside := g.wrap(dim, coords[dim])
		if !inside {
			return NullRank
		}
		rank = rank*extent + at
	}
	return rank
}

func (g *Grid) wrap(dim, at int) (wrapped int, inside bool) {
	extent := g.dims[dim]
	if g.periodic[dim] {
		return (at%extent + extent) % extent, true
	}
	return at, at >= 0 && at < extent
}

// Shift returns the neighbours that lie a distance before and after this rank in a
// dimension: the source and the destination for [Sendrecv] to move data that far.
// Beyond an edge they are [NullRank].
func (g *Grid) Shift(dim, distance int) (source, dest int) {
	stride := 1
	for _, extent := range g.dims[dim+1:] {
		stride *= extent
	}
	here := g.Rank() / stride % g.dims[dim]
	if g.periodic[dim] {
		distance %= g.dims[dim]
	}
	neighbour := func(at int) int {
		if at, inside := g.wrap(dim, at); inside {
			return g.Rank() + (at-here)*stride
		}
		return NullRank
	}
	return neighbour(here - distance), neighbour(here + distance)
}

// Dims returns the extents of a grid of n ranks. Those of dims that are not 0 stay.
// The others are as close to each other as n allows, largest first.
func Dims(n int, dims []int) ([]int, error) {
	left, free := n, 0
	for _, extent := range dims {
		switch {
		case extent == 0:
			free++
		case extent < 0 || left%extent != 0:
			left = 0
		default:
			left /= extent
		}
	}
	factors := factorize(left, free, left)
	if left < 1 || factors == nil {
		return nil, fmt.Errorf("%d ranks do not fill a grid with the extents %v", n, dims)
	}
	dims = slices.Clone(dims)
	for dim, extent := range dims {
		if extent == 0 {
			dims[dim], factors = factors[0], factors[1:]
		}
	}
	return dims, nil
}

// factorize returns k falling factors of n, none above limit, whose first and last
// differ least. It is nil if there are none.
func factorize(n, k, limit int) (best []int) {
	switch {
	case n == 1:
		return append([]int{}, slices.Repeat([]int{1}, k)...)
	case k == 0:
		return nil
	}
	for _, first := range divisors(n) {
		if first == 1 || first > limit {
			continue
		}
		if rest := factorize(n/first, k-1, first); rest != nil {
			if all := append([]int{first}, rest...); best == nil || first-all[k-1] < best[0]-best[k-1] {
				best = all
			}
		}
	}
	return best
}

// divisors returns those of n in rising order.
func divisors(n int) (all []int) {
	for d := 1; d <= n/d; d++ {
		if n%d == 0 {
			all = append(all, d, n/d)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
