package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/gomca/gomca/internal/trial"
)

func label(c trial.Case) string {
	text := c.Op
	if c.Size > 0 {
		text += " " + c.Size.String()
	}
	if c.Buffers != 0 {
		text += " " + c.Buffers.String()
	}
	return text
}

func (r row) columns() []string {
	return []string{
		label(r.Case), string(r.distance), trial.Time(r.ours.time), trial.Time(r.peer.time), r.peer.name,
		times(r.ratio()), times(r.multiple.time / r.ours.time),
	}
}

// print writes a section's comparison, with every contender's median if verbose.
func (rs *results) print(out io.Writer, s section, verbose bool) error {
	rows := rs.rows()
	names := slices.Sorted(maps.Keys(rs.roles))
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "== %s: %s\ncase\tcores\tgomca\tbest peer\tmode\tratio\tmultiple", s.name, s.title)
	for _, name := range names {
		if verbose && name != gomca {
			fmt.Fprintf(w, "\t%s", name)
		}
	}
	for _, r := range rows {
		fmt.Fprint(w, "\n", strings.Join(r.columns(), "\t"))
		for _, name := range names {
			if verbose && name != gomca {
				fmt.Fprintf(w, "\t%s", trial.Time(trial.Median(rs.times[r.cell][name])))
			}
		}
	}
	fmt.Fprintln(w)
	for _, d := range distances {
		if sum := summarize(rows, at(d)); sum.rows > 0 {
			fmt.Fprintf(w, "%s: geometric mean %s (multiple %s) over %d of %d cases; worst %s, %s\n", d, times(sum.mean),
				times(sum.meanMultiple), sum.rows, len(rs.cases), times(sum.worst.ratio()), label(sum.worst.Case))
		}
	}
	for _, pair := range cliffs(rows) {
		fmt.Fprintln(w, "cliff:", describeCliff(pair))
	}
	fmt.Fprintf(w, "samples: %s\n\n", rs.distances())
	return w.Flush()
}

// distances describes the round trips between the cores.
func (rs *results) distances() (text string) {
	trips := make(map[distance][]float64)
	for _, r := range rs.records {
		trips[r.distance()] = append(trips[r.distance()], r.Before)
	}
	for _, d := range []distance{near, far} {
		if len(trips[d]) > 0 {
			text += fmt.Sprintf("%d %s (round trip %s), ", len(trips[d]), d, trial.Time(trial.Median(trips[d])))
		}
	}
	if n := len(trips[either]); n > 0 {
		return strconv.Itoa(n)
	}
	return text + fmt.Sprintf("%d dropped", len(trips[unclear]))
}

// times writes a ratio, of which 0 means that there is none.
func times(ratio float64) string {
	switch {
	case ratio == 0:
		return "-"
	case ratio < 10:
		return fmt.Sprintf("%.2fx", ratio)
	}
	return fmt.Sprintf("%.0fx", ratio)
}
