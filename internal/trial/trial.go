// Package trial is what mcabench shares with the driver under bench/: the cases
// that can be timed, how long to run them, and the lines in which the driver asks
// a rank for a sample. The C twin speaks the same lines.
package trial

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Buffers says how a case treats its buffers. The zero value reuses one
// page-aligned pair of ordinary slices, unchanged.
type Buffers uint

const (
	// Unaligned buffers start a few elements into a page.
	Unaligned Buffers = 1 << iota
	// Rewrite changes every cache line of the data before each send.
	Rewrite
	// Cold takes each iteration's buffers from a ring larger than the caches.
	Cold
	// Alloc takes the memory from mpi.Alloc.
	Alloc
)

var bufferNames = []string{"unaligned", "rewrite", "cold", "alloc"}

func (b Buffers) String() string {
	var names []string
	for i, name := range bufferNames {
		if b&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if names == nil {
		return "plain"
	}
	return strings.Join(names, "+")
}

// MarshalText returns the names of the treatments, joined by "+", or "plain".
func (b Buffers) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (b *Buffers) UnmarshalText(text []byte) error {
	*b = 0
	for name := range strings.SplitSeq(string(text), "+") {
		if i := slices.Index(bufferNames, name); i >= 0 {
			*b |= 1 << i
		} else if name != "plain" {
			return fmt.Errorf("%q is not one of plain, %s", name, strings.Join(bufferNames, ", "))
		}
	}
	return nil
}

// Case is one thing to time.
type Case struct {
	Op      string  `json:"op"`
	Size    Size    `json:"bytes"`
	Buffers Buffers `json:"buffers"`
}

// Cases crosses operations with sizes and treatments. What does not apply to an
// operation is left out, and sizes round up to its elements.
func Cases(ops []string, sizes []Size, buffers []Buffers) []Case {
	var cases []Case
	for _, op := range ops {
		for _, b := range buffers {
			for _, size := range sizes {
				c, floats := Case{op, size, b}, (size+7)&^7
				switch op {
				case "barrier", "ibarrier", "dup", "split":
					c = Case{Op: op}
				case "fetchadd", "cas":
					c = Case{Op: op, Size: 8}
				case "allreduce", "reduce", "reducescatter", "scan", "exscan", "iallreduce", "userop", "strided", "value",
					"put", "notify", "lock", "fence":
					c.Size = floats
				case "get": // Nothing is sent.
					c.Size, c.Buffers = floats, b&^Rewrite
				case "inplace": // Only the last iteration's buffer has the data.
					c.Size, c.Buffers = floats, b&^Cold
				case "accumulate": // The check needs every term to be the same.
					c.Size, c.Buffers = floats, b&^(Rewrite|Cold)
				}
				if !slices.Contains(cases, c) {
					cases = append(cases, c)
				}
			}
		}
	}
	return cases
}

// Request asks every rank for one sample.
type Request struct {
	Case
	Iterations int
	Seed       int // makes the payload differ from that of earlier samples
}

// String returns the request as a line, without its end.
func (r Request) String() string {
	return fmt.Sprintf("%s %d %d %d %d", r.Op, r.Size, r.Buffers, r.Iterations, r.Seed)
}

// ParseRequest is the inverse of [Request.String].
func ParseRequest(line string) (r Request, err error) {
	if _, err = fmt.Sscan(line, &r.Op, &r.Size, &r.Buffers, &r.Iterations, &r.Seed); err != nil {
		return r, fmt.Errorf("request %.80q: %w", line, err)
	}
	if r.Size < 0 || r.Size > MaxSize || r.Iterations < 1 {
		return r, fmt.Errorf("request %.80q: the size or the count is out of range", line)
	}
	return r, nil
}

// Sample is the answer to a [Request]. A job's answer is the largest of each
// field over its ranks. All are in nanoseconds.
type Sample struct {
	Elapsed float64 // for all the iterations
	Each    float64 // for one message or call
	// Before and After are the times that a cache line took from rank 0 to rank 1
	// and back, on either side of the sample, or 0 if that was not measured.
	Before, After float64
}

// String returns the sample as a line, without its end.
func (s Sample) String() string { return fmt.Sprint(s.Elapsed, s.Each, s.Before, s.After) }

// Merge takes in a rank's line.
func (s *Sample) Merge(line string) error {
	var t Sample
	if _, err := fmt.Sscan(line, &t.Elapsed, &t.Each, &t.Before, &t.After); err != nil {
		return fmt.Errorf("sample %.80q: %w", line, err)
	}
	*s = Sample{max(s.Elapsed, t.Elapsed), max(s.Each, t.Each), max(s.Before, t.Before), max(s.After, t.After)}
	return nil
}

// Pace finds how many iterations of one case fill a time box. The zero value
// starts from two.
type Pace struct{ iterations int }

// Take returns a sample that ran for at least about half of box, first taking
// shorter ones if need be. The very first never counts, since it pays for whatever
// a library sets up lazily. The count is even, so that two ranks take equal turns.
func (p *Pace) Take(box time.Duration, take func(iterations int) (Sample, error)) (Sample, error) {
	for {
		first, n := p.iterations == 0, max(p.iterations, 2)
		s, err := take(n)
		if err != nil {
			return s, err
		}
		growth := min(float64(box)/max(s.Elapsed, 1), 100)
		p.iterations = max(int(float64(n)*growth+1)&^1, 2)
		if growth < 2 && !first {
			return s, nil
		}
	}
}

// Median returns the middle of values, which it sorts.
func Median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// Time writes nanoseconds to three digits, in a suitable unit.
func Time(ns float64) string {
	for _, unit := range []string{"ns", "µs", "ms"} {
		if ns < 999.5 {
			return fmt.Sprintf("%.3g %s", ns, unit)
		}
		ns /= 1000
	}
	return fmt.Sprintf("%.3g s", ns)
}
