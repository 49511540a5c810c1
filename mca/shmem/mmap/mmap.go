// Package mmap is the shmem component whose segments are mapped files: at the
// caller's path, or with a random name in shmem_mmap_backing_file_base_dir.
//
// A segment cannot be attached once it is unlinked. If its creator dies first,
// it can be until a sweep removes it, or for good if the caller named it.
package mmap

import (
	"cmp"
	"context"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/shmem"
	"github.com/gomca/gomca/mca/shmem/internal/host"
)

const (
	priority        = 50
	networkPriority = 5 // below every component that uses local memory
)

func init() { shmem.Framework.Register("mmap", newComponent, mca.DefaultPriority(priority)) }

type component struct {
	params      *mca.Params
	baseDir     *mca.Param[string]
	warnNetwork *mca.Param[bool]
}

func newComponent(p *mca.Params) shmem.Component {
	return &component{
		params:      p,
		baseDir:     p.String("backing_file_base_dir", host.DevShm, "Directory for the files of segments with random names; empty means the default"),
		warnNetwork: p.Bool("enable_nfs_warning", true, "Warn if a segment's file is on a network file system", mca.Level(5)),
	}
}

func (c *component) dir() string { return cmp.Or(c.baseDir.Get(), host.DevShm) }

func (c *component) RuntimeQuery(ctx context.Context, _ string) (int, error) {
	if err := shmem.Probe(ctx, c); err != nil {
		if c.dir() != host.DevShm {
			c.params.Warnf("%v has no effect: %v", c.baseDir.Setting(), err)
		}
		return 0, err
	}
	if kind := networkFileSystem(c.dir()); kind != "" {
		mca.Detail(ctx, "%s is on %s", c.dir(), kind)
		return networkPriority, nil
	}
	mca.Detail(ctx, "files in %s", c.dir())
	return priority, nil
}

func (c *component) Open(context.Context) (shmem.Module, error) {
	files, err := shmem.OpenDir(c.dir())
	return module{files, c}, err
}

func (c *component) Sweep(context.Context) (int, error) { return shmem.SweepDir(c.dir()) }

func (c *component) CheckHost(ctx context.Context) []mca.Finding {
	findings := host.CheckDir(ctx, c.dir(), shmem.Probe(ctx, c))
	if kind := networkFileSystem(c.dir()); kind != "" {
		findings = append(findings, mca.Finding{Severity: mca.Warning, Text: c.dir() + " is on " + kind + ", which is slow"})
	}
	return findings
}

type module struct {
	shmem.Module
	component *component
}

// Create warns of a network file system. The probe comes through here too, so
// the user also hears of a base directory that was passed over for being on one.
func (m module) Create(path string, size int) (shmem.Descriptor, error) {
	d, err := m.Module.Create(path, size)
	if c := m.component; err == nil && c.warnNetwork.Get() {
		dir := filepath.Dir(d.Path)
		if kind := networkFileSystem(dir); kind != "" {
			c.params.Warnf("shmem mmap: %s is on %s, where shared memory is slow, so it is used only if you give a path there, "+
				"select shmem=mmap, or have no other component; %s=false turns this warning off", dir, kind, c.warnNetwork.Name())
		}
	}
	return d, err
}

var statfs = unix.Statfs // replaced by tests

// networkFileSystem returns the kind of dir's file system, if it is remote.
func networkFileSystem(dir string) string {
	var fsys unix.Statfs_t
	if statfs(dir, &fsys) != nil {
		return ""
	}
	switch uint32(fsys.Type) {
	case unix.NFS_SUPER_MAGIC:
		return "NFS"
	case unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return "SMB"
	case unix.CEPH_SUPER_MAGIC:
		return "Ceph"
	case unix.AFS_FS_MAGIC, unix.AFS_SUPER_MAGIC:
		return "AFS"
	case unix.V9FS_MAGIC:
		return "9P"
	case 0x0bd00bd0:
		return "Lustre"
	case 0x47504653:
		return "GPFS"
	case 0x19830326:
		return "BeeGFS"
	case 0xaad7aaea:
		return "PanFS"
	case 0x20030528:
		return "OrangeFS"
	}
	return ""
}
