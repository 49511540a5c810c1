package simd

import "testing"

// eachLevel runs a test with each set of instructions that the processor has.
func eachLevel(t *testing.T, test func(*testing.T)) {
	has512, has2 := useAVX512, useAVX2
	defer func() { useAVX512, useAVX2 = has512, has2 }()
	if has512 {
		t.Run("AVX-512", test)
	}
	if useAVX512 = false; has2 {
		t.Run("AVX2", test)
	}
	useAVX2 = false
	t.Run("plain", test)
}
