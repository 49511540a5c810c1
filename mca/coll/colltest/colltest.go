// Package colltest is the conformance suite for components of the coll framework.
// A component's whole test is
//
//	func TestConformance(t *testing.T) { colltest.Run(t, "name") }
//
// The suite runs jobs of package mpi inside the test's process, so the test must be
// in an external test package.
package colltest

import (
	"context"
	"fmt"
	"testing"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// Run checks the components of a selection, such as "sm" or "sm,tuned": that every
// operation gives the results of a serial reference, and that no rank hangs or
// takes wrong data when ranks disagree, withdraw or die.
func Run(t *testing.T, selection string, opts ...mpi.Option) {
	t.Helper()
	opts = append([]mpi.Option{mpi.Set("coll", selection)}, opts...)
	t.Run("results", func(t *testing.T) { Results(t, opts...) })
	for name, rule := range failureRules() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rule(t, opts)
		})
	}
}

// Results is the part of [Run] that compares results, for 1 to 9 and 17 ranks, or
// with -short for 2 and 3. It serves to check a component under other settings.
func Results(t *testing.T, opts ...mpi.Option) {
	t.Helper()
	counts, rounds := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 17}, 24
	if testing.Short() {
		counts, rounds = []int{2, 3}, 0
	}
	for _, n := range counts {
		t.Run(fmt.Sprint(n, " ranks"), func(t *testing.T) {
			mpitest.Run(t, n, func(ctx context.Context, c *mpi.Comm) error {
				return Check(ctx, c, uint64(n), max(rounds/n, 4))
			}, opts...)
		})
	}
}
