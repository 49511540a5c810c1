package msgbuf

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// A step packs something, and later checks that it unpacks.
type step struct {
	pack  func(*Buffer)
	check func(*rapid.T, *Buffer)
}

func scalar[T any](values *rapid.Generator[T], pack func(*Buffer, T) *Buffer, unpack func(*Buffer) T) *rapid.Generator[step] {
	return rapid.Map(values, func(v T) step {
		return step{
			func(b *Buffer) { pack(b, v) },
			func(t *rapid.T, b *Buffer) { require.Equal(t, v, unpack(b)) },
		}
	})
}

// run packs a slice in two pieces and unpacks it in two others.
func run[T Number](values *rapid.Generator[T]) *rapid.Generator[step] {
	return rapid.Custom(func(t *rapid.T) step {
		src := rapid.SliceOfN(values, 2, 150).Draw(t, "values")
		cut := rapid.IntRange(1, len(src)-1)
		i, j := cut.Draw(t, "pack cut"), cut.Draw(t, "unpack cut")
		return step{
			func(b *Buffer) { _, _ = Pack(b, src[:i]); _, _ = Pack(b, src[i:]) },
			func(t *rapid.T, b *Buffer) {
				dst := make([]T, len(src))
				m, _ := Unpack(b, dst[:j])
				n, _ := Unpack(b, dst[j:])
				require.Equal(t, src, dst[:m+n])
			},
		}
	})
}

func steps() *rapid.Generator[step] {
	int128 := rapid.Make[Int128]()
	blob := rapid.SliceOfN(rapid.Byte(), 0, 300)
	return rapid.OneOf(
		scalar(rapid.Byte(), (*Buffer).PackByte, (*Buffer).UnpackByte),
		scalar(rapid.Bool(), (*Buffer).PackBool, (*Buffer).UnpackBool),
		scalar(rapid.Int32(), (*Buffer).PackInt32, (*Buffer).UnpackInt32),
		scalar(rapid.Uint32(), (*Buffer).PackUint32, (*Buffer).UnpackUint32),
		scalar(rapid.Int64(), (*Buffer).PackInt64, (*Buffer).UnpackInt64),
		scalar(rapid.Uint64(), (*Buffer).PackUint64, (*Buffer).UnpackUint64),
		scalar(int128, (*Buffer).PackInt128, (*Buffer).UnpackInt128),
		scalar(rapid.Float32(), (*Buffer).PackFloat32, (*Buffer).UnpackFloat32),
		scalar(rapid.Uint64(),
			func(b *Buffer, bits uint64) *Buffer { return b.PackFloat64(math.Float64frombits(bits)) },
			func(b *Buffer) uint64 { return math.Float64bits(b.UnpackFloat64()) }),
		scalar(rapid.StringN(0, 200, -1), (*Buffer).PackString, (*Buffer).UnpackString),
		scalar(blob, (*Buffer).PackBytes, (*Buffer).UnpackBytes),
		scalar(blob, (*Buffer).PackRef, (*Buffer).UnpackBytes),
		scalar(blob,
			func(b *Buffer, p []byte) *Buffer { return b.PackBuffer(Wrap(p)) },
			func(b *Buffer) []byte { return b.UnpackBuffer().UnpackBytes() }),
		scalar(rapid.Int32(), // an empty run, then one unpacked value by value
			func(b *Buffer, v int32) *Buffer { _, _ = Pack(b, []int64{}); _, _ = Pack(b, []int32{0, v}); return b },
			func(b *Buffer) int32 { _, _ = Unpack(b, []int64{}); return b.UnpackInt32() + b.UnpackInt32() }),
		run(rapid.Byte()), run(rapid.Int32()), run(rapid.Uint32()), run(rapid.Int64()),
		run(rapid.Uint64()), run(int128), run(rapid.Float32()), run(rapid.Float64()),
	)
}

func TestABufferIsAQueueOfItems(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := New()
		var packed []step
		next := 0
		t.Repeat(map[string]func(*rapid.T){
			"pack": func(t *rapid.T) {
				packed = append(packed, steps().Draw(t, "step"))
				packed[len(packed)-1].pack(b)
			},
			"unpack": func(t *rapid.T) {
				if next == len(packed) {
					t.Skip()
				}
				packed[next].check(t, b)
				next++
			},
			"clone": func(*rapid.T) { b = b.Clone() },
			"reset": func(*rapid.T) { b.Reset(); packed, next = nil, 0 },
			"send": func(t *rapid.T) {
				var stream bytes.Buffer
				require.NoError(t, b.Send(&stream))
				received, err := Receive(&stream, b.Len())
				require.NoError(t, err)
				b, next = received, 0
			},
			"": func(t *rapid.T) {
				require.NoError(t, b.Err())
				require.Equal(t, next == len(packed), b.Remaining() == 0)
			},
		})
	})
}

func TestAFixedBufferFailsExactlyPastItsSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(headerSize, 600).Draw(t, "size")
		fixed, growing := NewFixed(size), New()
		for _, s := range rapid.SliceOf(steps()).Draw(t, "steps") {
			s.pack(fixed)
			s.pack(growing)
			require.LessOrEqual(t, fixed.Len(), size)
			require.Equal(t, growing.Len() > size, fixed.Err() != nil)
		}
	})
}

// drain unpacks whatever comes next until the message ends or fails, and
// returns how many bytes it copied out.
func drain(b *Buffer, depth int) int {
	size := 0
	for b.Remaining() > 0 && b.Err() == nil {
		switch b.Next() {
		case TypeByte:
			size += len(b.UnpackBytes())
		case TypeBool:
			b.UnpackBool()
		case TypeInt32:
			_, _ = Unpack(b, make([]int32, 3))
		case TypeUint32:
			b.UnpackUint32()
		case TypeInt64:
			b.UnpackCount()
		case TypeUint64:
			size += 8 * len(UnpackSlice[uint64](b))
		case TypeInt128:
			size += 16 * len(UnpackSlice[Int128](b))
		case TypeFloat32:
			b.UnpackFloat32()
		case TypeString:
			size += len(b.UnpackString())
		case TypeBuffer:
			if inner := b.UnpackBuffer(); depth < 100 {
				size += drain(inner, depth+1)
			}
		default:
			b.UnpackFloat64()
		}
	}
	return size
}

func FuzzUnpack(f *testing.F) {
	f.Add(message(f, packEveryType()))
	f.Add(message(f, New().PackString("a").PackBuffer(New().PackRef([]byte("b"))).PackUint64(1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		before := slices.Clone(data)
		b := From(data)
		require.LessOrEqual(t, drain(b, 0), len(data))
		if err := b.Err(); err != nil {
			require.ErrorIs(t, err, ErrBadData)
		}
		b.ClearErr()
		drain(b.PackInt(0), 0)
		_, _ = Receive(bytes.NewReader(data), math.MaxInt)
		require.Equal(t, before, data)
	})
}
