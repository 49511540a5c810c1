package host

import (
	"errors"
	"sync"
)

// Holds is what a module keeps open, such as descriptors and mappings, so that
// its segments last until they are unlinked. The zero value is empty, and it is
// safe for concurrent use.
type Holds struct {
	releases sync.Map // of func() error, by holdKey
}

type holdKey struct {
	path  string
	stamp uint64
}

// Add records how to let go of the segment with the given path and stamp.
func (h *Holds) Add(path string, stamp uint64, release func() error) {
	h.releases.Store(holdKey{path, stamp}, release)
}

// Release lets go of a segment, and reports whether it was held.
func (h *Holds) Release(path string, stamp uint64) (held bool, err error) {
	release, held := h.releases.LoadAndDelete(holdKey{path, stamp})
	if held {
		err = release.(func() error)()
	}
	return held, err
}

// Close lets go of every segment.
func (h *Holds) Close() error {
	var errs []error
	for key := range h.releases.Range {
		_, err := h.Release(key.(holdKey).path, key.(holdKey).stamp)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
