package tcp

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mca/btl"
)

type frame struct {
	header btl.Header
	body   []byte
}

// longestLoan is the most that recorder finds a place for.
const longestLoan = 2 * bufferSize

// recorder is a sink that now and then has had enough.
type recorder struct {
	frames    []frame
	unaligned bool
	seated    frame
}

func (r *recorder) Deliver(_ int, h btl.Header, body []byte) bool {
	r.unaligned = r.unaligned || len(body) > 0 && datatype.Address(body)%wordSize != 0
	r.frames = append(r.frames, frame{h, append([]byte{}, body...)})
	return h.B%3 != 0
}

func (*recorder) Place(_ int, _ btl.Header, n int) []byte {
	if n == 0 || n > longestLoan {
		return nil
	}
	return make([]byte, n, n+16)
}

// Seat has a place for every other frame.
func (r *recorder) Seat(_ int, h btl.Header, n int) []byte {
	if r.seated = (frame{header: h}); h.B%2 == 0 {
		r.seated.body = make([]byte, n)
	}
	return r.seated.body
}

func (r *recorder) Seated(rank int) bool { return r.Deliver(rank, r.seated.header, r.seated.body) }

// decodeInPieces gives a decoder the stream in reads of at most the given sizes.
func decodeInPieces(stream []byte, sizes ...int) (*recorder, error) {
	r, d := &recorder{}, decoder{buf: make([]byte, bufferSize)}
	for i := 0; len(stream) > 0; i++ {
		n := copy(d.room(), stream[:min(len(stream), sizes[i%len(sizes)])])
		d.filled(n)
		stream = stream[n:]
		for hungry := false; !hungry; {
			var err error
			if hungry, err = d.decode(r, 0); err != nil {
				return r, err
			}
		}
	}
	return r, nil
}

// decodeWhole is the reference, and reports whether the stream is free of faults.
func decodeWhole(stream []byte) (frames []frame, ok bool) {
	for len(stream) >= headerSize {
		var words [4]uint64
		_, _ = binary.Decode(stream, binary.LittleEndian, &words)
		length, lent := words[3]&^lentFlag, words[3] >= lentFlag
		if lent && (length == 0 || length > longestLoan) || !lent && length > maxBody {
			return frames, false
		}
		size := frameSize(int(length))
		if lent {
			size = headerSize + int(length)
		}
		if size > len(stream) {
			break
		}
		frames = append(frames, frame{btl.Header{A: words[0], B: words[1], C: words[2]}, stream[headerSize:][:length]})
		stream = stream[size:]
	}
	return frames, true
}

func encode(f frame, lent bool) []byte {
	b, length := make([]byte, frameSize(len(f.body))), uint64(len(f.body))
	if lent {
		b, length = b[:headerSize+len(f.body)], length|lentFlag
	}
	putHeader(b, f.header, length)
	copy(b[headerSize:], f.body)
	return b
}

func sameFrames(a, b []frame) bool {
	return slices.EqualFunc(a, b, func(a, b frame) bool { return a.header == b.header && bytes.Equal(a.body, b.body) })
}

func TestFramesSurviveAnyCutIntoReads(t *testing.T) {
	pattern := make([]byte, 2*bufferSize)
	for i := range pattern {
		pattern[i] = byte(i % 251)
	}
	rapid.Check(t, func(t *rapid.T) {
		var (
			frames []frame
			stream []byte
		)
		for i := range rapid.Uint64Range(1, 20).Draw(t, "frames") {
			n := rapid.OneOf(rapid.IntRange(0, 100), rapid.IntRange(maxBody-9, maxBody+9), rapid.IntRange(0, len(pattern)-20)).Draw(t, "length")
			frames = append(frames, frame{btl.Header{A: ^i, B: i, C: uint64(n)}, pattern[i:][:n]})
			stream = append(stream, encode(frames[i], n > maxBody || n > 0 && rapid.Bool().Draw(t, "lent"))...)
		}
		got, err := decodeInPieces(stream, append(rapid.SliceOf(rapid.IntRange(1, bufferSize)).Draw(t, "reads"), 1500)...)
		require.NoError(t, err)
		require.True(t, sameFrames(frames, got.frames))
		require.False(t, got.unaligned)
	})
}

func FuzzFrames(f *testing.F) {
	short := frame{btl.Header{A: 32, B: 3}, []byte("hello")}
	f.Add(slices.Concat(encode(short, false), encode(short, true), encode(frame{}, false), encode(short, false)), uint16(7))
	f.Add(bytes.Repeat([]byte{0xff}, 40), uint16(100))
	f.Add(bytes.Repeat([]byte{0x7f}, 40), uint16(0))
	f.Fuzz(func(t *testing.T, stream []byte, read uint16) {
		want, ok := decodeWhole(stream)
		got, err := decodeInPieces(stream, int(read)+1)
		require.Equal(t, ok, err == nil, "%v", err)
		require.True(t, sameFrames(want, got.frames))
		require.False(t, got.unaligned)
	})
}
