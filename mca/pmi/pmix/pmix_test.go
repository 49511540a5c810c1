//go:build !mcalite

package pmix

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/pmi"
	_ "github.com/gomca/gomca/mca/pmi/singleton"
)

// The conformance suite runs under mpirun and Slurm in test/launchers.

func TestABI(t *testing.T) {
	source := "#include <pmix.h>\n#include <stddef.h>\n"
	for expression, want := range map[string]int64{
		"PMIX_BOOL":                            typeBool,
		"PMIX_UINT32":                          typeUint32,
		"PMIX_BYTE_OBJECT":                     typeByteObject,
		"PMIX_ERR_LOST_CONNECTION":             errLostConnection,
		"PMIX_GLOBAL":                          scopeGlobal,
		"PMIX_RANK_WILDCARD":                   rankWildcard,
		"sizeof(pmix_proc_t)":                  int64(unsafe.Sizeof(proc{})),
		"offsetof(pmix_proc_t, rank)":          int64(unsafe.Offsetof(proc{}.rank)),
		"sizeof(pmix_value_t)":                 int64(unsafe.Sizeof(value{})),
		"offsetof(pmix_value_t, data)":         int64(unsafe.Offsetof(value{}.data)),
		"offsetof(pmix_value_t, data.bo.size)": int64(unsafe.Offsetof(value{}.size)),
		"sizeof(pmix_info_t)":                  int64(unsafe.Sizeof(info{})),
		"offsetof(pmix_info_t, flags)":         int64(unsafe.Offsetof(info{}.flags)),
		"offsetof(pmix_info_t, value)":         int64(unsafe.Offsetof(info{}.value)),

		fmt.Sprintf("__builtin_strcmp(PMIX_JOB_SIZE, %q)", keyJobSize):         0,
		fmt.Sprintf("__builtin_strcmp(PMIX_COLLECT_DATA, %q)", keyCollectData): 0,
	} {
		source += fmt.Sprintf("_Static_assert((%s) == %d, %[1]q);\n", expression, want)
	}
	headers, _ := filepath.Glob("/usr/lib/*/pmix2/include/pmix.h") // The pattern is valid.
	if len(headers) == 0 {
		testenv.Missing(t, "pmix.h, from Debian's libpmix-dev")
	}
	cc := exec.CommandContext(t.Context(), testenv.Program(t, "gcc"), "-fsyntax-only", "-I", filepath.Dir(headers[0]), "-x", "c", "-")
	cc.Stdin = strings.NewReader(source)
	out, err := cc.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestAMissingLibraryIsAnErrorAndNotAJobOfOne(t *testing.T) {
	t.Setenv("PMIX_NAMESPACE", "job")
	for library, want := range map[string]string{"/nonexistent/libpmix.so": "/nonexistent/libpmix.so", "libc.so.6": "PMIx_Init"} {
		r, err := mca.New(mca.Isolated(), mca.Set("pmi_pmix_library", library))
		require.NoError(t, err)
		_, err = pmi.Open(t.Context(), r)
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "pmi_pmix_library")
	}
}
