package mpi

import "context"

// Barrier returns when every rank has called it.
func Barrier(ctx context.Context, c *Comm) error { return c.lastCollective(ctx) }

// Bcast copies the root's buf into every other rank's.
func Bcast[T any](ctx context.Context, c *Comm, buf []T, root int) error {
	shadow, n := &Comm{p2p: c.p2p.Shadow}, c.Size()
	me := (c.Rank() - root + n) % n
	for step := 1; step < n; step *= 2 {
		var err error
		if me < step && me+step < n {
			err = Send(ctx, shadow, buf, (me+step+root)%n, 0)
		} else if me >= step && me < 2*step {
			_, err = Recv(ctx, shadow, buf, (me-step+root)%n, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Allreduce combines the ranks' src with op into every rank's dst, which may be
// src.
func Allreduce[T any](ctx context.Context, c *Comm, dst, src []T, op Op[T]) error {
	shadow, me, theirs := &Comm{p2p: c.p2p.Shadow}, c.Rank(), make([]T, len(src))
	copy(dst, src)
	for step := 1; step < c.Size(); step *= 2 {
		if me&step != 0 {
			if err := Send(ctx, shadow, dst, me-step, 0); err != nil {
				return err
			}
			break
		}
		if me+step < c.Size() {
			if _, err := Recv(ctx, shadow, theirs, me+step, 0); err != nil {
				return err
			}
			op(dst, dst, theirs)
		}
	}
	return Bcast(ctx, c, dst, 0)
}
