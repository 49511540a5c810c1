package main

import (
	"math"
	"slices"
)

const hottest = 100 // degrees

// heaters are discs at a fixed temperature. Lengths are percentages of the side.
var heaters = []struct{ x, y, radius, degrees int }{
	{30, 32, 9, hottest},
	{72, 45, 6, 85},
	{45, 76, 5, 70},
}

// strip is one rank's rows of the plate, numbered from 1. Rows 0 and rows+1 are the
// halo: copies of the neighbours' outer rows, or the plate's edge at 0 degrees.
type strip struct {
	rows, columns int
	now, next     []float64
	heated        []bool
}

func newStrip(size, rank, ranks int) *strip {
	first := size * rank / ranks
	s := &strip{rows: size*(rank+1)/ranks - first, columns: size}
	s.now = make([]float64, (s.rows+2)*size)
	s.heated = make([]bool, len(s.now))
	for i := size; i < (s.rows+1)*size; i++ {
		for _, h := range heaters {
			dx, dy, r := 100*(i%size)-h.x*size, 100*(first+i/size-1)-h.y*size, h.radius*size
			if dx*dx+dy*dy <= r*r {
				s.now[i], s.heated[i] = float64(h.degrees), true
			}
		}
	}
	s.next = slices.Clone(s.now)
	return s
}

func (s *strip) row(y int) []float64 { return s.now[y*s.columns:][:s.columns] }

// own returns the rows without the halo.
func (s *strip) own() []float64 { return s.now[s.columns:][:s.rows*s.columns] }

// step gives each cell the mean of its four neighbours, and returns the largest
// change. The first and last columns are the plate's edge.
func (s *strip) step() (change float64) {
	for y := 1; y <= s.rows; y++ {
		at := y * s.columns
		change = max(change, relax(s.next[at:], s.row(y-1), s.row(y), s.row(y+1), s.heated[at:]))
	}
	s.now, s.next = s.next, s.now
	return change
}

// relax is step for one row.
func relax(next, above, row, below []float64, heated []bool) (change float64) {
	n := len(row)
	next, above, below, heated = next[:n], above[:n], below[:n], heated[:n] // The loop then checks no bounds.
	var largest uint64                                                      // Magnitudes are in the order of their bits, which compare without a branch.
	for x, end := 1, n-1; x < end; x++ {
		degrees := (above[x] + below[x] + row[x-1] + row[x+1]) / 4
		if heated[x] {
			degrees = row[x]
		}
		next[x] = degrees
		largest = max(largest, math.Float64bits(degrees-row[x])<<1)
	}
	return math.Float64frombits(largest >> 1)
}
