// Package mpi is message passing for Go programs: ranks, messages, collectives
// and one-sided calls, in the manner of MPI and with no C library.
//
//	func main() {
//		mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
//			sum := []int{world.Rank()}
//			return mpi.Allreduce(ctx, world, sum, sum, mpi.Sum)
//		})
//	}
//
// Start it with mcarun, with another MPI's launcher, or alone as a job of one.
//
// # Buffers
//
// A buffer is a slice of any type without pointers, and both sides must use the
// same type. [SendValue] and its kin take other values, and allocate what they
// receive. Once a blocking call has returned, or a request has completed, the
// buffer is the program's again.
//
// # Order and concurrency
//
// Any goroutine may call at any time. Messages between two ranks on one
// communicator match in the order sent. Collectives on one communicator must be
// called in the same order on every rank. Transfers progress while the program
// computes, and a rank that waits polls briefly and then sleeps.
//
// # Contexts
//
// A context that ends withdraws a blocking call that is still unmatched: such a
// send is never delivered, and such a receive loses nothing. A matched call runs
// to its end. For [Request.Wait] and its kin the context ends only the waiting.
//
// # Failure
//
// A call that needs a dead rank returns a [*PeerError]. A receive from
// [AnySource] returns one once for each death. Ranks that disagree about a
// collective get a [*MismatchError], and if one's context ends inside a collective
// the others get a [*WithdrawnError]. After any of the three, all collectives on
// that communicator fail. Its messages, and other communicators, go on working.
package mpi
