package main

import (
	"context"

	"github.com/gomca/gomca/mpi"
)

// entry is a nonzero, with indexes from 0. It has no pointers, so slices of it
// travel as they are.
type entry struct {
	row, column int32
	value       float64
}

// matrix is one rank's rows of a square matrix.
type matrix struct {
	world    *mpi.Comm
	rows     []int // how many each rank has
	first    int32 // this rank's first
	entries  []entry
	diagonal []float64
	whole    []float64 // room for all of a vector
}

// distribute has rank 0 read the file, and gives each rank its rows.
func distribute(ctx context.Context, world *mpi.Comm, path string) (_ *matrix, err error) {
	var (
		n   int
		all []entry
	)
	if world.Rank() == 0 {
		if n, all, err = readFile(path); err != nil {
			return nil, err
		}
	}
	if n, err = mpi.BcastValue(ctx, world, n, 0); err != nil {
		return nil, err
	}
	owner := func(row int) int { return row * world.Size() / n }
	a := &matrix{world: world, rows: make([]int, world.Size()), whole: make([]float64, n)}
	for row := range n {
		a.rows[owner(row)]++
		if owner(row) < world.Rank() {
			a.first++
		}
	}

	counts := make([]int, world.Size())
	for _, e := range all {
		counts[owner(int(e.row))]++
	}
	if err := mpi.Bcast(ctx, world, counts, 0); err != nil {
		return nil, err
	}
	a.entries = make([]entry, counts[world.Rank()])
	if err := mpi.Scatterv(ctx, world, a.entries, all, counts, 0); err != nil {
		return nil, err
	}
	for _, e := range a.entries {
		if e.row == e.column {
			a.diagonal = append(a.diagonal, e.value)
		}
	}
	return a, nil
}

// multiply sets y to Ax, where both are this rank's parts.
func (a *matrix) multiply(ctx context.Context, y, x []float64) error {
	if err := mpi.Allgatherv(ctx, a.world, a.whole, a.rows, x); err != nil {
		return err
	}
	clear(y)
	for _, e := range a.entries {
		y[e.row-a.first] += e.value * a.whole[e.column]
	}
	return nil
}
