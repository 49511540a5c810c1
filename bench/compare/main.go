// Compare times gomca beside Open MPI and MPICH, and writes the figures of
// docs/performance.md.
//
//	go run -C bench ./compare [OPTION]... [SECTION]...
//
// Run it with -help for the options and the sections.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gomca/gomca/internal/trial"
)

var (
	only    = trial.NameList()
	sizes   = trial.SizeList()
	buffers = trial.BuffersList()
	peers   = trial.NameList()

	bind      = flag.String("bind", "", "bind every contender's ranks to `UNIT`, core or none, in place of the section's choice")
	ranks     = flag.Int("n", 0, "run `N` ranks, in place of the section's number")
	samples   = flag.Int("samples", 5, "take `N` samples of each case, contender and distance")
	box       = flag.Duration("time", 8*time.Millisecond, "how long one sample runs; with more ranks than cores, three times that")
	limit     = flag.Duration("limit", 4*time.Minute, "take no more samples for a section after this long")
	both      = flag.Bool("both", false, "until the limit, wait for the cores to have been both near and far")
	verbose   = flag.Bool("v", false, "print every mode's time, not only the best")
	save      = flag.Bool("save", false, "keep the samples in bench/samples, in place of the section's old ones, and rewrite the manual")
	more      = flag.Bool("more", false, "as -save, but take only the samples that the kept ones lack")
	docsOnly  = flag.Bool("docs", false, "only rewrite the manual from the kept samples")
	buildOnly = flag.Bool("build", false, "only install the peers and build the programs")
)

func init() {
	flag.Var(only, "only", "time these `OPERATIONS` of mcabench, in place of the section's")
	flag.Var(sizes, "sizes", "use these `SIZES`, such as 8,3000,64k, in place of the section's")
	flag.Var(buffers, "buffers", "use these `KINDS` of buffers, such as plain,alloc+rewrite, in place of the section's")
	flag.Var(peers, "peers", "run only the peers' modes with these `NAMES`, such as mpich or openmpi/ob1")
	flag.Float64Var(&farFrom, "far", farFrom, "cores are far apart if a cache line's round trip takes this many `NANOSECONDS`")
	flag.Usage = usage
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("compare: ")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, flag.Args())
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func usage() {
	out := flag.CommandLine.Output()
	fmt.Fprint(out, "Usage: compare [OPTION]... [SECTION]...\n\nSections (by default, sm):\n  all\n")
	for _, s := range sections() {
		fmt.Fprintf(out, "  %-14s %s\n", s.name, s.title)
	}
	fmt.Fprint(out, "\nOptions:\n")
	flag.PrintDefaults()
}

func run(ctx context.Context, names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	w, err := newWorkshop(ctx)
	if err != nil {
		return err
	}
	if *docsOnly {
		return writeManual(w.root, map[string]string{})
	}
	if err := w.build(ctx); err != nil || *buildOnly {
		return err
	}
	for _, s := range chosen {
		if err := compare(ctx, w, s); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	if !*save && !*more {
		return nil
	}
	host, err := describeHost(ctx, w)
	if err != nil {
		return err
	}
	return writeManual(w.root, map[string]string{"host": host})
}

func compare(ctx context.Context, w *workshop, s section) (err error) {
	r := race{section: s, samples: *samples, box: *box * time.Duration(max(s.stretch, 1)), limit: *limit, both: *both, results: newResults()}
	file := samplesFile(w.root, s)
	if *more {
		if r.results, err = load(file); err != nil {
			return err
		}
	}
	if err := r.run(ctx, w); err != nil {
		return err
	}
	if err := r.results.print(os.Stdout, s, *verbose); err != nil || !*save && !*more {
		return err
	}
	return r.results.save(file)
}

// choose returns the named sections, as the options have changed them.
func choose(names []string) (chosen []section, err error) {
	changed := only.Values != nil || sizes.Values != nil || buffers.Values != nil || peers.Values != nil || *bind != "" || *ranks != 0
	if changed && (*save || *more) {
		return nil, errors.New("the manual holds sections as they are: -save and -more go with no option that changes them")
	}
	if len(names) == 0 {
		names = []string{"sm"}
	}
	for _, name := range names {
		before := len(chosen)
		for _, s := range sections() {
			if name == s.name || name == "all" {
				chosen = append(chosen, s)
			}
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("there is no section %q (options come first; see -help)", name)
		}
	}
	for i := range chosen {
		s := &chosen[i]
		s.ops, s.sizes, s.buffers = only.Or(s.ops...), sizes.Or(s.sizes...), buffers.Or(s.buffers...)
		if *bind != "" {
			s.bind = *bind
		}
		if *ranks > 0 {
			s.ranks = *ranks
		}
		s.contenders = slices.DeleteFunc(slices.Clone(s.contenders), func(c contender) bool {
			wanted := peers.Or(c.library)
			return c.role != ours && !slices.Contains(wanted, c.library) && !slices.Contains(wanted, c.name)
		})
		if len(s.contenders) < 2 {
			return nil, fmt.Errorf("section %s has no peer among %s", s.name, strings.Join(peers.Values, ", "))
		}
	}
	return chosen, nil
}
