package field_test

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gomca/gomca/mad/field"
)

func all() (fields []field.Field) {
	for l := range field.Layouts() {
		fields = slices.AppendSeq(fields, l.Fields())
	}
	return fields
}

func TestEveryFieldLiesWithinItsLayout(t *testing.T) {
	for l := range field.Layouts() {
		_, err := l.Dump(make([]byte, l.Size()))
		require.NoError(t, err, l)
		for f := range l.Fields() {
			if !f.IsArray() {
				assert.LessOrEqual(t, f.Offset()%8+f.Bits(), 64, "%s.%s spans nine bytes", l, f)
			}
		}
	}
}

func TestSetChangesOnlyItsOwnBits(t *testing.T) {
	numbers := slices.DeleteFunc(all(), field.Field.IsArray)
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.SampledFrom(numbers).Draw(t, "field")
		need := (f.Offset() + f.Bits() + 7) / 8
		b := rapid.SliceOfN(rapid.Byte(), need, need+9).Draw(t, "buffer")
		v := rapid.Uint64Max(f.Max()).Draw(t, "value")
		want := new(big.Int).SetBytes(b)
		for i := range f.Bits() {
			want.SetBit(want, 8*len(b)-f.Offset()-f.Bits()+i, uint(v>>i&1))
		}
		require.NoError(t, f.Set(b, v))
		require.Equal(t, want.FillBytes(make([]byte, len(b))), b)
		got, err := f.Get(b)
		require.NoError(t, err)
		require.Equal(t, v, got)
	})
}

func TestValueTooWideIsRefusedAndChangesNothing(t *testing.T) {
	b := make([]byte, 256)
	for _, f := range all() {
		if f.IsArray() {
			require.ErrorIs(t, f.SetBytes(b, bytes.Repeat([]byte{1}, f.Bits()/8+1)), field.ErrRange, f)
		} else if f.Bits() < 64 {
			require.ErrorIs(t, f.Set(b, f.Max()+1), field.ErrRange, f)
		}
	}
	assert.Equal(t, make([]byte, 256), b)
}

func TestMisuseIsAnError(t *testing.T) {
	_, err := field.PortInfoLID.Get(make([]byte, 17))
	require.ErrorIs(t, err, field.ErrShort)
	_, err = field.PathRecordDGID.Get(make([]byte, 64))
	require.ErrorIs(t, err, field.ErrKind)
	_, err = field.PortInfoLMC.Bytes(make([]byte, 64))
	require.ErrorIs(t, err, field.ErrKind)
}

func TestDumpHidesKeys(t *testing.T) {
	b := make([]byte, 64)
	require.NoError(t, field.PortInfoMKey.Set(b, 0xfeedface))
	dump, err := field.PortInfo.Dump(b)
	require.NoError(t, err)
	assert.NotContains(t, dump, "feedface")
}

func FuzzPrintable(f *testing.F) {
	for _, seed := range []string{"node01 HCA-1", "a\x1b[2Jb\n", "\u202eevil", "\xff\xfe", "n\u0153ud \ufffd"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		out := field.Printable(s)
		require.True(t, utf8.ValidString(out))
		for _, r := range out {
			require.True(t, strconv.IsPrint(r), "%q", r)
		}
		require.Equal(t, out, field.Printable(out))
	})
}

func Example() {
	portInfo := make([]byte, field.PortInfo.Size())
	_ = field.PortInfoLinkWidthActive.Set(portInfo, 2)
	fmt.Println(field.PortInfoLinkWidthActive.Format(portInfo))
	fmt.Println(field.PortInfoLMC.Set(portInfo, 8))

	f, _ := field.PortInfo.Lookup("smlid")
	fmt.Println(f, f.Offset(), f.Bits())
	// Output:
	// 4X <nil>
	// field LMC: value too wide: 8 does not fit 3 bits
	// SMLid 144 16
}
