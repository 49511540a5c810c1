package pmiwire

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestReadTakesWhatServersSend(t *testing.T) {
	r := NewReader(strings.NewReader("cmd=barrier_out\n" +
		"cmd=get_result rc=-1 msg=key was not found value=unknown\n" +
		"rc=0  cmd=get_result value=a+b/c== \r\n"))
	m, err := r.Read()
	require.NoError(t, err)
	assert.True(t, m.OK())
	m, err = r.Read()
	require.NoError(t, err)
	assert.False(t, m.OK())
	m, err = r.Read()
	require.NoError(t, err)
	assert.Equal(t, "get_result", m.Cmd)
	assert.Equal(t, "a+b/c==", m.Words["value"])
	_, err = m.Int("value")
	require.ErrorIs(t, err, ErrMalformed)
	_, err = r.Read()
	assert.ErrorIs(t, err, io.EOF)
}

func TestReadRefusesBadInput(t *testing.T) {
	for input, want := range map[string]string{
		"hello\n":                           "no cmd",
		strings.Repeat("x", 2*MaxLine):      "longer than",
		"cmd=a payload=-1\n":                "not a size",
		"cmd=a payload=1073741825\n":        "not a size",
		"cmd=a payload=1073741824\nthe end": "EOF",
	} {
		_, err := NewReader(strings.NewReader(input)).Read()
		assert.ErrorContains(t, err, want)
	}
}

func TestPartsSurviveTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 0, 300)).Draw(t, "parts")
		m, err := NewReader(bytes.NewReader(WithPayload("all", Join(parts)))).Read()
		require.NoError(t, err)
		got, err := Split(m.Payload, len(parts))
		require.NoError(t, err)
		for i := range parts {
			require.Equal(t, string(parts[i]), string(got[i]))
		}
		_, err = Split(m.Payload, len(parts)+1)
		require.ErrorIs(t, err, ErrMalformed)
		_, err = Split(append(m.Payload, 0), len(parts))
		require.ErrorIs(t, err, ErrMalformed)
	})
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("cmd=put kvsname=a key=b value=c\n"))
	f.Add(WithPayload("allgather_result", Join([][]byte{{1, 2}, nil})))
	f.Fuzz(func(t *testing.T, input []byte) {
		for r := NewReader(bytes.NewReader(input)); ; {
			m, err := r.Read()
			if err != nil {
				return
			}
			require.NotEmpty(t, m.Cmd)
			if parts, err := Split(m.Payload, 2); err == nil {
				require.LessOrEqual(t, len(Join(parts)), len(m.Payload))
			}
		}
	})
}
