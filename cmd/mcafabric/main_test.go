package main

import (
	"debug/elf"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/simtest"
	"github.com/gomca/gomca/internal/testenv"
)

func TestMain(m *testing.M) {
	// No parameter of the person who runs the tests may reach them.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.Contains(name, "_MCA_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("GOMCA_SYSCONFDIR", "testdata")
	os.Setenv("GOMCA_MCA_mca_base_param_files", os.DevNull)
	os.Setenv("GOMCA_MCA_mcafabric_timeout", simtest.Patience.String())
	os.Setenv("GOMCA_MCA_mcafabric_progress", "0")
	m.Run()
}

// fabric is a simulated subnet that a test runs mcafabric on.
type fabric struct {
	*simtest.Sim
	t      *testing.T
	tree   *simtest.Topology
	stopSM func()
}

// smallTree has hosts at LIDs 1-16, leaves at 17-20 and spines at 21 and 22.
func smallTree() *simtest.Topology { return simtest.FatTree(4, 2, 4) }

func start(t *testing.T, tree *simtest.Topology) *fabric {
	sim, stopSM := simtest.Start(t, tree)
	return &fabric{sim, t, tree, stopSM}
}

type result struct {
	status   status
	out, log string
}

func (f *fabric) try(args ...string) result {
	var out, log strings.Builder
	code := run(f.t.Context(), append([]string{"--ibsim", f.Socket}, args...), &out, &log)
	return result{status(code), out.String(), log.String()}
}

// must runs a command that has to succeed in silence.
func (f *fabric) must(args ...string) string {
	f.t.Helper()
	r := f.try(args...)
	require.Equal(f.t, result{out: r.out}, r)
	return r.out
}

func decode[T any](t require.TestingT, text string) (v T) {
	require.NoError(t, json.Unmarshal([]byte(text), &v), text)
	return v
}

func tempFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// content returns the lines that are not comments, sorted.
func content(text string) []string {
	return slices.DeleteFunc(slices.Sorted(strings.Lines(text)), func(line string) bool { return line[0] == '#' })
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	f := &fabric{Sim: simtest.StartUnmanaged(t, smallTree().String()), t: t}
	for args, want := range map[string]string{
		"frobnicate":                                  "unknown command",
		"discover --format xml":                       `format "xml"`,
		"discover --format dot --json":                "contradicts",
		"discover --ibsim=":                           "it is empty",
		"discover --ibsim-node nowhere":               `no node "nowhere"`,
		"discover --timeout soon":                     "mcafabric_timeout",
		"discover --mca mcafabric_window 0":           "mcafabric_window",
		"check --rate 100G":                           "mcafabric_rate",
		"check --thresholds SymbolErrors=3":           "not one of SymbolErrorCounter",
		"check --thresholds VL15Dropped":              "VL15Dropped=10",
		"check --against /nonexistent":                "no such file",
		"check --against main.go":                     "saved topology main.go: line 1",
		"counters --count 2":                          "need --watch",
		"counters 0 --prometheus " + t.TempDir():      "not a regular file",
		"counters 0 99":                               "no such port",
		"counters reset":                              "--all",
		"query frob 1":                                "unknown attribute",
		"query nodeinfo 017":                          "ambiguous",
		"query nodeinfo 0x0002c90300000011":           "no subnet manager",
		"ping --interval -1s 1":                       "negative",
		"info --all":                                  "must be the first argument",
		"counters 0 --prometheus /nonexistent/a.prom": "replace /nonexistent/a.prom: no such file",
		"ping": "either an address",
		"query nodeinfo --mca mcafabric_m_key_file main.go": "must hold only 0x",
	} {
		r := f.try(strings.Fields(args)...)
		assert.Equal(t, statusError, r.status, args)
		assert.Contains(t, r.log, want, args)
	}
	assert.Contains(t, f.try("query", "nodeinfo", "--mca", "mcafabric_windw", "8").log, "mcafabric_window")
	assert.Contains(t, f.try("query", "nodeinfo", "-C", "mlx5_0").log, "the adapter and port are not used, since mcafabric_ibsim")
}

func TestInfoListsTheParameters(t *testing.T) {
	var out strings.Builder
	assert.Zero(t, run(t.Context(), []string{"info", "--all"}, &out, &out))
	assert.Contains(t, out.String(), "mcafabric_node_window")
}

func TestBinaryIsStatic(t *testing.T) {
	file, err := elf.Open(testenv.Build(t, "cmd/mcafabric"))
	require.NoError(t, err)
	defer file.Close()
	assert.Nil(t, file.Section(".interp"))
}
