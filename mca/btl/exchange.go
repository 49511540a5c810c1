package btl

import (
	"context"
	"io"
	"os"

	"github.com/gomca/gomca/mca/msgbuf"
)

// Exchange gives this rank's buffer to all ranks, and returns the buffers of all,
// by rank, this one's included. The buffers hold the job's secret, so they must
// travel by a private means. The Allgather of a pmi.Client is one.
type Exchange func(ctx context.Context, mine *msgbuf.Buffer) ([]*msgbuf.Buffer, error)

// Withdraw is for a rank that has failed, and so will not call [Open]. It makes
// Open fail with the cause on the other ranks, which would otherwise wait.
func (exchange Exchange) Withdraw(ctx context.Context, cause error) {
	name, _ := os.Hostname()
	_, _ = exchange(ctx, msgbuf.New().PackString(name).PackString(cause.Error())) // The cause is the error to report.
}

// pairLimit is the longest buffer that PairExchange accepts.
const pairLimit = 1 << 20

// PairExchange is the exchange for rank 0 or 1 of two that are joined by a pair
// of pipes or a socket. It ignores its context: close the stream to end it.
func PairExchange(rank int, r io.Reader, w io.Writer) Exchange {
	return func(_ context.Context, mine *msgbuf.Buffer) ([]*msgbuf.Buffer, error) {
		if rank == 0 {
			if err := mine.Send(w); err != nil {
				return nil, err
			}
			theirs, err := msgbuf.Receive(r, pairLimit)
			return []*msgbuf.Buffer{mine, theirs}, err
		}
		theirs, err := msgbuf.Receive(r, pairLimit)
		if err == nil {
			err = mine.Send(w)
		}
		return []*msgbuf.Buffer{theirs, mine}, err
	}
}
