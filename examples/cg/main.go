// Cg solves a sparse system by conjugate gradients, and checks the solution.
//
//	mcarun -n 4 ./examples/cg examples/cg/testdata/membrane.mtx
//
// The matrix A comes from a Matrix Market file, and must be symmetric and positive
// definite. The right-hand side is A times a vector of ones, so the solution is
// known. Each rank owns a range of rows, of A and of every vector.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/gomca/gomca/mpi"
)

var (
	tolerance = flag.Float64("tolerance", 1e-10, "stop when the residual has shrunk by this `factor`")
	limit     = flag.Int("limit", 100_000, "give up after `N` iterations")
)

func main() {
	flag.Parse()
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		if flag.NArg() != 1 {
			return errors.New("usage: cg [-tolerance FACTOR] [-limit N] FILE.mtx")
		}
		return run(ctx, world, flag.Arg(0), os.Stdout)
	})
}

func run(ctx context.Context, world *mpi.Comm, path string, out io.Writer) error {
	a, err := distribute(ctx, world, path)
	if err != nil {
		return err
	}
	b := make([]float64, len(a.diagonal))
	if err := a.multiply(ctx, b, slices.Repeat([]float64{1}, len(b))); err != nil {
		return err
	}
	x, iterations, err := solve(ctx, a, b)
	if err != nil {
		return err
	}

	// The solver only updates its residual, so compute the true one.
	residual, miss := make([]float64, len(b)), []float64{0}
	if err := a.multiply(ctx, residual, x); err != nil {
		return err
	}
	for i := range b {
		residual[i] -= b[i]
		miss[0] = max(miss[0], math.Abs(x[i]-1))
	}
	squares, err := sums(ctx, world, dot(residual, residual), dot(b, b))
	if err == nil {
		err = mpi.Reduce(ctx, world, miss, miss, mpi.Max, 0)
	}
	if err != nil || world.Rank() != 0 {
		return err
	}
	relative := math.Sqrt(squares[0] / squares[1])
	if !(relative <= 10**tolerance) {
		return fmt.Errorf("rounding has left a residual of %.1e: raise -tolerance", relative)
	}
	_, err = fmt.Fprintf(out, "%d unknowns in %d iterations: residual %.1e, largest error %.1e\n",
		len(a.whole), iterations, relative, miss[0])
	return err
}

// solve returns this rank's part of x in Ax = b. It preconditions with the
// diagonal. Every rank sees the same sums, so all take the same branches.
func solve(ctx context.Context, a *matrix, b []float64) (x []float64, iterations int, err error) {
	vector := func() []float64 { return make([]float64, len(b)) }
	x, r, z, p, ap := vector(), slices.Clone(b), vector(), vector(), vector()
	var goal float64
	for previous := 1.0; iterations <= *limit; iterations++ {
		for i := range z {
			z[i] = r[i] / a.diagonal[i]
		}
		s, err := sums(ctx, a.world, dot(r, z), dot(r, r))
		if err != nil {
			return nil, 0, err
		}
		rz, norm := s[0], math.Sqrt(s[1])
		if iterations == 0 {
			goal = *tolerance * norm
			if norm == 0 || math.IsInf(norm, 0) {
				return nil, 0, errors.New("the matrix is singular, or its entries are too large or too small to square")
			}
		}
		if norm <= goal {
			return x, iterations, nil
		}
		for i := range p {
			p[i] = z[i] + rz/previous*p[i]
		}
		previous = rz
		if err := a.multiply(ctx, ap, p); err != nil {
			return nil, 0, err
		}
		if s, err = sums(ctx, a.world, dot(p, ap)); err != nil {
			return nil, 0, err
		}
		if !(s[0] > 0) {
			return nil, 0, errors.New("the matrix is not positive definite")
		}
		for i, step := 0, rz/s[0]; i < len(x); i++ {
			x[i] += step * p[i]
			r[i] -= step * ap[i]
		}
	}
	return nil, 0, fmt.Errorf("no convergence in %d iterations: raise -limit or -tolerance", *limit)
}

func dot(u, v []float64) (sum float64) {
	for i := range u {
		sum += u[i] * v[i]
	}
	return sum
}

// sums adds up each value over all ranks.
func sums(ctx context.Context, world *mpi.Comm, values ...float64) ([]float64, error) {
	return values, mpi.Allreduce(ctx, world, values, values, mpi.Sum)
}
