package pmitest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"time"

	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/pmi"
)

const abortReason = "the rank aborts as the test asks"

var scenarios = map[string]func(context.Context, *pmi.Client) error{
	"exchange": Exchange,
	"abort":    abortWhileOthersWait,
	"cancel":   cancelFence,
}

// Exchange checks put, fence, get and allgather. Every rank of a job calls it,
// and gets an error that names the first rule broken.
func Exchange(ctx context.Context, c *pmi.Client) error {
	for _, rule := range []struct {
		name  string
		check func(context.Context, *pmi.Client) error
	}{
		{"values of any size and content arrive intact", valuesArrive},
		{"a missing key is reported at once", missingKey},
		{"allgather can be repeated", allgatherRepeats},
	} {
		if err := rule.check(ctx, c); err != nil {
			return fmt.Errorf("%s: %w", rule.name, err)
		}
	}
	return nil
}

// sample returns bytes that do not compress, and differ by rank and size.
func sample(rank, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(rank), byte(size), byte(size >> 8)}).Read(data) // never fails
	return data
}

func valuesArrive(ctx context.Context, c *pmi.Client) error {
	// The sizes lie around the limits of launchers. Each round has its own fence.
	for _, sizes := range [][]int{{0, 1, 2, 3}, {690, 700, 768, 1024, 20_000}} {
		key := func(size int) string { return fmt.Sprintf("%0*d", pmi.MaxKey, size) }
		for _, size := range sizes {
			value := sample(c.Rank(), size)
			if err := c.Put(ctx, key(size), value); err != nil {
				return err
			}
			clear(value)
		}
		if err := c.Fence(ctx); err != nil {
			return err
		}
		for rank := range c.Size() {
			for _, size := range sizes {
				got, err := c.Get(ctx, rank, key(size))
				if err != nil {
					return err
				}
				if !bytes.Equal(got, sample(rank, size)) {
					return fmt.Errorf("the %d bytes of rank %d came as %d other bytes", size, rank, len(got))
				}
			}
		}
	}
	return nil
}

func missingKey(ctx context.Context, c *pmi.Client) error {
	for rank := range c.Size() {
		if _, err := c.Get(ctx, rank, "absent"); !errors.Is(err, pmi.ErrNotFound) {
			return errors.Join(fmt.Errorf("rank %d gave no ErrNotFound", rank), err)
		}
	}
	return nil
}

func allgatherRepeats(ctx context.Context, c *pmi.Client) error {
	for _, size := range []int{0, 300, 3000} {
		all, err := c.Allgather(ctx, msgbuf.New().PackBytes(sample(c.Rank(), size*c.Rank())))
		if err != nil {
			return err
		}
		if len(all) != c.Size() {
			return fmt.Errorf("got %d parts", len(all))
		}
		for rank, part := range all {
			if got := part.UnpackBytes(); part.End() != nil || !bytes.Equal(got, sample(rank, size*rank)) {
				return errors.Join(fmt.Errorf("the part of rank %d has changed", rank), part.End())
			}
		}
	}
	return nil
}

// abortWhileOthersWait has the last rank abort, with a code of 0 that must not
// pass for success. Rank 0 waits where the launcher cannot see it.
func abortWhileOthersWait(ctx context.Context, c *pmi.Client) error {
	if err := c.Fence(ctx); err != nil {
		return err
	}
	switch c.Rank() {
	case c.Size() - 1:
		c.Abort(0, abortReason)
	case 0:
		time.Sleep(2 * watchdog)
	}
	return c.Fence(ctx)
}

// cancelFence has rank 0 alone enter a fence, give up, and abort from within it.
func cancelFence(ctx context.Context, c *pmi.Client) error {
	if err := c.Fence(ctx); err != nil {
		return err
	}
	if c.Rank() != 0 {
		time.Sleep(2 * watchdog)
	}
	const wait = 200 * time.Millisecond
	short, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	before := cpuTime()
	if err := c.Fence(short); !errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(errors.New("the fence did not end with its context"), err)
	}
	if used := cpuTime() - before; used > wait/2 {
		return fmt.Errorf("the fence used %v of CPU time in %v", used, wait)
	}
	if err := c.Fence(ctx); err == nil || !strings.Contains(err.Error(), "earlier") {
		return errors.Join(errors.New("a rank that is out of step entered another fence"), err)
	}
	c.Abort(7, abortReason)
	return nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // the arguments are valid
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
