package mad

import "time"

// Transport moves MADs between a [Port] and the fabric. It may lose or reorder
// them. Messages of several packets cross it whole; [Segmented] adds that to a
// transport that knows only single packets.
type Transport interface {
	// Send transmits d without waiting for any receiver, and keeps none of its
	// bytes. It may be called from several goroutines.
	Send(d Datagram) error
	// Receive waits for a datagram, whose bytes are valid until the next call.
	// One goroutine calls it. Any error is final.
	Receive() (Datagram, error)
	// Listen asks for a service's requests, until stop is called.
	Listen(s Service) (stop func() error, err error)
	// Close makes Receive return an error, and releases everything.
	Close() error
}

// Datagram is a MAD on its way through a [Transport].
type Datagram struct {
	// Addr is the destination in Send, with LID, QP and QKey filled in, and the
	// source in Receive.
	Addr Addr
	MAD  []byte
	// Timeout, in Send, is how long a reply is awaited; zero if none is.
	Timeout time.Duration
	// Err, in Receive, reports that the transaction in MAD's header failed.
	// It matches ErrTimeout or ErrTruncated.
	Err error
}
