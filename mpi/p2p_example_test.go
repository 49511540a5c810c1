package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gomca/gomca/mpi"
)

// A program that owns main joins the job itself.
func ExampleInit() {
	run := func(ctx context.Context) error {
		world, err := mpi.Init(ctx, mpi.Set("btl", "sm,self"))
		if err != nil {
			return err
		}
		fmt.Printf("rank %d of %d\n", world.Rank(), world.Size())
		return world.Close()
	}
	if err := run(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output: rank 0 of 1
}

// Data moves one step around a ring. Run alone, a rank is its own neighbour.
func ExampleSendrecv() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		const tag = 7
		next := (world.Rank() + 1) % world.Size()
		in := make([]float64, 8)
		status, err := mpi.Sendrecv(ctx, world, []float64{1, 2, 3}, next, tag, in, mpi.AnySource, tag)
		fmt.Println(in[:status.Count], "from rank", status.Source)
		return err
	})
	// Output: [1 2 3] from rank 0
}

// Both transfers proceed while the program computes.
func ExampleWaitAll() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		const tag = 0
		peer := world.Size() - 1 - world.Rank()
		edge, halo := []int32{4, 5}, make([]int32, 2)
		recv := mpi.Irecv(world, halo, peer, tag)
		send := mpi.Isend(world, edge, peer, tag)
		// Work that touches neither slice goes here.
		err := mpi.WaitAll(ctx, recv, send)
		fmt.Println(halo)
		return err
	})
	// Output: [4 5]
}

// A receive that nothing matches is withdrawn, and loses no message.
func ExampleRequest_Done() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		request := mpi.Irecv(world, make([]byte, 64), mpi.AnySource, mpi.AnyTag)
		select {
		case <-request.Done():
		case <-time.After(10 * time.Millisecond):
			request.Cancel()
		}
		_, err := request.Wait(ctx)
		if errors.Is(err, mpi.ErrCanceled) {
			fmt.Println("no message came")
			return nil
		}
		return err
	})
	// Output: no message came
}

// The receiver need not know the length.
func ExampleRecvSlice() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		send := mpi.Isend(world, []byte("any length"), world.Rank(), 3)
		text, status, err := mpi.RecvSlice[byte](ctx, world, mpi.AnySource, mpi.AnyTag)
		fmt.Printf("%s, with tag %d\n", text, status.Tag)
		return errors.Join(err, mpi.WaitAll(ctx, send))
	})
	// Output: any length, with tag 3
}

// A column goes out of the matrix as it lies, and arrives as a plain slice.
func ExampleColumn() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		matrix, column := []int{1, 2, 3, 4, 5, 6}, make([]int, 2)
		err := mpi.WaitAll(ctx,
			mpi.Column(matrix, 3, 1).Isend(world, world.Rank(), 0),
			mpi.Irecv(world, column, world.Rank(), 0))
		fmt.Println(column)
		return err
	})
	// Output: [2 5]
}

// A map cannot be a buffer, but it can be a value.
func ExampleSendValue() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		sent := make(chan error)
		go func() { sent <- mpi.SendValue(ctx, world, map[string]int{"rank": 3}, world.Rank(), 0) }()
		counts, _, err := mpi.RecvValue[map[string]int](ctx, world, world.Rank(), 0)
		fmt.Println(counts)
		return errors.Join(err, <-sent)
	})
	// Output: map[rank:3]
}

// Memory from Alloc serves wherever a slice does.
func ExampleAlloc() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		grid, err := mpi.Alloc[float64](world, 1<<20)
		if err != nil {
			return err
		}
		defer mpi.Free(world, grid)

		grid[0] = 1
		err = mpi.Allreduce(ctx, world, grid, grid, mpi.Sum)
		fmt.Println(grid[0] == float64(world.Size()))
		return err
	})
	// Output: true
}
