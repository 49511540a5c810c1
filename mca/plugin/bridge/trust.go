package bridge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// trustedPath resolves the path of an executable as the kernel would. It fails
// if any user but this one and root could have changed what it leads to: through
// the file, a directory above it, or a link on the way.
func trustedPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		wd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = wd + "/" + path
	}
	// In a user namespace root's files have another number, that of /.
	root, err := os.Stat("/")
	if err != nil {
		return "", err
	}
	const maxLinks = 40
	var private []string // directories, with a final slash, that only their owner can enter
	info, here, rest, links := root, "/", strings.Split(path, "/"), 0
	for len(rest) > 0 {
		next := filepath.Join(here, rest[0])
		if info, err = os.Lstat(next); err != nil {
			return "", err
		}
		rest = rest[1:]
		if uid := owner(info); uid != 0 && uid != owner(root) && uid != os.Geteuid() {
			return "", fmt.Errorf("refused: %s belongs to user %d, who could replace the plugin", next, uid)
		}
		switch mode := info.Mode(); {
		case mode&fs.ModeSymlink != 0:
			target, err := os.Readlink(next)
			if links++; links > maxLinks {
				err = &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
			}
			if err != nil {
				return "", err
			}
			if rest, next = append(strings.Split(target, "/"), rest...), here; filepath.IsAbs(target) {
				next = "/"
			}
		case mode.IsDir() && mode&0o011 == 0:
			private = append(private, next+"/")
		case mode&0o022 == 0, mode.IsDir() && mode&fs.ModeSticky != 0, isInside(next, private):
		default:
			return "", fmt.Errorf("refused: other users can write to %s, and so replace the plugin (chmod go-w mends that)", next)
		}
		here = next
	}
	if !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return "", errors.New("not an executable file")
	}
	return here, nil
}

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

func isInside(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(path, dir) })
}
