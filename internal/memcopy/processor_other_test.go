//go:build !amd64

package memcopy

import "testing"

func onEachProcessor(t *testing.T, test func(*testing.T)) {
	t.Helper()
	test(t)
}
