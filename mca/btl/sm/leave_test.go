package sm

import (
	"bytes"
	"context"
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/btltest"
)

type completion func(error)

func (f completion) Complete(err error) { f(err) }

// The sender pushes into memory from Alloc, and the receiver closes in the middle.
func TestNothingIsWrittenToARankThatHasLeft(t *testing.T) {
	const size, page = 16 << 20, 4096
	src := bytes.Repeat([]byte{1}, size)
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	for range 10 {
		tickets := make(chan btl.Ticket, 1)
		ranks := btltest.Connect(t, 2, func(e *btl.Endpoint) {
			e.Handle(btl.FirstKind, func(from *btl.Peer, _ btl.Header, body []byte) {
				ticket, _ := from.DecodeTicket(body)
				tickets <- ticket
			})
		}, mca.Set("btl", "sm,self"))
		sender, receiver := ranks[0], ranks[1]
		dst, err := receiver.Alloc(size)
		require.NoError(t, err)
		written := func() (n int) {
			for n < size && dst[n] != 0 {
				n += page
			}
			return n
		}

		sender.Lock()
		sender.Peer(1).Offer(btl.Header{A: uint64(btl.FirstKind)}, src, completion(func(error) {}))
		sender.Unlock()
		ticket, atCompletion := <-tickets, 0
		receiver.Lock()
		receiver.Peer(0).Accept(ticket, dst, completion(func(error) { atCompletion = written() }))
		receiver.Unlock()
		for written() == 0 {
			time.Sleep(leaveNap)
		}
		_, _ = receiver.Close(expired), sender.Close(expired) // The transfer is cut short.
		assert.Equal(t, atCompletion, written())
		require.NoError(t, receiver.Free(dst))
	}
}

func TestLeaveDoesNotWaitForADeadWriter(t *testing.T) {
	bell, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	defer unix.Close(bell)
	m := &module{header: new(header), job: &btl.Job{Rank: 3}, bell: bell}
	toDead := &link{m: m, header: new(header), bell: unix.SockaddrUnix{Name: "@gomca-sm-" + rand.Text()}}
	fromDead := &link{m: &module{header: toDead.header}, header: m.header, rank: 3}

	require.True(t, fromDead.BeginWrite())
	toDead.Leave()
	assert.False(t, fromDead.BeginWrite())
}
