package main

import (
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/mcarun"
)

func TestJob(t *testing.T) {
	heat := mcarun.Build(t, "examples/heat")
	picture := filepath.Join(t.TempDir(), "heat.png")
	// A size that neither 3 nor 4 divides gives strips of unequal heights.
	args := []string{"-size", "41", "-tolerance", "0.05", "-o", picture}
	result := regexp.MustCompile(`settled in \d+ steps\nchecksum [0-9a-f]{16}\n`)
	serial := result.FindString(heat.Run(t, 1, args...))
	require.NotEmpty(t, serial)

	sameBits := func(t *testing.T, p mcarun.Program, transport string, ranks int) {
		out := p.With("btl", transport+",self").Run(t, ranks, args...)
		assert.Contains(t, out, "ranks over "+transport)
		assert.Contains(t, out, serial)
	}
	t.Run("3 ranks", func(t *testing.T) { sameBits(t, heat, "sm", 3) })
	t.Run("4 ranks", func(t *testing.T) { sameBits(t, heat, "sm", 4) })
	t.Run("tcp", func(t *testing.T) { sameBits(t, heat, "tcp", 4) })
	t.Run("ofi", func(t *testing.T) {
		testenv.Program(t, "fi_info") // It comes with libfabric.
		for _, provider := range []string{"", "shm"} {
			sameBits(t, heat.With("btl_ofi_provider_include", provider), "ofi", 4)
		}
	})

	t.Run("picture", func(t *testing.T) {
		f, err := os.Open(picture)
		require.NoError(t, err)
		defer f.Close()
		img, err := png.Decode(f)
		require.NoError(t, err)
		assert.Equal(t, color.RGBA{255, 255, 255, 255}, img.At(12, 13), "the hottest heater")
		assert.Equal(t, color.RGBA{0, 0, 0, 255}, img.At(40, 40), "a corner")
	})
	t.Run("fewer rows than ranks", func(t *testing.T) {
		assert.Contains(t, heat.Fail(t, 3, "-size", "2"), "at least the number of ranks")
	})
}

func TestSteadyStateSolvesLaplacesEquation(t *testing.T) {
	const size = 30
	s := newStrip(size, 0, 1)
	for s.step() > 1e-12 {
		continue
	}
	for i := size; i < len(s.now)-size; i++ {
		if x := i % size; x > 0 && x < size-1 && !s.heated[i] {
			require.Positive(t, s.now[i])
			require.InDelta(t, 0, s.now[i-1]+s.now[i+1]+s.now[i-size]+s.now[i+size]-4*s.now[i], 1e-10)
		}
	}
}
