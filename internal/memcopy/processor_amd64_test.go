package memcopy

import "testing"

// onEachProcessor runs a test with this processor's choices, and with those for an older one.
func onEachProcessor(t *testing.T, test func(*testing.T)) {
	t.Helper()
	if stringsPay {
		t.Run("strings", test)
		stringsPay = false
		defer func() { stringsPay = true }()
	}
	t.Run("vectors", test)
}
