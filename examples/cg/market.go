package main

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A file may hold this many entries, on lines of at most 64 KiB.
const maxEntries = 100_000_000

// readFile reads a Matrix Market file, which may be compressed as .gz.
func readFile(path string) (n int, entries []entry, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, nil, err
	}
	defer f.Close()
	var r io.Reader = f
	if strings.HasSuffix(path, ".gz") {
		r, err = gzip.NewReader(f)
	}
	if err == nil {
		n, entries, err = read(r)
	}
	if err != nil {
		return 0, nil, fmt.Errorf("%s: %w", path, err)
	}
	return n, entries, nil
}

// read returns the order of a symmetric matrix with a positive diagonal, and the
// entries of both its triangles, sorted by row and column.
func read(r io.Reader) (int, []entry, error) {
	var p parser
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Split(scanLines)
	line := 1
	for ; lines.Scan(); line++ {
		if err := p.take(strings.ToLower(lines.Text())); err != nil {
			return 0, nil, fmt.Errorf("line %d, %.60q: %w", line, lines.Text(), err)
		}
	}
	switch {
	case lines.Err() != nil:
		return 0, nil, fmt.Errorf("line %d: %w", line, lines.Err())
	case p.n == 0:
		return 0, nil, errors.New("the file ends before the matrix's size")
	case len(p.entries) < p.announced:
		return 0, nil, fmt.Errorf("the file ends after %d of its %d entries", len(p.entries), p.announced)
	}
	entries := addRepeats(p.entries)
	if p.symmetric {
		var err error
		if entries, err = mirror(entries); err != nil {
			return 0, nil, err
		}
	}
	return p.n, entries, validate(p.n, entries)
}

// scanLines is bufio.ScanLines that also takes a lone CR for the end of a line.
func scanLines(data []byte, atEOF bool) (int, []byte, error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

type parser struct {
	begun, dense, symmetric bool
	n, announced            int
	entries                 []entry
	next                    entry // in a dense file, which goes down the columns
}

func (p *parser) take(line string) error {
	data, comment, _ := strings.Cut(line, "%")
	words := strings.Fields(data)
	switch banner := strings.Fields(strings.TrimLeft(comment, "%")); {
	case !p.begun && len(words) == 0 && len(banner) > 0 && banner[0] == "matrixmarket":
		return p.banner(banner[1:])
	case len(words) == 0:
		return nil
	case !p.begun:
		return errors.New("expected %%MatrixMarket matrix coordinate real general, or the like")
	case p.n == 0:
		return p.size(words)
	}
	return p.entry(words)
}

func (p *parser) banner(words []string) error {
	for i, allowed := range [][]string{{"matrix"}, {"coordinate", "array"}, {"real", "double", "integer"}, {"general", "symmetric"}} {
		if i >= len(words) || !slices.Contains(allowed, words[i]) {
			return fmt.Errorf("word %d must be %s", i+2, strings.Join(allowed, " or "))
		}
	}
	p.begun, p.dense, p.symmetric = true, words[1] == "array", words[3] == "symmetric"
	return nil
}

func (p *parser) size(words []string) (err error) {
	var numbers [3]int
	if p.dense && len(words) != 2 || !p.dense && len(words) != 3 {
		return errors.New("expected the numbers of rows and columns and, unless the format is array, of entries")
	}
	for i, word := range words {
		if numbers[i], err = whole(word, maxEntries); err != nil {
			return err
		}
	}
	p.n, p.announced = numbers[0], numbers[2]
	if p.dense {
		p.announced = p.n * p.n
		if p.symmetric {
			p.announced = p.n * (p.n + 1) / 2
		}
	}
	if numbers[1] != p.n || p.announced > maxEntries {
		return fmt.Errorf("the matrix must be square, with at most %d entries", maxEntries)
	}
	return nil
}

func (p *parser) entry(words []string) error {
	e := p.next
	switch {
	case len(p.entries) == p.announced:
		return fmt.Errorf("the file announced only %d entries", p.announced)
	case p.dense && len(words) == 1:
		if p.next.row++; int(p.next.row) == p.n {
			p.next.row, p.next.column = 0, p.next.column+1
			if p.symmetric {
				p.next.row = p.next.column
			}
		}
	case !p.dense && len(words) == 3:
		row, err1 := whole(words[0], p.n)
		column, err2 := whole(words[1], p.n)
		if err := cmp.Or(err1, err2); err != nil {
			return err
		}
		e.row, e.column = int32(row-1), int32(column-1)
	default:
		return errors.New("expected a row, a column and a value or, if the format is array, a value alone")
	}
	// Fortran writes the exponent of a double with a D.
	text := words[len(words)-1]
	value, err := strconv.ParseFloat(strings.Replace(text, "d", "e", 1), 64)
	if err != nil || math.IsNaN(value-value) || strings.Contains(text, "x") {
		return fmt.Errorf("%.40q is not a finite number such as -1.5e3", text)
	}
	e.value = value
	p.entries = append(p.entries, e)
	return nil
}

// whole reads a count or an index, which numerical tools may write as a float.
func whole(word string, limit int) (int, error) {
	x, err := strconv.ParseFloat(word, 64)
	if err != nil || x != math.Trunc(x) || x < 1 || x > float64(limit) {
		return 0, fmt.Errorf("%.40q is not a whole number from 1 to %d", word, limit)
	}
	return int(x), nil
}

func byPlace(a, b entry) int {
	return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column))
}

func (e entry) transposed() entry { return entry{e.column, e.row, e.value} }

func (e entry) place() string { return fmt.Sprintf("(%d, %d)", e.row+1, e.column+1) }

// addRepeats sorts entries, and adds up those for one place, as an assembly of
// finite elements leaves them.
func addRepeats(entries []entry) []entry {
	slices.SortStableFunc(entries, byPlace)
	sums := entries[:1]
	for _, e := range entries[1:] {
		if last := &sums[len(sums)-1]; byPlace(*last, e) == 0 {
			last.value += e.value
		} else {
			sums = append(sums, e)
		}
	}
	return sums
}

// mirror adds the triangle that a symmetric file leaves out, whichever it is.
func mirror(stored []entry) ([]entry, error) {
	all := slices.Clone(stored)
	for _, e := range stored {
		if e.row == e.column {
			continue
		}
		if _, both := slices.BinarySearchFunc(stored, e.transposed(), byPlace); both {
			return nil, fmt.Errorf("a symmetric file holds one triangle, but this has both %s and %s: call it general",
				e.place(), e.transposed().place())
		}
		all = append(all, e.transposed())
	}
	slices.SortFunc(all, byPlace)
	return all, nil
}

// validate checks what conjugate gradients need that can be seen at a glance.
func validate(n int, entries []entry) error {
	at := func(e entry) float64 {
		if i, found := slices.BinarySearchFunc(entries, e, byPlace); found {
			return entries[i].value
		}
		return 0
	}
	for i := range int32(n) {
		if d := (entry{row: i, column: i}); at(d) <= 0 {
			return fmt.Errorf("the matrix is not positive definite: %s is %g", d.place(), at(d))
		}
	}
	for _, e := range entries {
		// Two triangles that were computed apart may differ by rounding.
		t, scale := e.transposed(), at(entry{row: e.row, column: e.row})+math.Abs(e.value)
		if math.Abs(e.value-at(t)) > 1e-12*scale {
			return fmt.Errorf("the matrix is not symmetric: %s is %g, and %s is %g", e.place(), e.value, t.place(), at(t))
		}
	}
	return nil
}
