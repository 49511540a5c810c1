package colltest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/gomca/gomca/mca/coll"
	"github.com/gomca/gomca/mpi"
)

// Check calls every operation some rounds of times on c, and compares each result
// with a serial reference. All ranks must pass the same seed, from which come the
// types, lengths, roots and kinds of memory. It suits a job of real processes too.
func Check(ctx context.Context, c *mpi.Comm, seed uint64, rounds int) error {
	random := rand.New(rand.NewPCG(seed, 0))
	for round := range rounds {
		for kind := coll.Barrier; kind <= coll.ReduceScatterv; kind++ {
			t := trial{
				kind: kind, seed: random.Uint64(), root: random.IntN(c.Size()),
				inPlace: random.IntN(3) == 0, background: random.Uint64() >> (64 * random.IntN(2)), memory: memory(random.IntN(int(memories))),
				bytes: length(random, round, c.Size(), kind),
			}
			if err := elementTypes[random.IntN(len(elementTypes))](ctx, c, &t); err != nil {
				return fmt.Errorf("%v: %w", &t, err)
			}
		}
	}
	return nil
}

// length returns the bytes of a rank's vector or block. Rounds take turns at the
// least lengths, short ones, middling ones and long ones. Most lie just either side
// of a power of two, where modules change their ways.
func length(random *rand.Rand, round, ranks int, kind coll.Kind) int {
	var n int
	switch round % 4 {
	case 0:
		return random.IntN(2) * random.IntN(72)
	case 1:
		n = 64 << random.IntN(6)
	case 2:
		n = 4 << 10 << random.IntN(4)
	default:
		n = 64 << 10 << random.IntN(4)
	}
	if kind >= coll.Gather {
		n = min(n, 512<<10/ranks) // The buffers hold a block for each rank.
	}
	return n + []int{-8, 0, 8, random.IntN(n / 2)}[random.IntN(4)]
}

// trial is one call.
type trial struct {
	kind        coll.Kind
	seed        uint64
	root, bytes int
	inPlace     bool
	background  uint64 // a bit for each rank whose call does not block
	memory      memory
	typeName    string
}

func (t *trial) String() string {
	return fmt.Sprintf("%v of about %d bytes of %s (root %d, in place %t, non-blocking on ranks %#x, Alloc on %s)",
		t.kind, t.bytes, t.typeName, t.root, t.inPlace, t.background, [...]string{"no rank", "no rank", "all ranks", "odd ranks"}[t.memory])
}

// memory says where the buffers lie.
type memory int

const (
	allShared memory = iota + 2
	someShared
	memories
)

// element is a type to try, with a way to make a value from any number, and a
// reduction. Those that are not associative show any change in the tree.
type element[T comparable] struct {
	from func(uint64) T
	op   mpi.Op[T]
}

func scramble(a, b uint64) uint64 {
	x := (a*3 + b ^ b>>29) * 0x9e3779b97f4a7c15
	return x ^ x>>32
}

func elementwise[T any](f func(a, b T) T) mpi.Op[T] {
	return func(dst, a, b []T) {
		for i := range dst {
			dst[i] = f(a[i], b[i])
		}
	}
}

// wide is longer than what modules move in one step.
type wide [4500]uint64

var elementTypes = []func(context.Context, *mpi.Comm, *trial) error{
	element[uint64]{func(x uint64) uint64 { return x }, elementwise(scramble)}.try,
	element[float64]{func(x uint64) float64 { return float64(int32(x)) / float64(x>>40+1) }, mpi.Sum[float64]}.try,
	element[float32]{func(x uint64) float32 { return float32(int32(x)) }, mpi.Sum[float32]}.try,
	element[complex128]{func(x uint64) complex128 { return complex(float64(int16(x)), 1/float64(x>>48+1)) }, mpi.Prod[complex128]}.try,
	element[[3]byte]{
		func(x uint64) [3]byte { return [3]byte{byte(x), byte(x >> 8), byte(x >> 16)} },
		elementwise(func(a, b [3]byte) [3]byte { return [3]byte{a[0]*3 + b[1], a[1] ^ b[2]*5, a[2]*7 - b[0]} }),
	}.try,
	element[[5]uint64]{
		func(x uint64) [5]uint64 { return [5]uint64{0: x, 4: ^x} },
		elementwise(func(a, b [5]uint64) [5]uint64 { return [5]uint64{0: scramble(a[0], b[4]), 4: scramble(a[4], b[0])} }),
	}.try,
	element[wide]{
		func(x uint64) wide { return wide{0: x, len(wide{}) - 1: ^x} },
		elementwise(func(a, b wide) wide { a[0] = scramble(a[0], b[len(b)-1]); return a }),
	}.try,
}

var errWrong = errors.New("wrong result")
