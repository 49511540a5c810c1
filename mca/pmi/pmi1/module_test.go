package pmi1

import (
	"bufio"
	"io"
	"net"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca"
)

// scripted returns a connection to a launcher that gives one reply to each
// request and then hangs up, and a channel that is closed if that orphans the rank.
func scripted(t *testing.T, replies ...string) (*conn, <-chan struct{}) {
	ours, theirs := net.Pipe()
	t.Cleanup(func() { ours.Close() })
	go func() {
		defer theirs.Close()
		for requests := bufio.NewScanner(theirs); requests.Scan() && len(replies) > 0; replies = replies[1:] {
			_, _ = io.WriteString(theirs, replies[0]+"\n")
		}
	}()
	orphaned := make(chan struct{})
	return newConn(ours, func() { close(orphaned) }), orphaned
}

func TestBadRepliesAreErrors(t *testing.T) {
	const ready, maxes, store = "cmd=response_to_init rc=0", "cmd=maxes vallen_max=1024", "cmd=my_kvsname kvsname=job"
	for want, replies := range map[string][]string{
		"init: connection to the launcher": {},
		"the launcher refused: rc=-1":      {"cmd=response_to_init rc=-1"},
		"in place of maxes":                {ready, "cmd=barrier_out"},
		"vallen_max":                       {ready, "cmd=maxes"},
		"no room":                          {ready, "cmd=maxes vallen_max=2", store},
		"not put by gomca":                 {ready, maxes, store, "cmd=get_result rc=0 value="},
		"illegal base64":                   {ready, maxes, store, "cmd=get_result rc=0 value=.!!"},
		"the launcher refused: rc=1":       {ready, maxes, store, "cmd=get_result value=+AAAA", "cmd=get_result rc=1"},
	} {
		c, _ := scripted(t, replies...)
		m, err := join(t.Context(), c, 0, 2)
		if err == nil {
			_, err = m.Get(t.Context(), 1, "key")
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyAHangUpWithinTheJobOrphansTheRank(t *testing.T) {
	c, orphaned := scripted(t, "cmd=response_to_init")
	m, err := join(t.Context(), c, 0, 2)
	require.NoError(t, err)
	require.Error(t, m.Fence(t.Context()))
	<-orphaned

	c, orphaned = scripted(t, "cmd=response_to_init", "cmd=finalize_ack")
	m, err = join(t.Context(), c, 0, 2)
	require.NoError(t, err)
	require.NoError(t, m.Close())
	<-c.hungUp
	select {
	case <-orphaned:
		t.Error("a rank that had finalized was ended")
	default:
	}
}

func TestTheChildOfARankLeavesItsOwnDescriptorsAlone(t *testing.T) {
	file, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer file.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	defer unix.Close(pair[0])
	defer unix.Close(pair[1])
	for _, fd := range []int{int(file.Fd()), pair[0], 9999} {
		t.Setenv("PMI_FD", strconv.Itoa(fd))
		_, err := component{}.RuntimeQuery(t.Context(), "")
		require.ErrorIs(t, err, mca.ErrDeclined)
		assert.ErrorContains(t, err, "child of a rank")
	}
}
