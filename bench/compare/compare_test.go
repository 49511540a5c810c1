package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/trial"
)

var (
	small = trial.Case{Op: "pingpong", Size: 8}
	large = trial.Case{Op: "pingpong", Size: 4096}
)

func fixture() *results {
	rs := newResults()
	for _, r := range []record{
		{small, gomca, ours, 100, 90, 110},
		{small, gomca, ours, 1, 90, 500},    // The cores moved.
		{small, gomca, ours, 1, 9000, 9000}, // They were one core.
		{small, gomca, ours, 400, 500, 500}, // Not every peer has a far sample.
		{small, "a", peer, 800, 500, 500},
		{small, "a", peer, 10, 100, 100},
		{small, "a", peer, 900, 100, 100},
		{small, "a", peer, 950, 100, 100},
		{small, "b", multiple, 800, 100, 100},
		{large, gomca, ours, 50, 100, 100},
		{large, "a", peer, 25, 100, 100},
		{large, "b", multiple, 100, 100, 100},
	} {
		rs.add(r)
	}
	return rs
}

func TestOnlyLikeIsComparedWithLike(t *testing.T) {
	rows := fixture().rows()
	require.Equal(t, []row{
		{cell{small, near}, entry{gomca, 100}, entry{"b", 800}, entry{"b", 800}},
		{cell{large, near}, entry{gomca, 50}, entry{"a", 25}, entry{"b", 100}},
	}, rows)
	s := summarize(rows, at(near))
	assert.InDelta(t, 2, s.mean, 1e-9)
	assert.InDelta(t, 4, s.meanMultiple, 1e-9)
	assert.Equal(t, large, s.worst.Case)
	assert.Equal(t, [][2]row{{rows[0], rows[1]}}, cliffs(rows))
}

func TestManualIsWrittenFromSavedSamples(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, fixture().save(samplesFile(root, sections()[0])))
	require.NoError(t, os.CopyFS(filepath.Join(root, "docs"), os.DirFS("../../docs")))
	plot := filepath.Join(root, "docs", "performance", "sm.png")
	require.NoError(t, os.RemoveAll(plot))

	require.NoError(t, writeManual(root, map[string]string{"host": "An abacus."}))
	page, err := os.ReadFile(filepath.Join(root, "docs", "performance.md"))
	require.NoError(t, err)
	for _, want := range []string{"An abacus.", "| **2.00x** | 4.00x | 0.50x, pingpong 4 KiB |", "not measured", "## Method"} {
		assert.Contains(t, string(page), want)
	}
	assert.FileExists(t, plot)

	_, err = splice("no markers", "host", "")
	assert.Error(t, err)
}

// The twins check the payloads themselves, and fail on an operation that they lack.
func TestTwinsRunEveryOperation(t *testing.T) {
	testenv.Conda(t, openMPI, "bin/mpiexec")
	testenv.Conda(t, mpich, "bin/mpiexec")
	testenv.Program(t, "cc")
	w, err := newWorkshop(t.Context())
	require.NoError(t, err)
	require.NoError(t, w.build(t.Context()))

	var ops []string
	for _, s := range sections() {
		if s.runs == 0 {
			ops = append(ops, s.ops...)
		}
	}
	cases := trial.Cases(ops, []trial.Size{1001}, []trial.Buffers{0, trial.Unaligned | trial.Rewrite | trial.Cold | trial.Alloc})
	for _, c := range slices.Concat(threaded(ompiYield), []contender{gomcaDefault}) {
		j, err := startJob(t.Context(), w, c, 2, "none", time.Microsecond)
		require.NoError(t, err)
		for _, one := range cases {
			s, err := j.take(t.Context(), one)
			require.NoError(t, err, "%s: %s", c.name, label(one))
			assert.Positive(t, min(s.Each, s.Before, s.After))
		}
		require.NoError(t, j.close())
	}
}
