package main

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

func TestChildSumsTheSegmentOverBothTransports(t *testing.T) {
	testenv.Program(t, "fi_info") // It comes with libfabric.
	exe := testenv.Build(t, "examples/embed")
	data := make([]byte, 1<<20)
	copy(data, "shared with a child")
	for _, c := range []struct {
		env        []string
		shmem, sum string
		notice     string
	}{
		{[]string{"GOMCA_MCA_shmem=posix", "OMPI_MCA_shmem=posix"}, "mmap", fmt.Sprintf("crc32 %08x", crc32.ChecksumIEEE(data)), ""},
		{
			[]string{"ACME_MCA_shmem=sysv", "ACME_MCA_digest=sha256", "ACME_MCA_digets=x"}, "sysv", fmt.Sprintf("sha256 %x", sha256.Sum256(data)),
			`digets = "x" from environment (ACME_MCA_digets) is ignored: did you mean digest?` + "\n",
		},
	} {
		cmd := exec.CommandContext(t.Context(), exe)
		cmd.Env = append(os.Environ(), c.env...)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Equal(t, c.notice+fmt.Sprintf("shared 1048576 bytes by %s\nover sm: %s\nover ofi: %[2]s\n", c.shmem, c.sum), string(out))
	}
}

func TestTheManualQuotesTheProgram(t *testing.T) {
	testenv.Quotes(t, "../../docs/embedding.md", "main.go")
}
