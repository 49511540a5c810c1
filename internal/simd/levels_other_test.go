//go:build !amd64

package simd

import "testing"

func eachLevel(t *testing.T, test func(*testing.T)) { t.Run("plain", test) }
