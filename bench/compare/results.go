package main

import (
	"cmp"
	"math"
	"slices"

	"github.com/gomca/gomca/internal/trial"
)

// record is one sample.
type record struct {
	trial.Case
	Contender string  `json:"contender"`
	Role      role    `json:"role"`
	Each      float64 `json:"ns"`
	Before    float64 `json:"before"`
	After     float64 `json:"after"`
}

// distance is a class of round trips between the two cores. Only samples of one
// class are compared.
type distance string

const (
	near    distance = "near" // the cores share a cache
	far     distance = "far"
	either  distance = "any" // it was not measured, since it does not matter
	unclear distance = ""    // the distance changed, or a rank lost its core
)

var distances = []distance{near, far, either}

// The bounds of far, in nanoseconds.
var farFrom, farUpTo = 220.0, 2000.0

func classify(roundTrip float64) distance {
	switch {
	case roundTrip == 0:
		return either
	case roundTrip < farFrom:
		return near
	case roundTrip < farUpTo:
		return far
	}
	return unclear
}

func (r record) distance() distance {
	if d := classify(r.Before); d == classify(r.After) {
		return d
	}
	return unclear
}

// cell is what samples must have in common to be compared.
type cell struct {
	trial.Case
	distance distance
}

// results holds one section's samples.
type results struct {
	records []record
	cases   []trial.Case // in the order of their first samples
	roles   map[string]role
	times   map[cell]map[string][]float64 // by contender
}

func newResults() *results {
	return &results{roles: make(map[string]role), times: make(map[cell]map[string][]float64)}
}

func (rs *results) add(r record) {
	rs.records, rs.roles[r.Contender] = append(rs.records, r), r.Role
	if !slices.Contains(rs.cases, r.Case) {
		rs.cases = append(rs.cases, r.Case)
	}
	at := cell{r.Case, r.distance()}
	if rs.times[at] == nil {
		rs.times[at] = make(map[string][]float64)
	}
	rs.times[at][r.Contender] = append(rs.times[at][r.Contender], r.Each)
}

// entry is a contender's median. The zero value stands for none.
type entry struct {
	name string
	time float64
}

// best returns the contender with the lowest median, among those in the roles.
func (rs *results) best(at cell, roles ...role) (best entry) {
	for name, times := range rs.times[at] {
		if median := trial.Median(times); slices.Contains(roles, rs.roles[name]) && (best.name == "" || median < best.time) {
			best = entry{name, median}
		}
	}
	return best
}

// row compares the contenders in one cell.
type row struct {
	cell
	ours, peer, multiple entry
}

func (r row) ratio() float64 { return r.peer.time / r.ours.time }

// rows returns a comparison for each cell in which every contender has a sample,
// since the missing one might have been the fastest.
func (rs *results) rows() (rows []row) {
	for _, c := range rs.cases {
		for _, d := range distances {
			at := cell{c, d}
			r := row{at, rs.best(at, ours), rs.best(at, peer, multiple), rs.best(at, multiple)}
			if len(rs.times[at]) == len(rs.roles) && r.ours.name != "" && r.peer.name != "" {
				rows = append(rows, r)
			}
		}
	}
	return rows
}

// summary describes a set of rows. Its means are geometric.
type summary struct {
	rows         int
	mean         float64
	meanMultiple float64 // 0 if there was no such contender
	worst        row
}

func summarize(rows []row, keep func(row) bool) (s summary) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !keep(r) })
	if len(rows) == 0 {
		return s
	}
	mean := func(ratio func(row) float64) (sum float64) {
		for _, r := range rows {
			sum += math.Log(ratio(r))
		}
		return math.Exp(sum / float64(len(rows)))
	}
	return summary{
		len(rows), mean(row.ratio), mean(func(r row) float64 { return r.multiple.time / r.ours.time }),
		slices.MinFunc(rows, func(a, b row) int { return cmp.Compare(a.ratio(), b.ratio()) }),
	}
}

func at(d distance) func(row) bool { return func(r row) bool { return r.distance == d } }

// cliffs returns the pairs of rows in which gomca takes clearly longer over a
// message than over the next larger one.
func cliffs(rows []row) (pairs [][2]row) {
	const clearly = 1.2
	for i, small := range rows {
		for _, large := range rows[i+1:] {
			if large.Op == small.Op && large.Buffers == small.Buffers && large.distance == small.distance && large.Size > small.Size {
				if small.ours.time > clearly*large.ours.time {
					pairs = append(pairs, [2]row{small, large})
				}
				break
			}
		}
	}
	return pairs
}
