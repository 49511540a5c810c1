package fabric

import (
	"errors"
	"fmt"
	"syscall"
)

var (
	// ErrClosed is the cause of an error from an object that has been closed.
	ErrClosed = errors.New("use of a closed object")
	// ErrSignaled ends a wait that [CQ.Signal] interrupted.
	ErrSignaled = errors.New("fabric: wait interrupted by a signal to the queue")
)

// Error describes a call or an operation that failed. Only [ErrAgain] and
// [ErrSignaled] come bare, so that they can be compared and cost nothing.
type Error struct {
	Provider string // such as "tcp;ofi_rxm"; empty before one is chosen
	Op       string // the C function, such as "fi_send"
	Detail   string // what the provider or the package had to add, if anything
	Err      error  // an Errno, or ErrClosed
}

func (e *Error) Error() string {
	s := "fabric: "
	if e.Provider != "" {
		s += "provider " + e.Provider + ": "
	}
	s += e.Op + ": " + e.Err.Error()
	if e.Detail != "" {
		s += ": " + e.Detail
	}
	return s
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// ownErrors describes the numbers from errOther on.
var ownErrors = [...]string{
	"unspecified error",
	"buffer too small",
	"not allowed in this state",
	"an error entry is waiting",
	"flags not supported",
	"no event queue",
	"wrong domain",
	"no completion queue",
	"checksum mismatch",
	"message truncated",
	"key not available",
	"no address vector",
	"queue overrun",
	"receiver not ready",
}

func (e Errno) Error() string {
	switch {
	case e < errOther:
		return syscall.Errno(e).Error()
	case int(e-errOther) < len(ownErrors):
		return ownErrors[e-errOther]
	}
	return fmt.Sprintf("libfabric error %d", int(e))
}

// Is matches the system's error of the same number, and [errors.ErrUnsupported]
// for each way in which providers say that they lack something.
func (e Errno) Is(target error) bool {
	if target == errors.ErrUnsupported {
		return e == errNoSys || e == errNotSupp || e == errNoOption || e == errBadFlags
	}
	return e < errOther && errors.Is(syscall.Errno(e), target)
}
