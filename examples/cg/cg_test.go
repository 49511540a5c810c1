package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

const (
	symmetric = "%%MatrixMarket matrix coordinate real symmetric\n"
	general   = "%%MatrixMarket matrix coordinate real general\n"
	clean     = symmetric + "3 3 4\n1 1 4\n2 1 -1.5\n2 2 5\n3 3 6\n"
)

var cleanEntries = []entry{{0, 0, 4}, {0, 1, -1.5}, {1, 0, -1.5}, {1, 1, 5}, {2, 2, 6}}

var sameMatrix = map[string]string{
	"clean":          clean,
	"windows":        "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
	"old mac":        strings.ReplaceAll(clean, "\n", "\r"),
	"utf-16":         "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
	"typed":          "\n%MatrixMarket  MATRIX Coordinate Real Symmetric\n% a note\n\n 3\t3  4\n3 3 6. % last\n\n1 1 +4\n2 1 -1.5\n2 2 5",
	"upper triangle": strings.Replace(clean, "2 1", "1 2", 1),
	"fortran":        symmetric + "3 3 4\n1 1 0.4D+01\n2 1 -.15d1\n2 2 5E0\n3 3 6\n",
	"float indexes":  symmetric + "3 3 4\n1.0e+00 1.0e+00 4\n2.0 1.0 -1.5\n2 2 5\n3 3 6\n",
	"general":        general + "3 3 5\n1 1 4\n2 1 -1.5\n1 2 -1.5\n2 2 5\n3 3 6\n",
	"unassembled":    symmetric + "3 3 5\n1 1 1\n2 1 -1.5\n2 2 5\n1 1 3\n3 3 6\n",
	"array":          "%%MatrixMarket matrix array real general\n3 3\n4\n-1.5\n0\n-1.5\n5\n0\n0\n0\n6\n",
	"half an array":  "%%MatrixMarket matrix array real symmetric\n3 3\n4\n-1.5\n0\n5\n0\n6\n",
}

var refused = map[string]string{
	"":        "ends before",
	"3 3 4\n": "line 1, \"3 3 4\": expected %%MatrixMarket",
	"%%MatrixMarket matrix coordinate pattern general\n": "word 4 must be real",
	"%%MatrixMarket matrix array real general\n1e5 1e5":  "at most 100000000",
	general + "2 3 1\n":                          "must be square",
	general + "9 9 999999999999\n":               "from 1 to 100000000",
	general + "100000000 100000000 1\n1 1 1\n":   "(2, 2) is 0",
	general + "2 2 2\n1 1 1\n":                   "after 1 of its 2",
	general + "1 1 1\n1 1 1\n1 1 1\n":            "only 1 entries",
	general + "1 1 1\n0 0 1\n":                   `"0" is not a whole number from 1 to 1`,
	general + "1 1 1\n1 1 1,5\n":                 `"1,5" is not a finite number`,
	general + "1 1 1\n1 1 NaN\n":                 "not a finite number",
	general + "2 2 3\n1 1 1\n2 2 1\n2 1 .5\n":    "(2, 1) is 0.5, and (1, 2) is 0",
	symmetric + "2 2 2\n1 2 1\n2 1 1\n":          "call it general",
	symmetric + strings.Repeat("9", 1<<16) + "9": "line 2: bufio.Scanner: token too long",
}

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range sameMatrix {
		n, entries, err := read(strings.NewReader(text))
		require.NoError(t, err, name)
		assert.Equal(t, 3, n, name)
		assert.Equal(t, cleanEntries, slices.DeleteFunc(entries, func(e entry) bool { return e.value == 0 }), name)
	}
}

func TestRefusesWithTheCause(t *testing.T) {
	for text, cause := range refused {
		_, _, err := read(strings.NewReader(text))
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range sameMatrix {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, entries, err := read(strings.NewReader(text))
		if err != nil {
			return
		}
		diagonal := 0
		for i, e := range entries {
			require.True(t, 0 <= min(e.row, e.column) && int(max(e.row, e.column)) < n)
			require.True(t, i == 0 || byPlace(entries[i-1], e) < 0)
			if e.row == e.column {
				diagonal++
			}
		}
		require.Equal(t, n, diagonal)
	})
}

func write(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestSolves(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, clean)
	require.NoError(t, err)
	require.NoError(t, w.Close())

	for path, unknowns := range map[string]int{"testdata/membrane.mtx": 144, write(t, "a.mtx.gz", packed.Bytes()): 3} {
		for _, ranks := range []int{1, 5} {
			var out strings.Builder
			mpitest.Run(t, ranks, func(ctx context.Context, world *mpi.Comm) error { return run(ctx, world, path, &out) })
			var (
				n, iterations  int
				residual, miss float64
			)
			_, err := fmt.Sscanf(out.String(), "%d unknowns in %d iterations: residual %g, largest error %g", &n, &iterations, &residual, &miss)
			require.NoError(t, err)
			assert.Equal(t, unknowns, n)
			assert.LessOrEqual(t, iterations, n)
			assert.Less(t, miss, 1e-8)
		}
	}
}

func TestUnsuitableMatrix(t *testing.T) {
	for entries, cause := range map[string]string{
		"1 1 1\n2 1 3\n2 2 2\n":  "not positive definite",
		"1 1 1\n2 1 -1\n2 2 1\n": "singular",
	} {
		path := write(t, "a.mtx", []byte(symmetric+"2 2 3\n"+entries))
		mpitest.Run(t, 2, func(ctx context.Context, world *mpi.Comm) error {
			assert.ErrorContains(t, run(ctx, world, path, io.Discard), cause)
			return nil
		})
	}
}
