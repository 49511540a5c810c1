// Package pmi is the framework for wire-up: it tells a process its rank and the
// size of its job, and lets ranks trade addresses through their launcher.
//
// Its components are pmi1, for mcarun, hydra and "srun --mpi=pmi2"; pmix, for
// Open MPI's mpirun and "srun --mpi=pmix"; and singleton, for a process that was
// started alone. Import those that you want, or mca/all. A new component passes
// the suite in package pmitest.
package pmi

import (
	"context"
	"fmt"
	"os"

	"github.com/gomca/gomca/mca"
)

// Framework holds the pmi components.
var Framework = mca.NewFramework[Component]("pmi", mca.Version{Major: 1},
	"Wire-up: rank, job size and the exchange of addresses through the launcher")

// Component is one protocol for speaking to a launcher. Its query offers only if
// such a launcher started this process, and does not yet speak to it.
type Component interface {
	mca.Component
	// Open joins the job.
	Open(ctx context.Context) (Module, error)
}

// Module is a rank's place in a job. [Client] checks the arguments, and makes
// one call at a time; only Rank, Size and Abort may come at any moment. After
// Close, or an error other than [ErrNotFound], only those three are called.
//
// A method that waits must sleep, and return the context's cause if that ends.
type Module interface {
	// Rank returns this process's number in the job, from 0.
	Rank() int
	// Size returns the number of ranks.
	Size() int
	// Put stores a copy of a value, which may be empty or exceed [MaxValue]. A key
	// has up to [MaxKey] letters, digits, '_', '-' and '.', and comes once.
	Put(ctx context.Context, key string, value []byte) error
	// Fence returns when every rank has called it, and all that they put before
	// can be got.
	Fence(ctx context.Context) error
	// Get returns what a rank put, or [ErrNotFound] at once.
	Get(ctx context.Context, rank int, key string) ([]byte, error)
	// Abort asks the launcher to end every rank, with a code from 1 to 255. The
	// user has been shown the reason. The process exits when Abort returns.
	Abort(code int, reason string)
	// Close tells the launcher that this rank ended well.
	Close() error
}

// Gatherer is a [Module] with a faster way to [Client.Allgather] than put and get.
type Gatherer interface {
	// Gather returns the parts of all ranks, by rank, which the caller only reads.
	// It may return [errors.ErrUnsupported], on every rank, having done nothing.
	Gather(ctx context.Context, part []byte) ([][]byte, error)
}

// Supervised is a [Module] that knows whether its launcher ends the job when a
// rank exits without having joined it.
type Supervised interface {
	Supervised() bool
}

// ExitOrphan ends the process with status 1. A component calls it if the launcher
// dies while the rank is in the job, since nothing else would then end the rank.
func ExitOrphan() {
	fmt.Fprintln(os.Stderr, "pmi: the launcher has gone, so this rank ends")
	os.Exit(1)
}

// Open joins the job that this process belongs to, through the component that
// suits its launcher. A process can join a launcher's job once. If it is one of
// several but no component can reach the others, the error says what to change.
func Open(ctx context.Context, r *mca.Registry) (*Client, error) {
	selection, err := Framework.Query(ctx, r, "")
	if err != nil {
		return nil, err
	}
	return mca.SelectOne(ctx, selection, func(ctx context.Context, offer mca.Offer[Component]) (*Client, error) {
		module, err := offer.Component.Open(ctx)
		if err != nil {
			return nil, err
		}
		return newClient(offer.Name, module), nil
	})
}
