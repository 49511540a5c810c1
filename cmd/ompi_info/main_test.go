package main

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mpi"
)

// asCommand makes the test binary run as ompi_info, or, with the argument
// "rank" or "yields", as a rank of a job.
const asCommand = "GOMCA_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		if slices.Equal(os.Args[1:], []string{"rank"}) {
			mpi.Main(mpi.Barrier)
			return
		}
		if slices.Equal(os.Args[1:], []string{"yields"}) {
			if err := printWhetherRankYields(context.Background()); err != nil {
				log.Fatal(err)
			}
			return
		}
		main()
	}
	os.Exit(m.Run())
}

// run runs the command in this process.
func run(t *testing.T, opts []mca.Option, args ...string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	p := program
	p.Options = opts
	status = p.Run(t.Context(), args, &out, &errs)
	return out.String(), errs.String(), status
}

// spawn runs a command line that must succeed.
func spawn(t *testing.T, home string, environ []string, words ...string) (stdout, stderr string) {
	stdout, stderr, err := try(t, home, environ, words...)
	require.NoError(t, err, "%s%s", stdout, stderr)
	return stdout, stderr
}

// try runs a command line, in which "ompi_info" is the test binary, with the home directory.
func try(t *testing.T, home string, environ []string, words ...string) (stdout, stderr string, err error) {
	self, err := os.Executable()
	require.NoError(t, err)
	for i, word := range words {
		if word == "ompi_info" {
			words[i] = self
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env = append([]string{
		asCommand + "=1", "PATH=" + os.Getenv("PATH"), "HOME=" + home, "GOMCA_SYSCONFDIR=" + home, "GORACE=atexit_sleep_ms=0",
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
	}, environ...)
	var errs strings.Builder
	cmd.Stderr = &errs
	out, err := cmd.Output()
	return string(out), errs.String(), err
}

func writeFile(t *testing.T, path, text string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func TestNobodyTakesUsForOpenMPI(t *testing.T) {
	for _, option := range []string{"--pretty-print", "--all", "--version", "--config"} {
		stdout, stderr, status := run(t, []mca.Option{mca.Isolated()}, option)
		require.Zero(t, status, stderr)
		assert.NotRegexp(t, `Open MPI(:| v\d)`, stdout)
	}
}

func TestDebianFileLoadsWithoutAWord(t *testing.T) {
	const path = "/etc/openmpi/openmpi-mca-params.conf"
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(t, "Debian's %s", path)
	}
	stdout, stderr, status := run(t, []mca.Option{mca.Isolated(), mca.WithFiles(path)}, "--all", "--parsable")
	assert.Zero(t, status)
	assert.Empty(t, stderr)
	assert.Contains(t, stdout, "mca:btl:base:param:btl:source:file ("+path)
}

// A site that shares its settings between Open MPI and gomca may use any of Open
// MPI's names, and set it to Open MPI's default.
func TestOpenMPIDefaultsAreAcceptedQuietly(t *testing.T) {
	value := regexp.MustCompile(`(?m)^mca:[^:]*:[^:]*:param:([^:]*):value:"?(.*?)"?$`)
	for _, theirs := range []string{testenv.Program(t, "ompi_info"), testenv.Conda(t, "openmpi", "bin/ompi_info")} {
		home := t.TempDir()
		listing, _ := spawn(t, home, nil, theirs, "--all", "--parsable")
		settings := value.FindAllStringSubmatch(listing, -1)
		require.Greater(t, len(settings), 500)
		var environ []string
		for _, s := range settings {
			if !strings.HasSuffix(s[1], "param_files") {
				environ = append(environ, "OMPI_MCA_"+s[1]+"="+s[2])
			}
		}
		_, stderr, status := run(t, []mca.Option{mca.Isolated(), mca.WithEnviron(environ)}, "--all")
		assert.Zero(t, status)
		for line := range strings.Lines(stderr) {
			assert.Regexp(t, "deprecated|is a constant", line)
		}
	}
}

func TestUnderMpirun(t *testing.T) {
	for name, mpirun := range map[string]func(*testing.T) string{
		"4": func(t *testing.T) string { return testenv.Program(t, "mpirun.openmpi") },
		"5": func(t *testing.T) string { return testenv.Conda(t, "openmpi", "bin/mpirun") },
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			theirs := writeFile(t, home+"/.openmpi/mca-params.conf", "shmem_posix_priority = \"11\" # why\nshmem_sysv_priority = 12\n")
			ours := writeFile(t, home+"/.gomca/mca-params.conf", "shmem_sysv_priority = 13\n")
			stdout, stderr := spawn(t, home, nil, mpirun(t), "-n", "1", "--mca", "shmem_mmap_priority", "14", "ompi_info", "--changed")
			assert.Contains(t, stdout, `shmem_posix_priority = "11" from file (`+theirs)
			assert.Contains(t, stdout, `shmem_sysv_priority = "13" from file (`+ours)
			assert.Contains(t, stdout, `shmem_mmap_priority = "14" from environment`)
			assert.NotContains(t, stderr, "is ignored", "the launcher's own variables draw no warning")
		})
	}
}
