package shmem

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAForeignFileLastsAsLongAsItsOwner(t *testing.T) {
	for name, end := range map[string]func(*Foreign) error{
		"it closes": (*Foreign).Close,
		"it dies":   func(f *Foreign) error { return unix.Close(f.fd) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			sweep := func() {
				_, err := SweepDir(dir)
				require.NoError(t, err)
			}
			f, err := NewForeign(dir)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(f.Path(), []byte{1}, 0o600))
			sweep()
			require.NoError(t, f.Reserve())
			require.NoError(t, end(f))
			sweep()
			assert.NoError(t, os.Remove(dir), "it is not empty")
		})
	}
}
