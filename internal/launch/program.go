package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const buildPrefix = "mcarun-build-"

// Program is an executable to run as ranks.
type Program struct {
	Path string
	dir  *os.File // the locked directory that holds it, if we built it
}

// Find returns the program that a user named: an executable, on PATH if the name
// has no slash, or else a Go package directory or source file, which it builds.
// The compiler's messages go to stderr. Errors are of type *Failure.
func Find(ctx context.Context, name string, stderr io.Writer) (*Program, error) {
	path, err := exec.LookPath(name)
	if err == nil && !strings.HasSuffix(name, ".go") {
		return &Program{Path: path}, nil
	}
	info, statErr := os.Stat(name)
	switch {
	case statErr != nil && (errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)):
		return nil, failf(statusNotFound, "%s: no such program or Go package directory", name)
	case statErr != nil:
		return nil, failf(statusCannotRun, "%v", statErr)
	case info.IsDir():
		return build(ctx, name, name, ".", stderr)
	case strings.HasSuffix(name, ".go"):
		return build(ctx, name, filepath.Dir(name), "./"+filepath.Base(name), stderr)
	case !strings.Contains(name, "/"):
		return nil, failf(statusNotFound, "%s is not on PATH; for the file in this directory write ./%[1]s", name)
	}
	return nil, failf(statusCannotRun, "%s is not executable", name)
}

// build has "go run" build a package and copy it out in place of running it.
// Unlike "go build", that keeps the executable in the build cache, so only the
// first run pays for linking.
func build(ctx context.Context, name, dir, target string, stderr io.Writer) (*Program, error) {
	ctx, stop := signal.NotifyContext(ctx, unix.SIGINT, unix.SIGTERM)
	defer stop()
	p, err := newBuildDir()
	if err != nil {
		return nil, failf(statusCannotRun, "build %s: %v", name, err)
	}
	abs, _ := filepath.Abs(name) // Find has seen that it exists
	p.Path = filepath.Join(p.dir.Name(), strings.TrimSuffix(filepath.Base(abs), ".go"))
	cmd := exec.CommandContext(ctx, "go", "run", "-exec", `sh -c 'cp "$0" "$MCARUN_OUTPUT"'`, target)
	cmd.Dir, cmd.Stderr = dir, stderr
	cmd.Env = append(cmd.Environ(), "MCARUN_OUTPUT="+p.Path, "GOTMPDIR="+p.dir.Name())
	cmd.SysProcAttr = &unix.SysProcAttr{Pdeathsig: unix.SIGKILL}
	if err := cmd.Run(); err != nil {
		p.Close()
		return nil, failf(statusCannotRun, "build %s: %v", name, err)
	}
	return p, nil
}

// newBuildDir makes a directory that stays locked while we live, and removes
// those whose lock is free, which a killed mcarun left.
func newBuildDir() (*Program, error) {
	tmp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	removeStaleBuilds(tmp)
	name, err := os.MkdirTemp(tmp, buildPrefix)
	if err != nil {
		return nil, err
	}
	dir, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	// Where the file system has no locks, nobody else can take this one either.
	_ = unix.Flock(int(dir.Fd()), unix.LOCK_EX)
	return &Program{dir: dir}, nil
}

func removeStaleBuilds(tmp string) {
	entries, _ := os.ReadDir(tmp) // MkdirTemp reports a bad directory
	for _, entry := range entries {
		var serial uint32
		if _, err := fmt.Sscanf(entry.Name()+"\n", buildPrefix+"%d\n", &serial); err != nil || !entry.IsDir() {
			continue
		}
		dir, err := os.Open(filepath.Join(tmp, entry.Name()))
		if err != nil {
			continue
		}
		// An empty directory may be so new that it is not locked yet.
		if names, _ := dir.Readdirnames(1); len(names) > 0 && ownedByUser(dir) &&
			unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			os.RemoveAll(dir.Name())
		}
		dir.Close()
	}
}

func ownedByUser(f *os.File) bool {
	var st unix.Stat_t
	return unix.Fstat(int(f.Fd()), &st) == nil && int(st.Uid) == os.Geteuid()
}

// Close removes the executable if Find built it.
func (p *Program) Close() {
	if p.dir != nil {
		os.RemoveAll(p.dir.Name())
		p.dir.Close()
	}
}
