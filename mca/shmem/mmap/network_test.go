package mmap

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/shmem"
	_ "github.com/gomca/gomca/mca/shmem/memfd"
)

func TestANetworkFileSystemIsALastResort(t *testing.T) {
	statfs = func(_ string, fsys *unix.Statfs_t) error { fsys.Type = unix.NFS_SUPER_MAGIC; return nil }
	defer func() { statfs = unix.Statfs }()

	for _, c := range []struct {
		selection, warn, want string
		notices               int
	}{
		{"", "true", "memfd", 1},
		{"mmap", "true", "mmap", 1},
		{"mmap", "false", "mmap", 0},
	} {
		dir := t.TempDir()
		r, err := mca.New(mca.Isolated(), mca.Set("shmem", c.selection),
			mca.Set("shmem_mmap_backing_file_base_dir", dir), mca.Set("shmem_mmap_enable_nfs_warning", c.warn))
		require.NoError(t, err)
		m, err := shmem.Open(t.Context(), r, "")
		require.NoError(t, err)
		for range 3 {
			segment, err := m.Create("", 1)
			require.NoError(t, err)
			assert.Equal(t, c.want, segment.Descriptor().Component)
		}
		require.NoError(t, m.Close())

		notices := r.Notices()
		require.Len(t, notices, c.notices)
		for _, n := range notices {
			assert.Contains(t, n.Text, dir+" is on NFS")
		}
	}
}
