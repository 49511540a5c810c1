package mpi

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestValueDecodersAreBounded(t *testing.T) {
	var decoders gobDecoders[string]
	decode := func(variant int, text string) {
		var out bytes.Buffer
		stream := gob.NewEncoder(&out)
		require.NoError(t, stream.Encode(make([]boxed[string], variant)))
		length := binary.LittleEndian.AppendUint32(nil, uint32(out.Len()))
		require.NoError(t, stream.Encode(boxed[string]{text}))
		var box boxed[string]
		require.NoError(t, decoders.decode(&box, append(length, out.Bytes()...)))
		require.Equal(t, text, box.Value)
	}
	decode(0, strings.Repeat("x", maxKept))
	assert.Empty(t, decoders.primed)
	for variant := range 3 * maxDecoders {
		decode(variant, "first")
		decode(variant, "second")
		assert.LessOrEqual(t, len(decoders.primed), maxDecoders)
	}
}

func TestValueCutShortCostsItsDecoder(t *testing.T) {
	var (
		encoder  gobEncoder[[]string]
		decoders gobDecoders[[]string]
	)
	data, err := encoder.encode(&boxed[[]string]{[]string{"a", "b"}}, false)
	require.NoError(t, err)
	for n := range data {
		require.Error(t, decoders.decode(new(boxed[[]string]), data[:n]))
		assert.Empty(t, decoders.primed)
		require.NoError(t, decoders.decode(new(boxed[[]string]), data))
		if n+1 < encoder.valueStart {
			clear(decoders.primed) // The next is refused before a decoder sees it.
		}
	}
}
