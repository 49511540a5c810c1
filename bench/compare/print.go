package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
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

// print writes a section's comparison, with every contender's median if verbose.
func (rs *results) print(out io.Writer, s section, verbose bool) error {
	rows := rs.rows()
	names := slices.Sorted(maps.Keys(rs.roles))
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "== %s: %s\ncase\tcores\tgomca\tbest peer\tratio\tmode\tmultiple", s.name, s.title)
	for _, name := range names {
		if verbose && name != gomca {
			fmt.Fprintf(w, "\t%s", name)
		}
	}
	for _, r := range rows {
		fmt.Fprintf(w, "\n%s\t%s\t%s\t%s\t%s\t%s\t%s", label(r.Case), r.distance, trial.Time(r.ours.time),
			trial.Time(r.peer.time), times(r.ratio()), r.peer.name, times(r.multiple.time/r.ours.time))
		for _, name := range names {
			if verbose && name != gomca {
				fmt.Fprintf(w, "\t%s", trial.Time(trial.Median(rs.times[r.cell][name])))
			}
		}
	}
	fmt.Fprintln(w)
	for _, d := range []distance{near, far} {
		if sum := summarize(rows, at(d)); sum.rows > 0 {
			fmt.Fprintf(w, "%s: geometric mean %s (multiple %s) over %d of %d cases; worst %s, %s\n", d, times(sum.mean),
				times(sum.meanMultiple), sum.rows, len(rs.cases), times(sum.worst.ratio()), label(sum.worst.Case))
		}
	}
	for _, pair := range cliffs(rows) {
		fmt.Fprintf(w, "cliff, cores %s: %s takes %s, and %v only %s\n", pair[0].distance, label(pair[0].Case),
			trial.Time(pair[0].ours.time), pair[1].Size, trial.Time(pair[1].ours.time))
	}
	fmt.Fprintf(w, "%d samples; %s\n\n", len(rs.records), rs.distances())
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
