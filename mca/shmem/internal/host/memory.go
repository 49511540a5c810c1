package host

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// step is the most that one system call reserves. A signal, such as Go's for
	// preemption, makes some kernels undo the whole call.
	step = 4 << 20
	// checkEvery is the least amount that is worth the time that asking takes.
	checkEvery = 4 * step
)

// TakeMemory has take reserve size bytes of memory, a part at a time. Nothing
// but the out-of-memory killer limits shared memory, so it fails with ENOMEM as
// soon as the rest cannot fit. It keeps asking because the other ranks of a host
// often make their segments at the same moment.
func TakeMemory(size int, take func(offset, n int) error) error {
	return takeMemory(os.DirFS("/"), size, take)
}

func takeMemory(root fs.FS, size int, take func(offset, n int) error) error {
	return inSteps(size, func(offset, n int) error {
		if rest := size - offset; offset%checkEvery == 0 && rest >= checkEvery {
			if err := checkMemory(root, rest); err != nil {
				return err
			}
		}
		return take(offset, n)
	})
}

func inSteps(size int, take func(offset, n int) error) error {
	for offset := 0; offset < size; offset += step {
		if err := take(offset, min(step, size-offset)); err != nil {
			return err
		}
	}
	return nil
}

// checkMemory refuses what the host, or a cgroup of this process, cannot hold now.
func checkMemory(root fs.FS, need int) error {
	meminfo := readFile(root, "proc/meminfo")
	if free := sum(meminfo, "MemAvailable:", "SwapFree:") << 10; free > 0 && need > free {
		return fmt.Errorf("%w: this host has %d bytes of memory and swap available, and %d are needed", unix.ENOMEM, free, need)
	}
	version, dir := ownCgroup(root)
	for ; ; dir = path.Dir(dir) {
		if limit, free := version.room(root, dir, sum(meminfo, "SwapFree:")<<10); need > free {
			return fmt.Errorf("%w: the cgroup %s has %d bytes left of its limit of %d, and %d are needed (give the container or job more memory)",
				unix.ENOMEM, dir, free, limit, need)
		}
		if dir == "/" {
			return nil
		}
	}
}

// cgroupVersion names the files of the memory controller.
type cgroupVersion struct {
	mount, limit, swapLimit string
	swapIncludesMemory      bool
	// held are the entries of memory.stat for what only swapping can free. The
	// page cache gives way, so it does not count.
	held []string
}

var (
	cgroup1 = cgroupVersion{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", true, []string{"total_rss", "total_shmem"}}
	cgroup2 = cgroupVersion{"sys/fs/cgroup", "memory.max", "memory.swap.max", false, []string{"anon", "shmem"}}
)

// ownCgroup returns this process's memory cgroup. A container may see only a
// part of that path, with its own cgroup at the top.
func ownCgroup(root fs.FS) (cgroupVersion, string) {
	unified := ""
	for line := range strings.Lines(readFile(root, "proc/self/cgroup")) {
		switch fields := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(fields) < 3:
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			return cgroup1, path.Join("/", fields[2])
		case fields[1] == "":
			unified = fields[2]
		}
	}
	return cgroup2, path.Join("/", unified)
}

// room returns a cgroup's limit, and the most that it can still take.
func (v cgroupVersion) room(root fs.FS, dir string, swapFree int) (limit, free int) {
	read := func(name string) string { return readFile(root, path.Join(v.mount, dir, name)) }
	limit, limited := parseLimit(read(v.limit))
	if !limited {
		return 0, math.MaxInt
	}
	if swap, limited := parseLimit(read(v.swapLimit)); limited {
		if v.swapIncludesMemory {
			swap -= limit
		}
		swapFree = min(swapFree, swap)
	}
	return limit, max(0, limit+swapFree-sum(read("memory.stat"), v.held...))
}

// parseLimit knows that version 2 writes "max" for no limit, and version 1 a huge number.
func parseLimit(text string) (n int, limited bool) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	return n, err == nil && n < 1<<62
}

// readFile returns "" for a file that cannot be read, which then limits nothing.
func readFile(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, name)
	return string(text)
}

// sum adds up the numbers of a table's lines that start with one of the keys.
func sum(table string, keys ...string) (total int) {
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(keys, fields[0]) {
			n, _ := strconv.Atoi(fields[1])
			total += n
		}
	}
	return total
}
