package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// workshop installs the peers and builds the programs, under bench/build.
type workshop struct {
	root      string // of the repository
	libraries map[string]library
}

// library is an installed MPI.
type library struct{ compiler, launcher string }

// programs exist in Go, in these directories, and in C, in bench/twin.
var programs = map[string]string{
	"mcabench": "cmd/mcabench",
	"idle":     "internal/trial/idle",
	"heat":     "examples/heat",
	"sort":     "examples/sort",
}

func newWorkshop(ctx context.Context) (*workshop, error) {
	root, err := output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/gomca/gomca"))
	if err != nil {
		return nil, fmt.Errorf("run this inside gomca's source tree: %w", err)
	}
	w := &workshop{root: root, libraries: make(map[string]library)}
	for _, name := range []string{openMPI, mpich} {
		if w.libraries[name], err = install(ctx, name); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// install returns conda-forge's build of a library, from the place where
// .ci/install puts it too, or else Debian's.
func install(ctx context.Context, name string) (library, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return library{}, err
	}
	dir := filepath.Join(cache, "gomca", name)
	conda := library{filepath.Join(dir, "bin", "mpicc"), filepath.Join(dir, "bin", "mpiexec")}
	if _, err := os.Stat(conda.launcher); err == nil {
		return conda, nil
	}
	log.Printf("installing %s from conda-forge in %s", name, dir)
	_, err = output(exec.CommandContext(ctx, "micromamba", "create", "-y", "-q", "-p", dir, "-c", "conda-forge", name+">=5"))
	if err == nil {
		return conda, nil
	}
	debian := library{"mpicc." + name, "mpiexec." + name}
	if _, missing := exec.LookPath(debian.compiler); missing != nil {
		return debian, fmt.Errorf("install micromamba, or Debian's lib%s-dev: %w", name, err)
	}
	log.Printf("using Debian's %s: %v", name, err)
	return debian, nil
}

func (w *workshop) program(library, name string) string {
	return filepath.Join(w.root, "bench", "build", library, name)
}

// build brings every program up to date.
func (w *workshop) build(ctx context.Context) error {
	args := []string{"build", "-buildvcs=false", "-o", w.program(gomca, "") + "/", "./cmd/mcarun"}
	for _, dir := range programs {
		args = append(args, "./"+dir)
	}
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env = w.root, append(os.Environ(), "CGO_ENABLED=0")
	if _, err := output(cmd); err != nil {
		return err
	}
	twins := filepath.Join(w.root, "bench", "twin")
	for name, lib := range w.libraries {
		if err := os.MkdirAll(w.program(name, ""), 0o777); err != nil {
			return err
		}
		for program := range programs {
			exe := w.program(name, program)
			if newerThanAll(exe, twins) {
				continue
			}
			cmd := exec.CommandContext(ctx, lib.compiler, "-O2", "-Wall", "-pthread", "-o", exe,
				filepath.Join(twins, program+".c"), "-lm", "-Wl,-rpath,"+filepath.Join(filepath.Dir(lib.compiler), "..", "lib"))
			cmd.Env = append(os.Environ(), "OMPI_CC=cc", "MPICH_CC=cc") // in place of conda's own compiler
			if _, err := output(cmd); err != nil {
				return err
			}
		}
	}
	return nil
}

func newerThanAll(file, dir string) bool {
	built, err := os.Stat(file)
	if err != nil {
		return false
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if source, err := entry.Info(); err != nil || source.ModTime().After(built.ModTime()) {
			return false
		}
	}
	return err == nil
}

// output runs a command, and returns what it printed.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
