package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mca"
)

// blocks returns the fenced blocks of a language in the pages on parameters.
func blocks(t *testing.T, language string) []string {
	return testenv.Blocks(t, language, "../../docs/parameters.md", "../../docs/ompi_info.md", "../../docs/components.md")
}

func TestDocumentedCodeCompiles(t *testing.T) {
	// An overlay makes each block a package of this module without writing to it.
	dir, files, packages := t.TempDir(), map[string]string{}, []string{}
	for i, code := range blocks(t, "go") {
		pkg, err := filepath.Abs(fmt.Sprint("block", i))
		require.NoError(t, err)
		files[pkg+"/block.go"] = writeFile(t, fmt.Sprint(dir, "/", i, ".go"), code)
		packages = append(packages, pkg)
	}
	overlay, err := json.Marshal(map[string]any{"Replace": files})
	require.NoError(t, err)
	// With -export, list compiles each package and links none.
	args := append([]string{"list", "-export", "-overlay", writeFile(t, dir+"/overlay.json", string(overlay))}, packages...)
	out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestDocumentedFilesAgree(t *testing.T) {
	for _, format := range []string{"conf", "yaml", "toml", "json"} {
		path := writeFile(t, t.TempDir()+"/p."+format, blocks(t, format)[0])
		stdout, stderr, _ := run(t, []mca.Option{mca.Isolated(), mca.WithFiles(path)}, "--changed", "--parsable")
		assert.Empty(t, stderr)
		assert.Equal(t, []string{
			"btl:value:^ofi", "btl_sm_eager_limit:value:65536", "btl_tcp_if_include:value:eth0,eth1", "shmem_mmap_priority:value:60",
		}, regexp.MustCompile(`\w+:value:.*`).FindAllString(stdout, -1), format)
	}
}

func TestDocumentedOutput(t *testing.T) {
	for _, block := range blocks(t, "console") {
		line, want, _ := strings.Cut(strings.TrimPrefix(block, "$ "), "\n")
		environ, args, _ := strings.Cut(line, "ompi_info")
		stdout, stderr, _ := run(t, []mca.Option{mca.Isolated(), mca.WithEnviron(strings.Fields(environ))}, strings.Fields(args)...)
		assert.Equal(t, want, stdout+stderr)
	}
}

func TestDocumentedCommandsWork(t *testing.T) {
	for _, args := range testenv.Commands(t, "ompi_info") {
		_, stderr, status := run(t, []mca.Option{mca.Isolated()}, args...)
		assert.Zero(t, status, "%v: %s", args, stderr)
	}
}

func TestDocumentedParametersExist(t *testing.T) {
	word := regexp.MustCompile(`\b(?:\w+_MCA_)?((?:btl|coll|shmem|pmi|mpi|mca_base)_[a-z0-9_]+)`)
	// Mistakes, Open MPI's own, and those of the examples.
	foreign := regexp.MustCompile(`inclde|vader|hcoll|shareddir|rundir|scratch`)
	known := testenv.Read(t, "../../docs/parameter-reference.md")
	for _, page := range testenv.Pages(t) {
		for _, match := range word.FindAllStringSubmatch(testenv.Read(t, page), -1) {
			if name := match[1]; !foreign.MatchString(name) && !strings.Contains(known, name) {
				t.Errorf("%s names %s, which is no parameter", page, name)
			}
		}
	}
}
