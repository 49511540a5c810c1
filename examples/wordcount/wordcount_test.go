package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/mcarun"
)

// pipeline is the one in the package comment, with awk for the slow sort and uniq.
const pipeline = `export LC_ALL=C
find "$1/" -type f -exec grep -ah '' {} + | tr -cs 'A-Za-z0-9\200-\377' '\n' |
	awk 'NF { n[$0]++ } END { for (word in n) printf "%7d %s\n", n[word], word }' | sort -b -k1,1nr -k2`

func TestJob(t *testing.T) {
	wordcount := mcarun.Build(t, "examples/wordcount")

	t.Run("Go's source", func(t *testing.T) {
		root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
		require.NoError(t, err)
		dir := filepath.Join(strings.TrimSpace(string(root)), "src")
		testenv.Program(t, "awk")
		serial, err := exec.CommandContext(t.Context(), "sh", "-c", pipeline, "sh", dir).Output()
		require.NoError(t, err)
		want := strings.Split(string(serial), "\n")
		got := strings.Split(wordcount.Run(t, 3, "-top", "0", dir), "\n")
		require.Greater(t, len(want), 10000)
		for i := range min(len(want), len(got)) {
			require.Equal(t, want[i], got[i], "line %d", i+1)
		}
		assert.Len(t, got, len(want))
	})

	dir := t.TempDir()
	t.Run("no files", func(t *testing.T) { assert.Empty(t, wordcount.Run(t, 2, dir)) })
	t.Run("fewer files than ranks", func(t *testing.T) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "a b"), []byte("tea, café;\r\ntea"), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "\xff"), []byte("pot café tea"), 0o600))
		link := filepath.Join(t.TempDir(), "link")
		require.NoError(t, os.Symlink(dir, link))
		assert.Equal(t, "      3 tea\n      2 café\n", wordcount.Run(t, 4, "-top", "2", link))
	})
	t.Run("no directory", func(t *testing.T) {
		assert.Contains(t, wordcount.Fail(t, 2, filepath.Join(dir, "absent")), "absent: no such file")
		assert.Contains(t, wordcount.Fail(t, 2, ""), "no such file")
	})
}
