package sysv

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/shmem/internal/host"
)

// A creator that is killed between making a segment and marking it for removal
// leaves it behind. Such a segment is known by the top half of its key together
// with the low 12 bits of its size. Marking clears the key.
const (
	keySignature  = 0x676d // "gm"
	sizeSignature = 0xfe8
	sizeUnit      = 1 << 12
)

func signedKey() int { return keySignature<<16 | rand.IntN(1<<16) }

// signedSize returns the least size from n up that has the signature.
func signedSize(n int) int { return n + (sizeSignature-n)&(sizeUnit-1) }

// Sweep removes the unmarked segments that nobody has attached. It need not ask
// whether their creators live: one that does finds its empty segment gone, and
// makes another before anyone has heard of the first.
func (component) Sweep(context.Context) (removed int, err error) {
	table, err := os.ReadFile("/proc/sysvipc/shm")
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for line := range strings.Lines(string(table)) {
		var key, id, mode, size, pid, attached, uid int
		if _, err := fmt.Sscanf(line, "%d %d %o %d %d %d %d %d", &key, &id, &mode, &size, &pid, &pid, &attached, &uid); err != nil {
			continue // the heading
		}
		if key>>16 == keySignature && size%sizeUnit == sizeSignature && mode == host.Mode && attached == 0 && uid == os.Geteuid() {
			if _, err := unix.SysvShmCtl(id, unix.IPC_RMID, nil); err == nil {
				removed++
			}
		}
	}
	return removed, err
}
