package bridge

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A plugin's socket lies in a private directory, which exists only until the
// host has connected. The host holds a lock on it meanwhile, so that one left by
// a killed host can be told. Both processes reach it through /proc/self/fd,
// since the path of a socket is limited to 107 bytes and TMPDIR is not.
type socketDir struct{ *os.File }

const socketDirPrefix = "gomca-plugin."

// socketDirFD is the plugin's descriptor for the directory.
const socketDirFD = 3

func fdPath(fd uintptr) string { return fmt.Sprintf("/proc/self/fd/%d", fd) }

var sweepOnce sync.Once

func newSocketDir() (socketDir, error) {
	sweepOnce.Do(sweepSocketDirs)
	path, err := os.MkdirTemp("", socketDirPrefix)
	if err != nil {
		return socketDir{}, fmt.Errorf("no place for its socket (set TMPDIR): %w", err)
	}
	dir, err := os.Open(path)
	if err != nil {
		_ = os.Remove(path)
		return socketDir{}, err
	}
	_ = unix.Flock(int(dir.Fd()), unix.LOCK_EX) // where this fails, it does for a sweep too
	return socketDir{dir}, nil
}

func (d socketDir) remove() {
	_ = os.RemoveAll(d.Name()) // else the next sweep will
	d.Close()
}

// sweepSocketDirs removes the directories of hosts that were killed while they
// started a plugin.
func sweepSocketDirs() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), socketDirPrefix) {
			if dir, err := os.OpenFile(filepath.Join(os.TempDir(), entry.Name()), unix.O_DIRECTORY|unix.O_NOFOLLOW, 0); err == nil {
				if isAbandoned(dir) {
					_ = os.RemoveAll(dir.Name())
				}
				dir.Close()
			}
		}
	}
}

func isAbandoned(dir *os.File) bool {
	info, err := dir.Stat()
	if err != nil || owner(info) != os.Geteuid() {
		return false
	}
	// A directory that is empty and new may be about to be locked.
	names, _ := dir.Readdirnames(1)
	return (len(names) > 0 || time.Since(info.ModTime()) > time.Minute) && unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
}
