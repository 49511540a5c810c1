package mpi_test

import (
	"context"
	"fmt"
	"math"

	"github.com/gomca/gomca/mpi"
)

// The ranks find the length of a vector of which each holds a part.
func ExampleAllreduce() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		sum := make([]float64, 1)
		for _, x := range []float64{3, 4} {
			sum[0] += x * x
		}
		if err := mpi.Allreduce(ctx, world, sum, sum, mpi.Sum); err != nil {
			return err
		}
		fmt.Println(math.Sqrt(sum[0]))
		return nil
	})
	// Output: 5
}

func ExampleBcast() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		size := make([]int, 2)
		if world.Rank() == 0 {
			copy(size, []int{640, 480})
		}
		err := mpi.Bcast(ctx, world, size, 0)
		fmt.Println(size)
		return err
	})
	// Output: [640 480]
}

// A value with strings, slices or maps in it is encoded.
func ExampleBcastValue() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		var files []string
		if world.Rank() == 0 {
			files = []string{"a.csv", "b.csv"}
		}
		files, err := mpi.BcastValue(ctx, world, files, 0)
		fmt.Println(files)
		return err
	})
	// Output: [a.csv b.csv]
}

// The ranks' parts differ in length, so they first trade the counts.
func ExampleAllgatherv() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		mine := []int32{2, 3, 5}
		counts, total := make([]int, world.Size()), 0
		if err := mpi.Allgather(ctx, world, counts, []int{len(mine)}); err != nil {
			return err
		}
		for _, n := range counts {
			total += n
		}
		all := make([]int32, total)
		err := mpi.Allgatherv(ctx, world, all, counts, mine)
		fmt.Println(all)
		return err
	})
	// Output: [2 3 5]
}

// Each rank learns where its records go in a common file.
func ExampleExscan() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		length, offset := []int64{1200}, []int64{0}
		err := mpi.Exscan(ctx, world, offset, length, mpi.Sum)
		fmt.Println("bytes", offset[0], "to", offset[0]+length[0])
		return err
	})
	// Output: bytes 0 to 1200
}

// The reduction runs while the rank computes.
func ExampleIallreduce() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		worst := []mpi.Loc[float64]{{Value: 0.25, Index: world.Rank()}}
		request := mpi.Iallreduce(world, worst, worst, mpi.MaxLoc)
		fmt.Println("the next step")
		_, err := request.Wait(ctx)
		fmt.Println("error", worst[0].Value, "on rank", worst[0].Index)
		return err
	})
	// Output:
	// the next step
	// error 0.25 on rank 0
}

// One reduction finds both ends of a range.
func ExampleOp() {
	type span struct{ Low, High float64 }
	widen := func(dst, a, b []span) {
		for i := range dst {
			dst[i] = span{min(a[i].Low, b[i].Low), max(a[i].High, b[i].High)}
		}
	}
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		seen := []span{{-1, 4}}
		err := mpi.Allreduce(ctx, world, seen, seen, widen)
		fmt.Println(seen[0])
		return err
	})
	// Output: {-1 4}
}

// The even and the odd ranks each get a communicator.
func ExampleComm_Split() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		half, err := world.Split(ctx, world.Rank()%2, 0)
		if err != nil {
			return err
		}
		defer half.Close()
		fmt.Println("rank", half.Rank(), "of", half.Size())
		return mpi.Barrier(ctx, half)
	})
	// Output: rank 0 of 1
}

// The grid wraps around from east to west, and has edges in the north and south.
func ExampleComm_Cart() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		grid, err := world.Cart(ctx, []int{0, 0}, []bool{false, true})
		if err != nil {
			return err
		}
		defer grid.Close()
		north, _ := grid.Shift(0, 1)
		west, _ := grid.Shift(1, 1)
		fmt.Println(grid.Dims(), north == mpi.NullRank, west)
		return nil
	})
	// Output: [1 1] true 0
}
