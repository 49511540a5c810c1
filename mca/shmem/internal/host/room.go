package host

import (
	"context"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca"
)

// DevShm is where Linux keeps POSIX shared memory.
const DevShm = "/dev/shm"

const remedy = "clear or enlarge it, in a container with --shm-size, or select shmem=memfd"

// freeBytes returns the room in a file system, unless it states no size.
func freeBytes(fsys *unix.Statfs_t) (free int, limited bool) {
	return int(fsys.Bavail) * int(fsys.Bsize), fsys.Blocks > 0
}

// CheckDir reports on a directory of segments for "ompi_info --check". The
// error is that of the component's query.
func CheckDir(ctx context.Context, dir string, err error) []mca.Finding {
	const enough = 32 << 20 // half of what containers have by default
	var fsys unix.Statfs_t
	if err == nil {
		err = unix.Statfs(dir, &fsys)
	}
	free, limited := freeBytes(&fsys)
	finding := mca.Finding{Text: fmt.Sprintf("%s has %d MiB free of %d MiB", dir, free>>20, int(fsys.Blocks)*int(fsys.Bsize)>>20)}
	switch {
	case err != nil && mca.Requested(ctx):
		finding = mca.Finding{Severity: mca.Fault, Text: err.Error()}
	case err != nil:
		finding = mca.Finding{Severity: mca.Warning, Text: err.Error() + "; another component will be used"}
	case !limited:
		finding.Text = dir + " has no size limit"
	case free < enough:
		finding.Severity = mca.Warning
		finding.Text += ", too little for a large job (" + remedy + ")"
	}
	return []mca.Finding{finding}
}
