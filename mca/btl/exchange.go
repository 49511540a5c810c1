package btl

import (
	"context"
	"io"

	"github.com/gomca/gomca/mca/msgbuf"
)

// Exchange gives this rank's buffer to all ranks, and returns the buffers of all,
// by rank, this one's included. The buffers hold the job's secret, so they must
// travel by a private means. The Allgather of a pmi.Client is one.
type Exchange func(ctx context.Context, mine *msgbuf.Buffer) ([]*msgbuf.Buffer, error)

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
