package shmem_test

import (
	"context"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/shmem"
)

var components = []string{"mmap", "posix", "sysv", "memfd"}

// registry takes pairs of a name and a value.
func registry(tb testing.TB, settings ...string) *mca.Registry {
	tb.Helper()
	opts := []mca.Option{mca.Isolated()}
	for i := 0; i < len(settings); i += 2 {
		opts = append(opts, mca.Set(settings[i], settings[i+1]))
	}
	r, err := mca.New(opts...)
	require.NoError(tb, err)
	return r
}

func open(tb testing.TB, r *mca.Registry, hint string) *shmem.Manager {
	tb.Helper()
	m, err := shmem.Open(tb.Context(), r, hint)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, m.Close()) })
	return m
}

func create(tb testing.TB, m *shmem.Manager, path string, size int) *shmem.Segment {
	tb.Helper()
	segment, err := m.Create(path, size)
	require.NoError(tb, err)
	return segment
}

func TestSelection(t *testing.T) {
	for selection, want := range map[string]string{"": "mmap", "^mmap": "posix", "^mmap,posix": "sysv", "memfd,sysv": "sysv"} {
		assert.Equal(t, want, open(t, registry(t, "shmem", selection), "").Component())
	}
	assert.Equal(t, "memfd", open(t, registry(t, "shmem_memfd_priority", "51"), "").Component())
	for _, hint := range components {
		assert.Equal(t, hint, open(t, registry(t), hint).Component())
	}
	_, err := shmem.Open(t.Context(), registry(t, "shmem", "^sysv"), "sysv")
	require.ErrorContains(t, err, "sysv: excluded")
}

func TestSweepIgnoresTheSelection(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "gomca-segment.0123456789abcdef"), nil, 0o600))
	_, err := shmem.Sweep(t.Context(), registry(t, "shmem", "elsewhere", "shmem_mmap_backing_file_base_dir", dir))
	require.NoError(t, err)
	assert.NoError(t, os.Remove(dir), "it is not empty")
}

func TestAttachIgnoresTheSelection(t *testing.T) {
	attacher := open(t, registry(t, "shmem", "memfd", "shmem_mmap_backing_file_base_dir", "/absent"), "")
	for _, name := range components {
		segment := create(t, open(t, registry(t), name), "", 1)
		segment.Bytes()[0] = 9
		attached, err := attacher.Attach(segment.Descriptor())
		require.NoError(t, err)
		assert.Equal(t, []byte{9}, attached.Bytes())
	}
	_, err := attacher.Attach(shmem.Descriptor{Component: "hugetlb", Size: 1})
	require.ErrorContains(t, err, "hugetlb")
}

func TestNamelessMemoryPrefersMemfd(t *testing.T) {
	for selection, want := range map[string]string{"": "memfd", "posix,sysv": "posix"} {
		segment, err := open(t, registry(t, "shmem", selection), "").CreateNameless(1)
		require.NoError(t, err)
		assert.Equal(t, want, segment.Descriptor().Component)
	}
}

var large = flag.Bool("large", false, "run the test that reserves 4 GiB")

func TestNamelessMemoryAbove4GiB(t *testing.T) {
	if !*large {
		t.Skip("takes seconds; run it with -large")
	}
	const size = 1<<32 + 1
	m := open(t, registry(t, "shmem", "memfd"), "")
	segment, err := m.CreateNameless(size)
	require.NoError(t, err)
	segment.Bytes()[size-1] = 1
	attached, err := m.Attach(segment.Descriptor())
	require.NoError(t, err)
	assert.Equal(t, []byte{0, 1}, []byte{attached.Bytes()[0], attached.Bytes()[size-1]})
}

func TestANamedFileIsTheCallers(t *testing.T) {
	t.Chdir(t.TempDir())
	defer unix.Umask(unix.Umask(0o277))
	r := registry(t, "shmem_mmap_backing_file_base_dir", ".")
	m := open(t, r, "")
	d := create(t, m, "état 1", 100).Descriptor()
	require.NoError(t, m.Close())
	_, err := shmem.Sweep(t.Context(), r)
	require.NoError(t, err)

	info, err := os.Stat("état 1")
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())
	t.Chdir("/")
	segment, err := open(t, registry(t), "").Attach(d)
	require.NoError(t, err)
	require.NoError(t, segment.Unlink())
	assert.NoFileExists(t, d.Path)
}

func TestAPathThatCannotBeUsedIsAnErrorNotAFallback(t *testing.T) {
	dir, m := t.TempDir(), open(t, registry(t), "")
	taken, link := filepath.Join(dir, "taken"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(taken, []byte("old"), 0o600))
	require.NoError(t, os.Symlink(filepath.Join(dir, "target"), link))
	for path, want := range map[string]error{
		taken: fs.ErrExist, link: fs.ErrExist, dir + "/absent/x": fs.ErrNotExist,
		dir + "/gomca-segment.0123456789abcdef": fs.ErrInvalid,
	} {
		_, err := m.Create(path, 1)
		require.ErrorIs(t, err, want, path)
	}
	assert.Equal(t, "old", string(must(os.ReadFile(taken))))
	assert.Len(t, must(os.ReadDir(dir)), 2)
}

func TestAFileOpenToOthersOrCutShortIsRefused(t *testing.T) {
	m := open(t, registry(t), "")
	d := create(t, m, "", 10_000).Descriptor()
	require.NoError(t, os.Truncate(d.Path, 100))
	_, err := m.Attach(d)
	require.ErrorContains(t, err, "only 100 bytes")
	require.NoError(t, os.Chmod(d.Path, 0o660))
	_, err = m.Attach(d)
	require.ErrorIs(t, err, fs.ErrPermission)

	testenv.Root(t)
	require.NoError(t, os.Chown(d.Path, 65534, 65534))
	_, err = m.Attach(d)
	require.ErrorContains(t, err, "belongs to user 65534")
}

func TestAnUnusableBaseDirectoryIsReported(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for dir, cause := range map[string]string{file: "not a directory", file + "x": "no such file or directory"} {
		r := registry(t, "shmem_mmap_backing_file_base_dir", dir)
		assert.Equal(t, "posix", open(t, r, "").Component())
		notices := r.Notices()
		require.Len(t, notices, 1)
		assert.Contains(t, notices[0].Text, dir+": "+cause)
		_, err := shmem.Sweep(t.Context(), r)
		require.NoError(t, err)

		_, err = shmem.Open(t.Context(), r, "mmap")
		require.ErrorContains(t, err, dir+": "+cause)
	}
}

func TestThePackedDescriptorIsStable(t *testing.T) {
	const packed = "\xb5\x01\x0a\x04mmap\x05\x00\x10\x00\x00\x00\x00\x00\x00\x0a\x02/x" +
		"\x05\x03\x00\x00\x00\x00\x00\x00\x00\x06\x07\x00\x00\x00\x00\x00\x00\x00"
	d := shmem.Descriptor{Component: "mmap", Size: 4096, Path: "/x", ID: 3, Stamp: 7}
	assert.Equal(t, packed, string(must(d.Pack(msgbuf.New()).Bytes())))
	assert.Equal(t, d, shmem.UnpackDescriptor(msgbuf.From([]byte(packed))))
}

func TestTheManualQuotesTheExample(t *testing.T) {
	testenv.Quotes(t, "../../docs/segments.md", "example_test.go")
}

func FuzzUnpackDescriptor(f *testing.F) {
	f.Add(must(shmem.Descriptor{Component: "sysv", Size: 1, Path: "/x", ID: 2, Stamp: 3}.Pack(msgbuf.New()).Bytes()))
	f.Fuzz(func(t *testing.T, data []byte) {
		b := msgbuf.From(data)
		if d := shmem.UnpackDescriptor(b); b.Err() != nil {
			require.Zero(t, d)
		} else {
			require.Equal(t, d, shmem.UnpackDescriptor(d.Pack(msgbuf.New())))
		}
	})
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		require.NoError(b, must(shmem.Open(context.Background(), registry(b), "")).Close())
	}
}

func BenchmarkSweep(b *testing.B) {
	r := registry(b)
	for b.Loop() {
		must(shmem.Sweep(context.Background(), r))
	}
}

func BenchmarkCreateAndClose1MiB(b *testing.B) {
	for _, name := range components {
		b.Run(name, func(b *testing.B) {
			m := open(b, registry(b), name)
			for b.Loop() {
				require.NoError(b, create(b, m, "", 1<<20).Close())
			}
		})
	}
}
