package mpi_test

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gomca/gomca/mpi"
)

// Each rank writes into the next one's memory. Run alone, a rank is its own next.
func ExampleWindow() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		w, err := mpi.NewWindow[float64](ctx, world, 4)
		if err != nil {
			return err
		}
		defer w.Close()

		next := (world.Rank() + 1) % world.Size()
		if err := w.Put(ctx, []float64{1.5, 2.5}, next, 1); err != nil {
			return err
		}
		if err := w.Fence(ctx); err != nil {
			return err
		}
		fmt.Println(w.Local())
		return nil
	})
	// Output: [0 1.5 2.5 0]
}

// The note tells the target where to look, and no collective is needed.
func ExampleWindow_PutNotify() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		w, err := mpi.NewWindow[byte](ctx, world, 64)
		if err != nil {
			return err
		}
		defer w.Close()

		text, next := []byte("ready"), (world.Rank()+1)%world.Size()
		if err := w.PutNotify(ctx, text, next, 0, uint64(len(text))); err != nil {
			return err
		}
		length, err := w.WaitNotification(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("%s\n", w.Local()[:length])
		return nil
	})
	// Output: ready
}

// All ranks add to a histogram on rank 0.
func ExampleWindow_Accumulator() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		w, err := mpi.NewWindow[int32](ctx, world, 3)
		if err != nil {
			return err
		}
		defer w.Close()

		sum, err := w.Accumulator(ctx, mpi.Sum)
		if err != nil {
			return err
		}
		for _, bin := range []int{2, 0, 2} {
			if err := sum.Accumulate(ctx, []int32{1}, 0, bin); err != nil {
				return err
			}
		}
		if err := w.Fence(ctx); err != nil || world.Rank() != 0 {
			return err
		}
		fmt.Println(w.Local())
		return nil
	})
	// Output: [1 0 2]
}

// A lock makes a read and a write one step.
func ExampleWindow_Lock() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		w, err := mpi.NewWindow[float64](ctx, world, 1)
		if err != nil {
			return err
		}
		defer w.Close()

		value := make([]float64, 1)
		if err := w.Lock(ctx, 0); err != nil {
			return err
		}
		err = w.Get(ctx, value, 0, 0)
		value[0] = 2*value[0] + 1
		fmt.Println(value)
		return cmp.Or(err, w.Put(ctx, value, 0, 0), w.Unlock(ctx, 0))
	})
	// Output: [1]
}
