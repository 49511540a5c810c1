package main

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/mpi"
)

const goroutines = 8

var pointToPoint = []*operation{
	{
		name: "pingpong", help: "one way, half of a round trip between two ranks",
		loop: pingpong, messages: two, want: fromPeer,
	},
	{
		name: "echo", help: "the same, with each rank sending on what it has just received",
		loop: echo, messages: two,
		want: fromLower,
	},
	{
		name: "stream", help: "one of a burst of Isends to Irecvs: 64, or fewer above 64 KiB",
		send: perBurst, recv: perBurst, loop: stream, messages: (*runner).burst,
		want: fromLower,
	},
	{
		name: "ring", help: "a Sendrecv on every rank, to the next and from the one before",
		loop: ring, want: fromNeighbours,
	},
	{
		name: "threads", help: "one message, while 8 goroutines on each rank play ping-pong",
		send: perGoroutine, recv: perGoroutine, loop: threads,
		messages: func(*runner) int { return 2 * goroutines }, want: fromPeer,
	},
}

func fromPeer(r *runner, k int) pattern { return onlyIf(r.peer != r.rank, r.patternOf(r.peer, k)) }

func fromLower(r *runner, k int) pattern { return onlyIf(r.peer < r.rank, fromPeer(r, k)) }

// burst is how many messages a stream has under way: 4 MiB at most, but never
// fewer than two.
func (r *runner) burst() int { return min(max(4<<20/max(r.block, 1), 2), 64) }

func (r *runner) send(ctx context.Context, buf []byte, tag int) error {
	return mpi.Send(ctx, r.world, buf, r.peer, tag)
}

func (r *runner) recv(ctx context.Context, buf []byte, tag int) error {
	_, err := mpi.Recv(ctx, r.world, buf, r.peer, tag)
	return err
}

func pingpong(ctx context.Context, r *runner, n int) (err error) {
	for ; n > 0 && err == nil; n-- {
		r.next()
		if r.rank < r.peer {
			if err = r.send(ctx, r.out(), 0); err == nil {
				err = r.recv(ctx, r.dst, 0)
			}
		} else if r.rank > r.peer {
			if err = r.recv(ctx, r.dst, 0); err == nil {
				err = r.send(ctx, r.out(), 0)
			}
		}
	}
	return err
}

func echo(ctx context.Context, r *runner, n int) (err error) {
	for ; n > 0 && err == nil; n-- {
		r.next()
		if r.rank < r.peer {
			if err = r.send(ctx, r.out(), 0); err == nil {
				err = r.recv(ctx, r.src, 0)
			}
		} else if r.rank > r.peer {
			if err = r.recv(ctx, r.dst, 0); err == nil {
				err = r.send(ctx, r.dst, 0)
			}
		}
	}
	return err
}

func stream(ctx context.Context, r *runner, n int) (err error) {
	reqs := make([]mpi.Request, r.burst())
	for ; n > 0 && err == nil; n-- {
		r.next()
		if r.rank < r.peer {
			src := r.out()
			for k := range reqs {
				reqs[k] = mpi.Isend(r.world, r.part(src, k), r.peer, 0)
			}
			if err = mpi.WaitAll(ctx, reqs...); err == nil {
				err = r.recv(ctx, nil, 1)
			}
		} else if r.rank > r.peer {
			for k := range reqs {
				reqs[k] = mpi.Irecv(r.world, r.part(r.dst, k), r.peer, 0)
			}
			if err = mpi.WaitAll(ctx, reqs...); err == nil {
				err = r.send(ctx, nil, 1)
			}
		}
	}
	return err
}

func ring(ctx context.Context, r *runner, n int) (err error) {
	from, to := r.sides[0], r.sides[1]
	for ; n > 0 && err == nil; n-- {
		r.next()
		_, err = mpi.Sendrecv(ctx, r.world, r.out(), to, 0, r.dst, from, 0)
	}
	return err
}

// threads gives each goroutine a tag and a block of each buffer. They do not move
// in step, so all keep to the buffers of the last iteration.
func threads(ctx context.Context, r *runner, n int) error {
	r.turn += n - 1
	r.next()
	var group errgroup.Group
	for k := range goroutines {
		src, dst := r.part(r.src, k), r.part(r.dst, k)
		group.Go(func() (err error) {
			for i := 0; i < 2*n && r.rank != r.peer && err == nil; i++ {
				if (i%2 == 0) != (r.rank < r.peer) {
					err = r.recv(ctx, dst, k)
					continue
				}
				if r.rewrite {
					stamp(src, r.turn)
				}
				err = r.send(ctx, src, k)
			}
			return err
		})
	}
	return group.Wait()
}
