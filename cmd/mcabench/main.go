// Mcabench times gomca's operations, on any transport and under any launcher.
//
//	mcarun -n 2 mcabench [OPERATION]... [OPTION]...
//
// Run "mcabench --help" for its options. The manual is docs/performance.md.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gomca/gomca/internal/trial"
	"github.com/gomca/gomca/internal/version"
	_ "github.com/gomca/gomca/mca/plugin" // Components in other executables.
	"github.com/gomca/gomca/mpi"
)

// statusUsage is the exit status for a wrong command line.
const statusUsage = 2

var operations = slices.Concat(pointToPoint, manners, collectives, variants, oneSided)

func names() (all []string) {
	for _, op := range operations {
		all = append(all, op.name)
	}
	return all
}

func find(name string) (*operation, error) {
	if i := slices.IndexFunc(operations, func(op *operation) bool { return op.name == name }); i >= 0 {
		return operations[i], nil
	}
	return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(names(), ", "))
}

func main() {
	if err := newCommand().Execute(); err != nil {
		fmt.Fprintf(os.Stderr, "mcabench: %v (see mcabench --help)\n", err)
		os.Exit(statusUsage)
	}
}

func newCommand() *cobra.Command {
	var (
		s       survey
		driver  string
		sizes   = trial.SizeList()
		buffers = trial.BuffersList()
	)
	cmd := &cobra.Command{
		Use:   "mcabench [OPERATION]... [OPTION]...",
		Short: "Time gomca's operations",
		Long:  description(),
		Example: `  mcarun -n 2 mcabench
  mcarun -n 2 --mca btl tcp,self mcabench pingpong stream --sizes 8,1k,1m
  srun -n 64 mcabench allreduce --buffers plain,alloc+rewrite --json`,
		Version:               version.String(),
		SilenceUsage:          true,
		SilenceErrors:         true,
		DisableFlagsInUseLine: true,
		RunE: func(_ *cobra.Command, ops []string) error {
			for _, name := range ops {
				if _, err := find(name); err != nil {
					return err
				}
			}
			if s.samples < 1 || s.box <= 0 {
				return fmt.Errorf("--samples %d and --time %v must both be positive", s.samples, s.box)
			}
			if len(ops) == 0 {
				ops = names()
			}
			s.cases = trial.Cases(ops, sizes.Or(trial.Sizes...), buffers.Or(0))
			mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
				r, err := newRunner(world)
				if err != nil {
					return err
				}
				if driver != "" {
					return r.serve(ctx, driver)
				}
				return s.run(ctx, r)
			})
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(sizes, "sizes", "bytes in a message, or in each rank's block, such as 8,3000,64k (default 13 sizes from 8 to 16m)")
	flags.Var(buffers, "buffers", "plain (the default), or any of unaligned, rewrite, cold and alloc joined by +")
	flags.IntVar(&s.samples, "samples", 7, "take `N` samples of each case")
	flags.DurationVar(&s.box, "time", 3*time.Millisecond, "how long one sample runs")
	flags.BoolVar(&s.json, "json", false, "print a line of JSON for each case, in place of the table")
	flags.StringVar(&driver, "serve", "", "take cases from the comparison driver that listens in `DIR`")
	return cmd
}

func description() string {
	var text strings.Builder
	text.WriteString("Time gomca's operations on the ranks of a job, and check the data that they deliver.\n" +
		"With no OPERATION it times them all. Each figure is the time for:\n")
	for _, op := range operations {
		fmt.Fprintf(&text, "\n  %-14s %s", op.name, op.help)
	}
	return text.String()
}
