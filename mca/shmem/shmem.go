// Package shmem is the framework for segments: memory that several processes
// of one user on one host share.
//
// One process creates a segment and sends its [Descriptor], by any means, to
// the others, which attach it:
//
//	m, err := shmem.Open(ctx, registry, "")
//	segment, err := m.Create("", 1<<20)
//	segment.Descriptor().Pack(message)
//
//	segment, err := m.Attach(shmem.UnpackDescriptor(message))
//
// A program links the components that it wants by blank imports of the packages
// below this one, or of mca/all. docs/segments.md compares them.
package shmem

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/gomca/gomca/mca"
)

// Framework is the shmem framework. A query's hint names the component to use.
var Framework = mca.NewFramework[Component]("shmem", mca.Version{Major: 2},
	"Segments of memory shared between the processes of one host", mca.HintNamesComponent())

// A Component is one way to make segments. Its query should really try one,
// with [Probe]. It may also be a [Sweeper], [Nameless] or an [mca.HostChecker].
type Component interface {
	mca.Component
	// Open returns a new module. It is also called without a query, to attach
	// what another process made, so it must not need room for a segment.
	Open(ctx context.Context) (Module, error)
}

// A Module makes and maps segments. The [Manager] checks its arguments and adds
// the component's name to its errors and descriptors. Its methods may be called
// from several goroutines at once.
type Module interface {
	// Create makes a segment of at least size bytes: new, zeroed, open to this
	// user alone, and with its pages reserved, so that using it cannot fault. An
	// empty path asks for a random name. A name that is taken gives an error
	// matching [fs.ErrExist]. On failure nothing is left.
	Create(path string, size int) (Descriptor, error)
	// Attach maps a segment, page-aligned; the result may be longer than d.Size.
	// It works in any process of the same user, at least until the creator calls
	// Unlink or Close. A segment that is gone gives an error matching
	// [fs.ErrNotExist], even if another has taken its place.
	Attach(d Descriptor) ([]byte, error)
	// Detach unmaps exactly what Attach returned.
	Detach(memory []byte) error
	// Unlink lets the segment end with its last mapping. It does nothing if that
	// is so already, or if only the creator can do it and this is not the creator.
	Unlink(d Descriptor) error
	// Close unlinks the segments that the module created, except for files whose
	// path the caller gave.
	Close() error
}

// Nameless marks a component that [Manager.CreateNameless] prefers: its segments
// count against no file system or table, and end with the processes that hold
// them, however those end.
type Nameless interface{ Nameless() }

// A Sweeper is a component whose segments can outlive a killed creator.
type Sweeper interface {
	// Sweep removes such leftovers as [Sweep] describes, and counts them.
	Sweep(ctx context.Context) (removed int, err error)
}

// Sweep removes the segments that this user's dead processes made under random
// names and never unlinked, and returns how many there were. It spares those
// whose creator lives, in whatever PID namespace, and those that a caller named.
//
// It covers all components, whatever the selection, and needs no free space. A
// launcher calls it after a job, and one rank on each host before the next.
func Sweep(ctx context.Context, r *mca.Registry) (removed int, err error) {
	// The selection may well name a component that only the ranks have.
	info, _ := Framework.Describe(ctx, r)
	var errs []error
	for _, listed := range info.Components {
		c, err := Framework.Component(ctx, r, listed.Name)
		if sweeper, ok := c.(Sweeper); ok && err == nil {
			n, err := sweeper.Sweep(ctx)
			if removed += n; err != nil {
				errs = append(errs, fmt.Errorf("shmem %s: sweep: %w", listed.Name, err))
			}
		}
	}
	return removed, errors.Join(errs...)
}

// Probe takes a small segment of c through its whole life. If that fails, it
// returns the cause as the error of [mca.Decline].
func Probe(ctx context.Context, c Component) error {
	m, err := c.Open(ctx)
	if err == nil {
		err = errors.Join(trySegment(m), m.Close())
	}
	if err != nil {
		return mca.Decline("%w", err)
	}
	return nil
}

func trySegment(m Module) error {
	d, err := m.Create("", os.Getpagesize())
	if err != nil {
		return err
	}
	memory, err := m.Attach(d)
	if err != nil {
		return err
	}
	return m.Detach(memory)
}
