package main

import (
	"context"
	"errors"

	"github.com/gomca/gomca/mpi"
)

// manners are the other ways in which programs send and receive.
var manners = []*operation{
	{
		name: "halo", help: "an Irecv from and an Isend to each neighbour in a ring, and a WaitAll",
		send: perSide, recv: perSide, want: fromNeighbours,
		loop: repeat(func(ctx context.Context, r *runner) error {
			reqs := r.startHalo()
			return mpi.WaitAll(ctx, reqs[:]...)
		}),
	},
	{
		name: "waitany", help: "the same, with a WaitAny for each of the four",
		send: perSide, recv: perSide, want: fromNeighbours,
		loop: repeat(func(ctx context.Context, r *runner) (err error) {
			reqs := r.startHalo()
			for k := 0; k < len(reqs) && err == nil; k++ {
				_, _, err = mpi.WaitAny(ctx, reqs[:])
			}
			return err
		}),
	},
	{
		name: "anysource", help: "a ping-pong's one way, to a Recv from AnySource with AnyTag",
		messages: two, want: fromPeer,
		loop: rally(plainSend, func(ctx context.Context, r *runner) error {
			_, err := mpi.Recv(ctx, r.world, r.dst, mpi.AnySource, mpi.AnyTag)
			return err
		}),
	},
	{
		name: "probe", help: "the same, to a Probe and a Recv",
		messages: two, want: fromPeer,
		loop: rally(plainSend, func(ctx context.Context, r *runner) error {
			status, err := mpi.Probe(ctx, r.world, r.peer, 0)
			if err != nil {
				return err
			}
			return r.recv(ctx, r.dst[:status.Count], 0)
		}),
	},
	{
		name: "test", help: "the same, to an Irecv and a loop of Tests",
		messages: two, want: fromPeer,
		loop: rally(plainSend, func(_ context.Context, r *runner) error {
			for req := mpi.Irecv(r.world, r.dst, r.peer, 0); ; {
				if _, done, err := req.Test(); done {
					return err
				}
			}
		}),
	},
	{
		name: "ssend", help: "the same, from an Ssend",
		messages: two, want: fromPeer,
		loop: rally(
			func(ctx context.Context, r *runner) error { return mpi.Ssend(ctx, r.world, r.out(), r.peer, 0) },
			func(ctx context.Context, r *runner) error { return r.recv(ctx, r.dst, 0) }),
	},
	{
		name: "strided", help: "the same, for both columns of a matrix of float64s, one after the other", floats: true,
		send: perSide, recv: perSide, messages: two, want: fromPeer,
		loop: rally(
			func(ctx context.Context, r *runner) error {
				m := floats(r.out())
				return errors.Join(mpi.Column(m, 2, 0).Send(ctx, r.world, r.peer, 0), mpi.Column(m, 2, 1).Send(ctx, r.world, r.peer, 0))
			},
			func(ctx context.Context, r *runner) (err error) {
				for j := 0; j < 2 && err == nil; j++ {
					_, err = mpi.Column(floats(r.dst), 2, j).Recv(ctx, r.world, r.peer, 0)
				}
				return err
			}),
	},
	{
		name: "value", help: "the same, for a []float64 from SendValue to RecvValue", floats: true,
		messages: two, want: fromPeer, after: func(r *runner) { copy(floats(r.dst), r.value) },
		loop: rally(
			func(ctx context.Context, r *runner) error {
				return mpi.SendValue(ctx, r.world, floats(r.out()), r.peer, 0)
			},
			func(ctx context.Context, r *runner) (err error) {
				r.value, _, err = mpi.RecvValue[[]float64](ctx, r.world, r.peer, 0)
				return err
			}),
	},
}

func plainSend(ctx context.Context, r *runner) error { return r.send(ctx, r.out(), 0) }

// rally makes a ping-pong of a way to send and a way to receive.
func rally(send, recv step) loop {
	return repeat(func(ctx context.Context, r *runner) error {
		first, second := send, recv
		if r.rank == r.peer {
			return nil
		} else if r.rank > r.peer {
			first, second = recv, send
		}
		if err := first(ctx, r); err != nil {
			return err
		}
		return second(ctx, r)
	})
}

// startHalo sends block 0 on and block 1 back.
func (r *runner) startHalo() [4]mpi.Request {
	src, side := r.out(), r.sides
	return [4]mpi.Request{
		mpi.Irecv(r.world, r.part(r.dst, 0), side[0], 0), mpi.Irecv(r.world, r.part(r.dst, 1), side[1], 1),
		mpi.Isend(r.world, r.part(src, 0), side[1], 0), mpi.Isend(r.world, r.part(src, 1), side[0], 1),
	}
}

func fromNeighbours(r *runner, k int) pattern { return r.patternOf(r.sides[k], k) }
