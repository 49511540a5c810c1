package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gomca/gomca/internal/launch"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
	"github.com/gomca/gomca/mca/shmem"
	_ "github.com/gomca/gomca/mca/shmem/mmap" // the components that can leave segments
	_ "github.com/gomca/gomca/mca/shmem/posix"
	_ "github.com/gomca/gomca/mca/shmem/sysv"
)

// maxRanks is far beyond what a host can run, and keeps a slip of the finger
// from using up its memory.
const maxRanks = 1 << 14

type options struct {
	job            launch.Job
	ranks          string
	mca            base.Args
	bindTo         string
	reportBindings bool
	report         bool
}

func (o *options) run(ctx context.Context, args []string) error {
	job := &o.job
	job.Args, job.Stdin, job.Stdout, job.Stderr = args, os.Stdin, os.Stdout, os.Stderr
	var err error
	job.Ranks, err = strconv.Atoi(o.ranks) // pflag would read 010 as 8
	switch {
	case len(args) == 0:
		return errors.New("name a program to run (see mcarun --help)")
	case o.ranks == "":
		return errors.New("give the number of ranks with -n, before the program")
	case err != nil || job.Ranks < 1 || job.Ranks > maxRanks:
		return fmt.Errorf("-n %s: the number of ranks must be from 1 to %d", o.ranks, maxRanks)
	case job.Timeout < 0 || job.KillAfter < 0:
		return errors.New("--timeout and --kill-after cannot be negative")
	}
	if job.Env, err = o.environ(); err != nil {
		return err
	}
	if job.CPUs, err = o.bind(); err != nil {
		return err
	}

	program, err := launch.Find(ctx, args[0], os.Stderr)
	if err != nil {
		return err
	}
	defer program.Close()
	job.Path = program.Path
	if err = job.Run(launch.CatchSignals()); err != nil {
		if err := o.sweep(ctx); err != nil {
			fmt.Fprintln(os.Stderr, "mcarun: cannot look for leftover shared memory:", err)
		}
	}
	return err
}

// sweep removes the segments of ranks that were killed while they started.
func (o *options) sweep(ctx context.Context) error {
	r, err := mca.New(mca.WithArgs(o.mca))
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = shmem.Sweep(ctx, r)
	return err
}

// environ returns our environment with the MCA options added.
func (o *options) environ() ([]string, error) {
	if o.report {
		if err := o.mca.Add("mpi_report", "true"); err != nil {
			return nil, fmt.Errorf("--report: %w", err)
		}
	}
	// Each rank would report a missing file.
	for _, path := range o.mca.Tune {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("--tune: %w", err)
		}
	}
	added, err := o.mca.Environ(base.DefaultPrefix)
	if err != nil {
		return nil, err
	}
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(added, func(v string) bool { return strings.HasPrefix(v, name+"=") })
	})
	return append(inherited, added...), nil
}

// bind returns the CPUs of each rank, or nil to leave them unbound.
func (o *options) bind() (cpus []launch.CPUSet, err error) {
	allowed, err := launch.AllowedCPUs()
	if err != nil && (o.bindTo != "none" || o.reportBindings) {
		return nil, err
	}
	if o.bindTo != "none" {
		if cpus, err = launch.Bind(os.DirFS("/sys/devices/system/cpu"), allowed, o.bindTo, o.job.Ranks); err != nil {
			return nil, fmt.Errorf("--bind-to %s: %w", o.bindTo, err)
		}
	}
	for rank := 0; o.reportBindings && rank < o.job.Ranks; rank++ {
		if cpus == nil {
			fmt.Fprintf(os.Stderr, "mcarun: rank %d is not bound, and may use CPUs %v\n", rank, allowed)
		} else {
			fmt.Fprintf(os.Stderr, "mcarun: rank %d is bound to CPUs %v\n", rank, cpus[rank])
		}
	}
	return cpus, nil
}
