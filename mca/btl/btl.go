// Package btl is the framework of byte transfer layers: transports that carry
// frames between the ranks of a job.
//
// A component only moves bytes; see [Module] and [Link]. The rest is done here,
// once for all of them: choosing a transport for each peer, progress and
// waiting, back-pressure, large transfers, and noticing dead peers.
//
// [Open] connects a rank to its peers and returns an [Endpoint]. It needs no
// launcher, only some way to pass each rank's msgbuf to all the others. There
// are then two ways to communicate:
//
//   - [Endpoint.Send] and [Endpoint.Recv] pass whole messages of any length.
//   - A runtime with a protocol of its own registers handlers for its kinds of
//     frame, and works with [Peer] under the endpoint's lock.
package btl

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/gomca/gomca/mca"
)

// Framework holds the transports. A component's priority decides between those
// that reach the same peer.
var Framework = mca.NewFramework[Component]("btl", mca.Version{Major: 1},
	"Transports that carry messages between ranks", mca.Multiple(), mca.SelectionMustAgree())

// Component is a transport before it is opened.
type Component interface {
	mca.Component

	// Open returns a module that is ready to be reached at its address.
	Open(ctx context.Context, job *Job) (Module, error)
}

// Job tells a component about the ranks that it may have to connect.
type Job struct {
	Rank, Size int
	// Local lists the ranks on this host in rising order, Rank included. Ranks
	// share a host if they share a kernel and a network namespace.
	Local []int
	// Secret is known to the job's ranks only. It must never be sent or logged.
	Secret [32]byte
	// PeerTimeout is how long a peer's host may stay silent before the peer is
	// given up.
	PeerTimeout time.Duration
	// Registry is the one that selected the component.
	Registry *mca.Registry
	// Sink takes what the module receives.
	Sink *Sink
}

// OneHost reports whether all ranks share this host.
func (j *Job) OneHost() bool { return len(j.Local) == j.Size }

var (
	// ErrClosed ends every operation that meets a closed endpoint.
	ErrClosed = errors.New("use of a closed endpoint or communicator")
	// ErrOutOfScope is wrapped by [Module.Link] for a peer that the transport is
	// not meant for, such as one on another host for shared memory. Using the
	// next transport is then no fallback, and draws no notice.
	ErrOutOfScope = errors.New("not for this peer")
	// ErrRefused completes an offer that the peer has refused.
	ErrRefused = errors.New("transfer refused")
)

// PeerError reports that a rank has died or can no longer be reached.
type PeerError struct {
	Rank int
	Err  error
}

// Error names the rank and the cause.
func (e *PeerError) Error() string { return fmt.Sprintf("lost rank %d: %v", e.Rank, e.Err) }

// Unwrap returns the cause.
func (e *PeerError) Unwrap() error { return e.Err }

// advise adds the remedy to an error that comes of a lack of descriptors, on
// this rank or, and then only as text, on another.
func advise(err error) error {
	const remedy = "(raise ulimit -n)"
	if text := err.Error(); strings.Contains(text, syscall.EMFILE.Error()) && !strings.Contains(text, remedy) {
		return fmt.Errorf("%w %s", err, remedy)
	}
	return err
}

type settings struct {
	spin, peerTimeout *mca.Param[time.Duration]
	unmatched         *mca.Param[int]
	yield             *mca.Param[bool]
	large             *mca.Param[string]
	hugePages         *mca.Param[bool]
}

var parameters = mca.NewGroup("btl_base", func(p *mca.Params) *settings {
	return &settings{
		spin: p.Duration("spin_time", 500*time.Microsecond,
			"How long a waiting rank polls before it sleeps", mca.Level(4)),
		yield: p.Bool("yield_when_idle", false,
			"Give up the processor between polls; by default only when a host has more ranks than cores",
			mca.Level(4), mca.Auto(), mca.Synonym("mpi_yield_when_idle")),
		peerTimeout: p.Duration("peer_timeout", 30*time.Second,
			"How long another host may stay silent before its ranks count as lost",
			mca.Level(2), mca.Range(2*time.Second, 24*time.Hour)),
		unmatched: p.Size("unmatched_limit", 64<<20,
			"Most bytes that a rank holds of messages for which it has no receive yet",
			mca.Level(4), mca.Range(0, 1<<40), mca.MustAgree()),
		large: p.Enum("large_copy", copyMeasured,
			"How large messages cross a host: through the ring, in a single copy, or whichever measures faster",
			mca.Level(5), mca.Choices(copyMeasured, copyRing, copySingle)),
		hugePages: p.Bool("huge_pages", true,
			"Move buffers that carry many long messages within a host onto transparent huge pages", mca.Level(5)),
	}
})
