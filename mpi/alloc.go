package mpi

import (
	"fmt"
	"math"

	"github.com/gomca/gomca/internal/datatype"
)

// Alloc returns n zeroed elements in memory that the other ranks of this host
// can reach, so that long messages and collectives copy them directly, with no
// system call. It is not collective. The memory is outside Go's heap, and is
// valid until [Free]. A call may take system calls and a tenth of a millisecond, so it
// is for buffers that last.
func Alloc[T any](c *Comm, n int) ([]T, error) {
	t := datatype.Of[T]()
	if t.Err != nil {
		return nil, t.Err
	}
	if n < 0 || n > math.MaxInt/t.Size {
		return nil, fmt.Errorf("cannot allocate %d elements of type %s", n, t.Name)
	}
	block, err := c.job.engine.Endpoint().Alloc(n * t.Size)
	return datatype.Slice[T](block), err
}

// Free releases a slice from [Alloc], which must not be used again.
func Free[T any](c *Comm, buf []T) error {
	return c.job.engine.Endpoint().Free(datatype.Storage(buf))
}
