package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

func TestJobsSeeWhatOmpiInfoShows(t *testing.T) {
	mcarun := testenv.Build(t, "cmd/mcarun")
	job := func(t *testing.T, environ []string, options string) (string, error) {
		words := append(append([]string{mcarun, "-n", "3"}, strings.Fields(options)...), "ompi_info", "rank")
		_, stderr, err := try(t, t.TempDir(), environ, words...)
		return stderr, err
	}

	t.Run("a misspelt name warns once", func(t *testing.T) {
		stderr, err := job(t, []string{"OMPI_MCA_btl_sm_eagr_limit=1k", "OMPI_MCA_pml=ob1"}, "--mca shmem_mmap_priorty 1")
		require.NoError(t, err, stderr)
		assert.Equal(t, 2, strings.Count(stderr, "\n"), stderr)
		assert.Contains(t, stderr, "(OMPI_MCA_btl_sm_eagr_limit) is ignored: did you mean btl_sm_eager_limit?")
		assert.Contains(t, stderr, "from command line is ignored: did you mean shmem_mmap_priority?")
	})

	t.Run("ranks keep the order of the sources", func(t *testing.T) {
		home := t.TempDir()
		tune := writeFile(t, home+"/site.tune", "--mca shmem sysv")
		environ := []string{"GOMCA_MCA_shmem=posix", "OMPI_MCA_shmem=memfd"}
		here, _ := spawn(t, home, environ, "ompi_info", "--changed", "--mca", "shmem", "mmap", "--tune", tune)
		there, _ := spawn(t, home, environ, mcarun, "-n", "1", "--mca", "shmem", "mmap", "--tune", tune, "ompi_info", "--changed")
		assert.Equal(t, 4, strings.Count(here, "hides"))
		assert.Equal(t, here, there)
	})

	t.Run("a failed selection gives the lines of --why", func(t *testing.T) {
		const options = "--mca btl ^sm,tcp,ofi"
		stderr, err := job(t, nil, options)
		require.Error(t, err)
		why, _ := spawn(t, t.TempDir(), nil, append([]string{"ompi_info", "--why", "btl"}, strings.Fields(options)...)...)
		require.Contains(t, why, "sm: excluded")
		for line := range strings.Lines(why) {
			assert.Contains(t, stderr, strings.TrimPrefix(strings.TrimSpace(line), "MCA btl: "))
		}
	})
}
