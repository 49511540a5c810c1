package sysv

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv/sandbox"
)

func TestSweepRemovesOnlyOurUnmarkedSegments(t *testing.T) {
	sandbox.Run(t, "", func() {
		get := func(key, size, mode int) int {
			id, err := unix.SysvShmGet(key, size, unix.IPC_CREAT|unix.IPC_EXCL|mode)
			require.NoError(t, err)
			return id
		}
		const key = keySignature << 16
		leftover, attached := get(key, signedSize(5000), 0o600), get(key+1, signedSize(1), 0o600)
		_, err := unix.SysvShmAttach(attached, 0, 0)
		require.NoError(t, err)
		anotherUsers := get(key+2, signedSize(1), 0o600)
		_, err = unix.SysvShmCtl(anotherUsers, unix.IPC_SET, &unix.SysvShmDesc{Perm: unix.SysvIpcPerm{Uid: 65534, Mode: 0o600}})
		require.NoError(t, err)
		spared := []int{
			attached, anotherUsers, get(key+3, 4096, 0o600), get(key+4, signedSize(1), 0o660),
			get(1234, signedSize(1), 0o600), get(unix.IPC_PRIVATE, signedSize(1), 0o600),
		}

		removed, err := component{}.Sweep(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 1, removed)
		var st unix.SysvShmDesc
		_, err = unix.SysvShmCtl(leftover, unix.IPC_STAT, &st)
		assert.True(t, isGone(err))
		for _, id := range spared {
			_, err = unix.SysvShmCtl(id, unix.IPC_STAT, &st)
			require.NoError(t, err)
			assert.Less(t, int(st.Perm.Mode), 0o1000, "marked for removal")
		}
	})
}
