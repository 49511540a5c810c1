package msgbuf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

func message(tb testing.TB, b *Buffer) []byte {
	tb.Helper()
	data, err := b.Bytes()
	require.NoError(tb, err)
	return data
}

// packEveryType packs what testdata/v1.msgbuf holds.
func packEveryType() *Buffer {
	b := New().PackByte(0xfe).PackBool(true).PackInt32(-2).PackUint32(0x01020304).
		PackInt64(math.MinInt64).PackUint64(0x0102030405060708).PackInt128(Int128{Lo: 1, Hi: -2}).
		PackFloat32(1.5).PackFloat64(math.Pi).PackString("nœud").PackString("").
		PackBuffer(New().PackInt(7)).PackRef(bytes.Repeat([]byte{9}, 200))
	_, _ = Pack(b, []int32{1, -1})
	_, _ = Pack(b, []float64{})
	_, _ = Pack(b, []Int128{{Lo: 3, Hi: 4}})
	return b
}

func TestVersion1IsWrittenAndReadAsEver(t *testing.T) {
	golden, err := os.ReadFile("testdata/v1.msgbuf")
	require.NoError(t, err)
	assert.Equal(t, golden, message(t, packEveryType()))

	b := From(golden)
	assert.Equal(t, []any{
		byte(0xfe), true, int32(-2), uint32(0x01020304),
		int64(math.MinInt64), uint64(0x0102030405060708), Int128{Lo: 1, Hi: -2},
		float32(1.5), math.Pi, "nœud", "",
		7, bytes.Repeat([]byte{9}, 200), []int32{1, -1}, []float64{}, []Int128{{Lo: 3, Hi: 4}},
	}, []any{
		b.UnpackByte(), b.UnpackBool(), b.UnpackInt32(), b.UnpackUint32(),
		b.UnpackInt64(), b.UnpackUint64(), b.UnpackInt128(),
		b.UnpackFloat32(), b.UnpackFloat64(), b.UnpackString(), b.UnpackString(),
		b.UnpackBuffer().UnpackInt(), b.UnpackBytes(), UnpackSlice[int32](b), UnpackSlice[float64](b), UnpackSlice[Int128](b),
	})
	require.NoError(t, b.End())
}

func TestBigEndianValuesAreReversedByWord(t *testing.T) {
	values := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, 1), 0x0a0b0c0d)
	reverseWords(values, 4)
	assert.Equal(t, le.AppendUint32(le.AppendUint32(nil, 1), 0x0a0b0c0d), values)
}

func TestBadMessagesAreDiagnosed(t *testing.T) {
	header := []byte{magic, Version}
	with := func(items ...byte) []byte { return slices.Concat(header, items) }
	huge := binary.AppendUvarint(nil, 1<<62)
	for name, c := range map[string]struct {
		message []byte
		unpack  func(*Buffer)
		want    Error
	}{
		"empty":         {nil, nil, Error{0, "a header", "0 bytes", ErrBadData}},
		"other data":    {[]byte("GET /"), nil, Error{0, "the mark 0xb5", "0x47", ErrBadData}},
		"newer version": {[]byte{magic, 2}, nil, Error{1, "format version 1", "version 2", ErrVersion}},
		"newer nested version": {with(byte(TypeBuffer), 2, magic, 9), func(b *Buffer) { b.UnpackBuffer() },
			Error{1, "format version 1", "version 9", ErrVersion}},
		"no item": {header, func(b *Buffer) { b.UnpackInt() },
			Error{2, "int64", "the end of the message", ErrShort}},
		"cut value": {with(byte(TypeInt32), 1, 2), func(b *Buffer) { b.UnpackInt32() },
			Error{3, "1 of int32", "2 bytes", ErrShort}},
		"cut count": {with(byte(TypeString), 0x80), func(b *Buffer) { b.UnpackString() },
			Error{3, "a count", "the end of the message", ErrShort}},
		"wrong type": {with(byte(TypeByte), 1, byte(TypeBool), 1), func(b *Buffer) { b.UnpackByte(); b.UnpackString() },
			Error{4, "string", "bool", ErrBadData}},
		"unknown type": {with(0x55), func(b *Buffer) { b.UnpackByte() },
			Error{2, "byte", "unknown type 0x55", ErrBadData}},
		"huge string": {append(with(byte(TypeString)), huge...), func(b *Buffer) { b.UnpackString() },
			Error{2, "a string of 4611686018427387904 bytes", "0 bytes", ErrShort}},
		"huge run": {append(with(byte(TypeInt64|runFlag)), huge...), func(b *Buffer) { UnpackSlice[int64](b) },
			Error{12, "4611686018427387904 of int64", "0 bytes", ErrShort}},
		"overflowing count": {binary.AppendUvarint(with(byte(TypeString)), math.MaxUint64), func(b *Buffer) { b.UnpackString() },
			Error{3, "a count", "a number too large for one", ErrBadData}},
		"huge record count": {message(t, New().PackInt(1<<40).PackByte(1)), func(b *Buffer) { b.UnpackCount() },
			Error{2, "a count of 0 to 2", "1099511627776", ErrBadData}},
		"items left over": {with(byte(TypeByte), 1), nil,
			Error{2, "the end of the message", "byte", ErrBadData}},
	} {
		t.Run(name, func(t *testing.T) {
			b := From(c.message)
			if c.unpack != nil {
				c.unpack(b)
			}
			assert.Equal(t, &c.want, b.End())
			assert.ErrorIs(t, b.Err(), ErrBadData)
		})
	}
}

func TestTheFirstErrorStaysUntilCleared(t *testing.T) {
	b := New().PackInt32(5).PackString("x")
	assert.Empty(t, b.UnpackString())
	first := b.Err()
	require.ErrorIs(t, first, ErrBadData)
	assert.Zero(t, b.UnpackInt32())
	b.PackInt(1).Fail(io.EOF)
	assert.Same(t, first, b.UnpackBuffer().Err())
	assert.Same(t, first, New().PackBuffer(b).Err())

	b.ClearErr()
	assert.Equal(t, int32(5), b.UnpackInt32())
	assert.Equal(t, "x", b.UnpackString())
	require.NoError(t, b.End())

	b = From([]byte{magic, Version + 1, byte(TypeByte), 1})
	b.ClearErr()
	require.ErrorIs(t, b.Err(), ErrVersion)
}

func TestAShortMessageYieldsWhatItHolds(t *testing.T) {
	b := New()
	_, err := Pack(b, []int32{1, 2, 3})
	require.NoError(t, err)
	data := message(t, b)

	for cut, want := range map[int][]int32{0: {1, 2, 3}, 1: {1, 2}, 5: {1}} {
		dst := make([]int32, 5)
		n, err := Unpack(From(data[:len(data)-cut]), dst)
		require.ErrorIs(t, err, ErrShort)
		assert.Equal(t, want, dst[:n])
	}
}

func TestALongStringYieldsItsPrefix(t *testing.T) {
	b := New()
	n, err := b.PackStrings([]string{"ab", "abcdef", "z"})
	require.NoError(t, err)
	assert.Equal(t, 3, n)

	dst := make([]string, 3)
	n, err = b.UnpackStrings(dst, 4)
	require.ErrorIs(t, err, ErrNoRoom)
	assert.Equal(t, []string{"ab", "abcd"}, dst[:n])

	b.ClearErr()
	n, err = b.UnpackStrings(dst, 4)
	require.ErrorIs(t, err, ErrShort)
	assert.Equal(t, []string{"z"}, dst[:n])
}

func TestAFixedBufferTakesWhatFits(t *testing.T) {
	b := NewFixed(20)
	n, err := Pack(b, []int32{1, 2, 3, 4, 5, 6})
	assert.Equal(t, 4, n)
	assert.Equal(t, &Error{2, "room for 26 bytes", "18 of 20 free", ErrNoRoom}, err)
	b.ClearErr()
	assert.Equal(t, []int32{1, 2, 3, 4}, UnpackSlice[int32](From(message(t, b))))

	b.Reset()
	n, err = b.PackStrings([]string{"0123456789", "0123456789"})
	assert.Equal(t, 1, n)
	require.ErrorIs(t, err, ErrNoRoom)

	b.Reset()
	require.NoError(t, b.PackRef(make([]byte, 16)).Err())
	require.ErrorIs(t, b.PackByte(1).Err(), ErrNoRoom)
	require.ErrorIs(t, NewFixed(20).PackRef(make([]byte, 17)).Err(), ErrNoRoom)
}

func TestBadParameters(t *testing.T) {
	require.ErrorIs(t, NewFixed(-1).Err(), ErrBadParam)
	b := New().PackString("x")
	b.UnpackStringMax(-1)
	require.ErrorIs(t, b.Err(), ErrBadParam)
	_, err := Receive(bytes.NewReader(nil), -1)
	require.ErrorIs(t, err, ErrBadParam)
}

func TestAFreedOrNilBufferIsAnError(t *testing.T) {
	freed := New().PackInt(1)
	require.NoError(t, freed.Free())
	freed.Reset()
	freed.ClearErr()
	assert.Zero(t, freed.PackInt(2).UnpackInt())

	for _, b := range []*Buffer{freed, nil} {
		_, packErr := Pack(b, []byte{1})
		_, unpackErr := Unpack(b, []byte{0})
		_, bytesErr := b.Bytes()
		for _, err := range []error{packErr, unpackErr, bytesErr, b.Err(), b.End(), b.Send(io.Discard), b.Clone().Err(), b.Free(), New().PackBuffer(b).Err()} {
			require.ErrorIs(t, err, ErrBadBuffer)
		}
	}
}

func TestAnEmptiedBufferIsStillUsable(t *testing.T) {
	var b Buffer
	for i := range 3 {
		assert.Equal(t, i, b.PackInt(i).UnpackInt())
		require.NoError(t, b.End())
	}
}

func TestReferencesAreNotCopied(t *testing.T) {
	raw := []byte("abc")
	b := Wrap(raw).PackInt32(1)
	raw[0] = 'X'
	chunks, err := b.Chunks()
	require.NoError(t, err)
	assert.Same(t, &raw[0], &chunks[1][0])

	clone := b.Clone()
	raw[1] = 'Y'
	assert.Equal(t, []byte("Xbc"), clone.UnpackBytes())
	assert.Equal(t, []byte("XYc"), b.UnpackBytes())
}

func TestBytesThatOthersSeeAreNeverOverwritten(t *testing.T) {
	received := append(make([]byte, 0, 64), message(t, New().PackInt(1))...)
	before := slices.Clone(received[:64])
	b := From(received)
	b.PackInt(2)
	b = From(received)
	b.Reset()
	b.PackInt(3)
	assert.Equal(t, before, received[:64])

	outer := New().PackBuffer(New().PackInt(4)).PackInt(5)
	inner := outer.UnpackBuffer()
	outer.UnpackBuffer()
	outer.ClearErr()
	assert.Equal(t, 5, outer.UnpackInt())
	outer.Reset()
	outer.PackString("overwrites the nested buffer, if it can")
	assert.Equal(t, 4, inner.UnpackInt())
}

func TestReuseAllocatesNothing(t *testing.T) {
	var b, inner Buffer
	values, raw := make([]float64, 1000), make([]byte, 100)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		b.Reset()
		inner.Reset()
		_, _ = Pack(b.PackInt(1).PackBuffer(inner.PackInt32(2)).PackString("x"), values)
		data, _ := b.Bytes()

		in := From(data)
		if in.UnpackInt() != 1 || in.UnpackBuffer().UnpackInt32() != 2 || in.UnpackString() != "x" {
			t.Fail()
		}
		if n, _ := Unpack(in, values); n != len(values) {
			t.Fail()
		}
		b.PackRef(raw)
	}))
}

func TestAStreamCarriesWholeMessages(t *testing.T) {
	var stream bytes.Buffer
	large := bytes.Repeat([]byte("large"), 100_000)
	require.NoError(t, Wrap(large).Send(&stream))
	require.NoError(t, New().Send(&stream))

	in := iotest.HalfReader(&stream)
	b, err := Receive(in, 1<<20)
	require.NoError(t, err)
	assert.Equal(t, large, b.UnpackBytes())
	b, err = Receive(in, 1<<20)
	require.NoError(t, err)
	require.NoError(t, b.End())
	_, err = Receive(in, 1<<20)
	assert.Equal(t, io.EOF, err)
}

func TestABadStreamIsDiagnosed(t *testing.T) {
	var stream bytes.Buffer
	require.NoError(t, New().PackString("some text").Send(&stream))
	sent := stream.Bytes()

	for cut := 1; cut < len(sent); cut++ {
		_, err := Receive(bytes.NewReader(sent[:cut]), 100)
		require.ErrorIs(t, err, ErrShort)
	}
	_, err := Receive(bytes.NewReader(sent), 5)
	require.ErrorIs(t, err, ErrNoRoom)

	broken := errors.New("broken")
	_, err = Receive(io.MultiReader(bytes.NewReader(sent[:10]), iotest.ErrReader(broken)), 100)
	require.ErrorIs(t, err, broken)
}

func TestAClaimedLengthAllocatesNothing(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Receive(bytes.NewReader(le.AppendUint64(nil, 1<<30)), math.MaxInt)
	b := From(binary.AppendUvarint([]byte{magic, Version, byte(TypeInt64 | runFlag)}, 1<<27))
	UnpackSlice[int64](b)
	runtime.ReadMemStats(&after)

	require.ErrorIs(t, err, ErrShort)
	require.ErrorIs(t, b.Err(), ErrShort)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<16))
}

func TestTheManualQuotesTheExamples(t *testing.T) {
	testenv.Quotes(t, "../../docs/msgbuf.md", "example_test.go")
}
