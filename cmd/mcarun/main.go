// Mcarun starts the ranks of a parallel job on this host.
//
//	mcarun -n N [--mca NAME VALUE]... PROGRAM [ARG...]
//
// Run "mcarun --help" for its options. The manual is docs/mcarun.md.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gomca/gomca/internal/launch"
	"github.com/gomca/gomca/internal/version"
	"github.com/gomca/gomca/mca"
)

// statusUsage is the exit status for a wrong command line.
const statusUsage = 2

func main() {
	cmd := newCommand()
	// After -n, it is the name of a program.
	cmd.CompletionOptions.DisableDefaultCmd = len(os.Args) < 2 || os.Args[1] != "completion"
	cmd.SetArgs(normalize(cmd.Flags(), os.Args[1:]))
	err := cmd.Execute()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "mcarun:", err)
	if failure, ok := errors.AsType[*launch.Failure](err); ok {
		os.Exit(failure.Status)
	}
	os.Exit(statusUsage)
}

// normalize rewrites the options that pflag cannot read: --mca with its two
// words, and mpirun's -np.
func normalize(flags *pflag.FlagSet, args []string) []string {
	if i := slices.Index(args, "-np"); i >= 0 {
		// It is ours if no program comes before it, and so no argument is left over.
		before := newCommand().Flags()
		if before.Parse(mca.JoinLeadingArgs(before, args[:i])) == nil && before.NArg() == 0 {
			args[i] = "-n"
		}
	}
	return mca.JoinLeadingArgs(flags, args)
}

func newCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "mcarun -n N [OPTION]... PROGRAM [ARG...]",
		Short: "Start the ranks of a parallel job on this host",
		Long: `Start N ranks of PROGRAM on this host. PROGRAM is an executable, or a Go package
directory or source file, which is built as "go run" would.

Standard input goes to rank 0, signals go to every rank, and output comes back in
whole lines. The first rank to fail ends the job and gives mcarun its exit status.`,
		Example: `  mcarun -n 4 ./examples/heat
  mcarun -n 2 --mca btl tcp,self --tag-output ./solver input.mtx
  mcarun -n 8 --bind-to core --timeout 10m ./solver`,
		Version:               version.String(),
		SilenceUsage:          true,
		SilenceErrors:         true,
		DisableFlagsInUseLine: true,
		RunE:                  func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args) },
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w (see mcarun --help)", err)
	})
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.SortFlags = false
	flags.StringVarP(&o.ranks, "np", "n", "", "start `N` ranks")
	o.mca.Bind(flags)
	flags.BoolVar(&o.job.TagOutput, "tag-output", false, "start each line of output with its rank")
	flags.StringVar(&o.bindTo, "bind-to", "none", "bind each rank to `UNIT[:COUNT]`: "+launch.Units)
	flags.BoolVar(&o.reportBindings, "report-bindings", false, "print the CPUs on which each rank may run")
	flags.BoolVar(&o.report, "report", false, "print the job's traffic and waiting times at its end")
	flags.DurationVar(&o.job.Timeout, "timeout", 0, "after this long (30s, 5m), have each rank say what it waits for, and end the job")
	flags.DurationVar(&o.job.KillAfter, "kill-after", 3*time.Second, "how long ranks that were told to end have before they are killed")
	flags.BoolVar(&o.job.KeepGoing, "keep-going", false, "let the other ranks run on when one dies")
	return cmd
}
