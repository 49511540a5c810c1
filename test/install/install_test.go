// Package install_test does what a stranger does with the repository.
package install_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/sandbox"
)

const (
	tag = "v0.99.7"
	pi  = "3.1415926536\n"
	// home is always the same, so that Go's build cache serves the next run.
	home = "/mnt/home"
)

var commands = []string{"mcarun", "ompi_info", "mcabench", "mcafabric"}

// shell runs a script in the current directory, and returns its standard output.
func shell(t *testing.T, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-euxo", "pipefail", "-c", script)
	var trace strings.Builder
	cmd.Stderr = &trace
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", out, &trace)
	return string(out)
}

// becomeStranger gives the process a new home, a tagged repository of the working
// tree, and no C compiler. The module cache stands in for the proxy. What is then
// written to it, to /etc or to /opt goes when the sandbox does.
func becomeStranger(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	caches := strings.Split(shell(t, "go env GOCACHE GOMODCACHE"), "\n")
	require.NoError(t, unix.Mount("tmpfs", filepath.Dir(home), "tmpfs", 0, ""))
	for _, dir := range []string{caches[1], "/etc", "/opt"} {
		layer := filepath.Join(filepath.Dir(home), "layers", dir)
		require.NoError(t, os.MkdirAll(layer+"/upper", 0o755))
		require.NoError(t, os.MkdirAll(layer+"/work", 0o755))
		require.NoError(t, unix.Mount("overlay", dir, "overlay", 0, "lowerdir="+dir+",upperdir="+layer+"/upper,workdir="+layer+"/work"))
	}
	for name, value := range map[string]string{
		"HOME": home, "XDG_CONFIG_HOME": "", "CHECKOUT": checkout, "GOMCA_URL": "file://" + home + "/origin", "GIT_ALLOW_PROTOCOL": "file",
		"GOCACHE": caches[0], "GOMODCACHE": caches[1], "GOPROXY": "file://" + caches[1] + "/cache/download", "GOSUMDB": "off",
		"GOFLAGS": "-buildvcs=auto", "GOTOOLCHAIN": "local", "CC": "", "CGO_ENABLED": "",
		"GODEBUG": "goindex=0", // Go's index of a module assumes that its tag never moves.
	} {
		t.Setenv(name, value)
	}
	require.NoError(t, os.MkdirAll(home+"/origin", 0o755))
	t.Chdir(home)
	shell(t, `cd origin
		git init -q
		git --work-tree="$CHECKOUT" add -A
		git -c user.name=test -c user.email=test@localhost commit -qm Release
		git tag `+tag)
	shell(t, `mkdir programs
		ln -s /usr/bin/* programs
		ln -sf "$(go env GOROOT)/bin/go" programs
		rm -f programs/{cc,gcc,clang}`)
	t.Setenv("PATH", home+"/programs")
	require.Equal(t, "0\n", shell(t, "go env CGO_ENABLED"), "Go still finds a C compiler")
}

// manual returns the commands of the page as one script, for this architecture. The
// README's job follows, in the clone that they make.
func manual(t *testing.T) string {
	job, _, _ := strings.Cut(testenv.Blocks(t, "sh", "../../README.md")[0], "\n")
	script := strings.Join(testenv.Blocks(t, "sh", "../../docs/install.md"), "") + "(cd gomca\n" + job + "\n)\n"
	// Trimming paths would compile the standard library and every dependency anew.
	return strings.NewReplacer("scripts/release", "scripts/release -trimpath=false", "linux-amd64", "linux-"+runtime.GOARCH).Replace(script)
}

func TestTheManualsStepsWork(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds everything several times")
	}
	if sandbox.Role() == "" {
		shell(t, "go mod download") // The sandbox has no network.
	}
	sandbox.Run(t, "", func() {
		testenv.Program(t, "git")
		script := manual(t)
		becomeStranger(t)
		theirs := testenv.Program(t, "ompi_info")
		output := shell(t, script+"type -p ompi_info")
		assert.Equal(t, 3, strings.Count(output, pi), output)
		assert.Contains(t, output, "mcarun version "+tag+" ")
		assert.Contains(t, output, "pingpong")
		assert.Contains(t, output, "4 ranks over sm")
		assert.FileExists(t, "gomca/heat.png")
		assert.True(t, strings.HasSuffix(output, "\n"+theirs+"\n"), "Open MPI's ompi_info is hidden:\n%s", output)
		assert.Contains(t, shell(t, "cat hello/go.mod"), "github.com/gomca/gomca "+tag)

		for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
			checkArchive(t, "gomca-"+tag+"-linux-"+arch, machine)
		}
		for _, name := range commands {
			want := name + " version " + tag + " (gomca, " + runtime.Version() + ", linux/" + runtime.GOARCH + ")\n"
			assert.Equal(t, want, shell(t, "/opt/gomca/bin/"+name+" --version"))
			assert.Contains(t, shell(t, "/opt/gomca/bin/"+name+" __complete --vers"), "--version")
		}
		assert.Regexp(t, `ok +/etc/gomca/mca-params.conf`, shell(t, "/opt/gomca/bin/ompi_info --check"))

		user := &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		assert.Equal(t, pi, runAs(t, user, "/opt/gomca/bin/mcarun", "-n", "4", home+"/hello/hello"))

		shell(t, "mkdir empty; cp hello/hello-static /opt/gomca/bin/mcarun empty")
		user.Chroot = home + "/empty"
		assert.Equal(t, pi, runAs(t, user, "/hello-static"))
		assert.Equal(t, pi, runAs(t, user, "/mcarun", "-n", "4", "/hello-static"))
	})
}

func checkArchive(t *testing.T, name string, machine elf.Machine) {
	shell(t, "tar -xf gomca/dist/"+name+".tar.gz")
	files := []string{"LICENSE", "README.md", "docs/install.md", "etc/mca-params.conf", "etc/mca-params-override.conf"}
	for _, command := range commands {
		exe, err := elf.Open(filepath.Join(name, "bin", command))
		require.NoError(t, err)
		assert.Equal(t, machine, exe.Machine)
		require.NoError(t, exe.Close())
		files = append(files, "share/bash-completion/completions/"+command, "share/zsh/site-functions/_"+command,
			"share/fish/vendor_completions.d/"+command+".fish")
	}
	for _, file := range files {
		assert.NotEmpty(t, testenv.Read(t, filepath.Join(name, file)), file)
	}
}

// runAs returns all that a program prints, given no environment.
func runAs(t *testing.T, who *syscall.SysProcAttr, program string, args ...string) string {
	t.Helper()
	cmd := &exec.Cmd{Path: program, Args: append([]string{program}, args...), Dir: "/", Env: []string{}, SysProcAttr: who}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}
