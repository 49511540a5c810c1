package mad

import (
	"errors"
	"fmt"
)

var (
	// ErrTimeout means that no reply came to any try.
	ErrTimeout = errors.New("no reply")
	// ErrTruncated means that only part of a table or other long message came.
	ErrTruncated = errors.New("reply was cut short")
	// ErrMalformed means that bytes are not a valid MAD.
	ErrMalformed = errors.New("malformed MAD")
	// ErrClosed means that the port or server was closed.
	ErrClosed = errors.New("port is closed")
	// ErrNoSM means that no subnet manager has configured the local port.
	ErrNoSM = errors.New("no subnet manager has configured the local port")
	// ErrNoAdapter means that the host has no such adapter or port.
	ErrNoAdapter = errors.New("no InfiniBand adapter")
	// ErrEthernet means that the port runs Ethernet (RoCE or iWARP).
	ErrEthernet = errors.New("link layer is Ethernet, which has no InfiniBand management")
)

// CallError is a failed call. Err is a [Status], one of this package's errors,
// the context's or the transport's.
type CallError struct {
	To     Addr
	Class  Class
	Method Method
	Attr   AttrID
	Tries  int // packets sent
	Err    error
}

// Error names the attribute, the destination and the cause.
func (e *CallError) Error() string {
	cause := e.Err.Error()
	if status, ok := errors.AsType[Status](e.Err); ok {
		cause = status.describe(e.Class)
	} else if errors.Is(e.Err, ErrTimeout) && e.Tries > 1 {
		cause += fmt.Sprintf(" to %d tries", e.Tries)
	}
	return fmt.Sprintf("%s at %s: %s", attrName(e.Class, e.Attr), e.To, cause)
}

// Unwrap returns Err.
func (e *CallError) Unwrap() error { return e.Err }
