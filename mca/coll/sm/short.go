package sm

import (
	"context"

	"github.com/gomca/gomca/internal/memcopy"
	"github.com/gomca/gomca/mca/coll"
)

// The calls here take one step. They do what a flow would, without its planning,
// which takes about as long as a cache line does to cross. Their posts are a flow's too,
// since another rank may have started the same call as one.

// offer takes a step in which every rank posts as much, and waits for them all.
func (b *board) offer(ctx context.Context, s *step, data []byte) error {
	b.begin(s, len(data), everyone)
	if err := b.claim(ctx, s); err != nil {
		return err
	}
	memcopy.Copy(b.room(s, b.me), data)
	b.post(s)
	return b.awaitAll(ctx, s)
}

func (b *board) barrier(ctx context.Context) error {
	var s step
	if err := b.offer(ctx, &s, nil); err != nil {
		return err
	}
	b.finish(&s)
	return nil
}

func (b *board) shortBcast(ctx context.Context, call *coll.Call) error {
	var s step
	b.begin(&s, len(call.Dst), call.Root)
	if b.me == call.Root {
		if err := b.claim(ctx, &s); err != nil {
			return err
		}
		memcopy.Copy(b.room(&s, b.me), call.Dst)
		b.post(&s)
	} else {
		if err := b.await(ctx, &s, call.Root); err != nil {
			return err
		}
		copy(call.Dst, b.room(&s, call.Root))
	}
	b.finish(&s)
	return nil
}

func (b *board) shortAllreduce(ctx context.Context, call *coll.Call) error {
	n := len(call.Src)
	var s step
	if err := b.offer(ctx, &s, call.Src); err != nil {
		return err
	}
	b.g.Fold(call, call.Dst, b.ranks, func(rank int) []byte {
		if rank == b.me {
			return call.Src
		}
		return b.room(&s, rank)[:n]
	})
	b.finish(&s)
	return nil
}

func (b *board) shortAllgather(ctx context.Context, call *coll.Call) error {
	n := len(call.Src)
	var s step
	if err := b.offer(ctx, &s, call.Src); err != nil {
		return err
	}
	for rank := range b.ranks {
		from := call.Src
		if rank != b.me {
			from = b.room(&s, rank)[:n]
		}
		copy(call.Dst[rank*n:], from)
	}
	b.finish(&s)
	return nil
}

func (b *board) shortAlltoall(ctx context.Context, call *coll.Call) error {
	n := len(call.Src) / b.ranks
	before, own, after := call.Src[:b.me*n], call.Src[b.me*n:][:n], call.Src[(b.me+1)*n:]
	var s step
	b.begin(&s, len(call.Src)-n, everyone)
	if err := b.claim(ctx, &s); err != nil {
		return err
	}
	room := b.room(&s, b.me)
	memcopy.Copy(room, before)
	memcopy.Copy(room[len(before):], after)
	b.post(&s)
	if err := b.awaitAll(ctx, &s); err != nil {
		return err
	}
	for rank := range b.ranks {
		from := own
		if rank != b.me {
			from = b.room(&s, rank)[lane(rank, b.me)*n:][:n]
		}
		copy(call.Dst[rank*n:], from)
	}
	b.finish(&s)
	return nil
}
