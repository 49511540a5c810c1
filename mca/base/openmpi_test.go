package base

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite openmpi-names.txt from the installed releases of Open MPI")

func TestOpenMPINamesAreCurrent(t *testing.T) {
	// What a release lists depends on the host, so only its core is compared.
	core := regexp.MustCompile(`^(btl_(self|tcp|sm|vader)|coll_tuned|shmem)_`)
	listed := regexp.MustCompile(`(?m)^mca:[^:]*:[^:]*:param:((?:btl|coll|mca|mpi|osc|pml|shmem)(?:_[^:]*)?):value:`)
	var names []string
	for _, info := range []string{testenv.Program(t, "ompi_info"), testenv.Conda(t, "openmpi", "bin/ompi_info")} {
		out, err := exec.CommandContext(t.Context(), info, "--all", "--internal", "--parsable").Output()
		require.NoError(t, err)
		if !strings.Contains(string(out), "ompi:version:full:") {
			testenv.Missing(t, "Open MPI's ompi_info, as %s is another program", info)
		}
		for _, match := range listed.FindAllStringSubmatch(string(out), -1) {
			names = append(names, match[1])
		}
	}
	require.Contains(t, names, "btl_tcp_if_include")
	slices.Sort(names)
	if *update {
		header, _, _ := strings.Cut(openMPINames, "\n")
		require.NoError(t, os.WriteFile("openmpi-names.txt", []byte(header+"\n"+strings.Join(slices.Compact(names), "\n")+"\n"), 0o644))
		return
	}
	for _, name := range names {
		if core.MatchString(name) {
			assert.True(t, isOpenMPIName(name, func(string) bool { return true }), name)
		}
	}
}
