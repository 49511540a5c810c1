// Package shareddir is a pmi component for ranks that are started by hand, or by
// any tool that can set variables. They meet in a directory that they all see.
// It works linked in, or as the plugin mca_pmi_shareddir.
//
// Each rank needs pmi_shareddir_path, pmi_shareddir_size and its own
// pmi_shareddir_rank. One job at a time can use a directory. A job that ends well
// leaves nothing in it, and one that fails leaves a subdirectory with the reason.
//
// There is no launcher to kill ranks, so an abort ends only those that wait here.
package shareddir

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/pmi"
)

const priority = 90

func init() { pmi.Framework.Register("shareddir", newComponent, mca.DefaultPriority(priority)) }

type component struct {
	path       *mca.Param[string]
	rank, size *mca.Param[int]
}

func newComponent(p *mca.Params) pmi.Component {
	return &component{
		path: p.String("path", "", "Directory in which the ranks meet", mca.Level(1)),
		rank: p.Int("rank", 0, "This process's rank", mca.Range(0, math.MaxInt32), mca.Level(1)),
		size: p.Int("size", 1, "Number of ranks", mca.Range(1, math.MaxInt32), mca.Level(1)),
	}
}

// RuntimeQuery, like Open, blames a setting for anything wrong. That ends the
// selection, where another error would let each rank go on as a job of one.
func (c *component) RuntimeQuery(context.Context, string) (int, error) {
	switch {
	case !c.path.IsSet() && !c.rank.IsSet() && !c.size.IsSet():
		return 0, mca.Decline("%s is not set", c.path.Name())
	case c.path.Get() == "":
		return 0, c.path.Errorf("want the directory in which the ranks meet")
	case !c.size.IsSet():
		return 0, c.size.Errorf("want the number of ranks")
	case !c.rank.IsSet() || c.rank.Get() >= c.size.Get():
		return 0, c.rank.Errorf("give each process its own rank, from 0 to %d", c.size.Get()-1)
	}
	return priority, nil
}

func (c *component) Open(context.Context) (pmi.Module, error) {
	dir, err := filepath.Abs(filepath.Join(c.path.Get(), "gomca-job"))
	if err == nil {
		err = makePrivate(dir)
	}
	if err != nil {
		return nil, c.path.Errorf("%w", err)
	}
	m := &module{dir: dir, rank: c.rank.Get(), size: c.size.Get()}
	if err := m.aborted(); err != nil {
		return nil, c.path.Errorf("%w; remove %s to start again", err, dir)
	}
	if err := m.publish("joined", []byte(strconv.Itoa(m.size))); errors.Is(err, fs.ErrExist) {
		return nil, c.rank.Errorf("another process has this rank; if that was in an earlier job, remove %s", dir)
	} else if err != nil {
		return nil, c.path.Errorf("%w", err)
	}
	return m, nil
}

// makePrivate makes or checks the job's directory, which its secret passes through.
func makePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || info.Mode()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()) {
		return errors.New(dir + " is not a directory that only this user can enter")
	}
	return err
}
