package mpitest_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// failing is a test that is meant to fail, and keeps the message.
type failing struct {
	testing.TB
	deadline time.Time
	message  string
}

func (f *failing) Fatal(args ...any)           { f.message = fmt.Sprint(args...) }
func (f *failing) Deadline() (time.Time, bool) { return f.deadline, !f.deadline.IsZero() }

func TestFailureNamesItsRankAlone(t *testing.T) {
	for want, fail := range map[string]func() error{
		"rank 2: no input":                 func() error { return errors.New("no input") },
		"rank 2: panic: out of step":       func() error { panic("out of step") },
		"rank 2: stopped, as by t.FailNow": func() error { runtime.Goexit(); return nil },
	} {
		test := &failing{TB: t}
		mpitest.Run(test, 4, func(ctx context.Context, c *mpi.Comm) error {
			if c.Rank() == 2 {
				return fail()
			}
			return mpi.Barrier(ctx, c)
		})
		assert.Contains(t, test.message, want)
		assert.NotRegexp(t, `(?m)^rank [013]:`, test.message)
	}
}

func TestStuckJobFailsBeforeTheTestTimesOut(t *testing.T) {
	test := &failing{TB: t, deadline: time.Now().Add(time.Second)}
	mpitest.Run(test, 2, func(ctx context.Context, c *mpi.Comm) error {
		_, err := mpi.Recv(ctx, c, []int{0}, 1-c.Rank(), 5)
		return err
	})
	assert.Regexp(t, `rank \d: .*deadline exceeded`, test.message)
}
