package shareddir

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gomca/gomca/mca/pmi"
)

// A module publishes everything as files named <rank>.<what>.
type module struct {
	dir        string
	rank, size int
	fences     int
}

const abortFile = "aborted"

func (m *module) Rank() int { return m.rank }
func (m *module) Size() int { return m.size }

func (m *module) file(rank int, what string) string {
	return filepath.Join(m.dir, fmt.Sprintf("%d.%s", rank, what))
}

func (m *module) publish(what string, content []byte) error {
	return m.create(m.file(m.rank, what), content)
}

// create makes a file appear whole, and fails if it exists.
func (m *module) create(path string, content []byte) error {
	draft := m.file(m.rank, "draft."+rand.Text())
	defer os.Remove(draft)
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return err
	}
	return os.Link(draft, path)
}

func (m *module) Put(_ context.Context, key string, value []byte) error {
	return m.publish("key."+key, value)
}

func (m *module) Get(_ context.Context, rank int, key string) ([]byte, error) {
	value, err := os.ReadFile(m.file(rank, "key."+key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, pmi.ErrNotFound
	}
	return value, err
}

func (m *module) Fence(ctx context.Context) error {
	m.fences++
	fence := fmt.Sprint("fence.", m.fences)
	if err := m.publish(fence, nil); err != nil {
		return err
	}
	for rank := range m.size {
		err := m.await(ctx, func() (bool, error) {
			size, err := os.ReadFile(m.file(rank, "joined"))
			if err == nil && string(size) != strconv.Itoa(m.size) {
				return false, m.fail(fmt.Sprintf("rank %d was given the size %s, and rank %d the size %d", rank, size, m.rank, m.size))
			}
			// In this order, since a rank closes after its last fence.
			if closed := exists(m.file(rank, "closed")); !exists(m.file(rank, fence)) && closed {
				return false, m.fail(fmt.Sprintf("rank %d has closed, and will not come to the fence", rank))
			}
			return exists(m.file(rank, fence)), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// await polls, since no notification crosses a network file system.
func (m *module) await(ctx context.Context, done func() (bool, error)) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := m.aborted(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

func (m *module) aborted() error {
	switch reason, err := os.ReadFile(filepath.Join(m.dir, abortFile)); {
	case err == nil:
		return errors.New("the job has failed: " + string(reason))
	case !exists(m.dir):
		return errors.New(m.dir + " has been removed")
	}
	return nil
}

// fail tells the other ranks why the job is over, unless one has done so first.
func (m *module) fail(reason string) error {
	_ = m.create(filepath.Join(m.dir, abortFile), []byte(reason))
	return errors.New(reason)
}

func (m *module) Abort(code int, reason string) {
	_ = m.fail(fmt.Sprintf("rank %d aborted with status %d: %s", m.rank, code, reason))
}

// Close returns once rank 0 has removed the job's directory, so that another job
// can follow at once.
func (m *module) Close() error {
	ctx, token := context.Background(), rand.Text() // tells this job's file from the next one's
	if err := m.publish("closed", []byte(token)); err != nil {
		return err
	}
	gone := func() (bool, error) {
		content, _ := os.ReadFile(m.file(m.rank, "closed"))
		return string(content) != token, nil
	}
	if m.rank != 0 {
		err := m.await(ctx, gone)
		if ok, _ := gone(); ok { // it may have gone between await's two questions
			return nil
		}
		return err
	}
	for rank := range m.size {
		if err := m.await(ctx, func() (bool, error) { return exists(m.file(rank, "closed")), nil }); err != nil {
			return err
		}
	}
	ended := m.dir + "." + token
	return errors.Join(os.Rename(m.dir, ended), os.RemoveAll(ended))
}
