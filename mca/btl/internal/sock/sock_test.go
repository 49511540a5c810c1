package sock

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var secret = [32]byte([]byte("thirty-two bytes that stay home."))

func rank(n int) Config {
	return Config{Rank: n, Size: 3, Secret: secret, OneHost: true, Timeout: time.Minute}
}

func registry(t *testing.T, opts ...mca.Option) *mca.Registry {
	r, err := mca.New(append(opts, mca.Isolated())...)
	require.NoError(t, err)
	return r
}

func listenAs(t *testing.T, config Config, opts ...mca.Option) *Node {
	n, err := Listen(t.Context(), registry(t, opts...), config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = n.Close() }) // The test may have closed it.
	return n
}

// serve returns a channel of the ranks that get in.
func serve(n *Node) <-chan int {
	admitted := make(chan int, 8)
	n.Serve(func(rank int, _ *net.TCPConn) { admitted <- rank })
	return admitted
}

func dial(t *testing.T, from *Node, rank int, addresses ...Address) error {
	route, err := from.Route(rank, slices.Concat(addresses...), true)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	conn, err := from.Dial(ctx, route)
	if err == nil {
		t.Cleanup(func() { conn.Close() })
	}
	return err
}

func connectTo(t *testing.T, n *Node) *net.TCPConn {
	conn, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(n.Address()[0].AddrPort))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

// requireDropped reads until the listener hangs up, and returns what it said.
func requireDropped(t *testing.T, conn net.Conn) []byte {
	said, err := io.ReadAll(conn)
	if err != nil {
		require.ErrorIs(t, err, syscall.ECONNRESET)
	}
	return said
}

func TestOnlyTheRightRankOfTheRightJobAnswers(t *testing.T) {
	otherJob, otherService := rank(1), rank(1)
	otherJob.Secret[31]++
	otherService.Service = Watch
	me, right := listenAs(t, rank(0)), listenAs(t, rank(1))
	admitted := serve(right)
	var wrong []Address
	for _, config := range []Config{otherJob, otherService, rank(2)} {
		n := listenAs(t, config)
		n.Serve(func(int, *net.TCPConn) { t.Errorf("%+v let a rank in", config) })
		wrong = append(wrong, n.Address())
	}

	err := dial(t, me, 1, wrong...)
	for _, a := range wrong {
		require.ErrorContains(t, err, a[0].String()+": answered by another rank, job or program")
	}
	mute := listenAs(t, rank(1))
	require.NoError(t, dial(t, me, 1, append(wrong, mute.Address(), right.Address())...))
	assert.Equal(t, 0, <-admitted)
}

func TestRefusalIsFinal(t *testing.T) {
	me, gone := listenAs(t, rank(0)), listenAs(t, rank(1))
	require.NoError(t, gone.Close())
	require.ErrorIs(t, dial(t, me, 1, gone.Address()), syscall.ECONNREFUSED)
}

func TestRankThatIsSlowToAnswerIsWaitedFor(t *testing.T) {
	impatient := rank(0)
	impatient.Timeout = 2 * tick
	me, slow := listenAs(t, impatient), listenAs(t, rank(1))
	time.AfterFunc(6*tick, func() { serve(slow) })
	require.NoError(t, dial(t, me, 1, slow.Address()))
}

// tap records what passes in each direction.
type tap struct {
	net.Conn
	sent, received bytes.Buffer
}

func (c *tap) Write(b []byte) (int, error) { return io.MultiWriter(&c.sent, c.Conn).Write(b) }
func (c *tap) Read(b []byte) (int, error)  { return io.TeeReader(c.Conn, &c.received).Read(b) }

func TestHandshakeHidesTheSecretAndWorksOnce(t *testing.T) {
	n, me := listenAs(t, rank(1)), rank(0)
	admitted := serve(n)
	first := &tap{Conn: connectTo(t, n)}
	proof, err := me.greet(first, 1)
	require.NoError(t, err)
	_, err = first.Write(proof)
	require.NoError(t, err)
	require.Equal(t, 0, <-admitted)
	assert.NotContains(t, first.sent.String()+first.received.String(), string(secret[:8]))

	again := connectTo(t, n)
	_, err = again.Write(first.sent.Bytes())
	require.NoError(t, err)
	requireDropped(t, again)
	assert.Empty(t, admitted)

	_, err = me.greet(struct {
		io.Reader
		io.Writer
	}{&first.received, io.Discard}, 1)
	require.ErrorIs(t, err, errStranger, "an old challenge passed for a new one")
}

func TestStrayConnectionsAreDroppedAtBoundedCost(t *testing.T) {
	me, n := listenAs(t, rank(0)), listenAs(t, rank(1))
	admitted := serve(n)
	require.NoError(t, connectTo(t, n).Close())
	chatty := connectTo(t, n)
	_, err := chatty.Write(bytes.Repeat([]byte("GET / HTTP/1.1\r\n"), 100))
	require.NoError(t, err)
	assert.Empty(t, requireDropped(t, chatty))

	silent := make([]*net.TCPConn, 3*maxStrangers)
	for i := range silent {
		silent[i] = connectTo(t, n)
	}
	require.NoError(t, dial(t, me, 1, n.Address()))
	assert.Equal(t, 0, <-admitted)
	for _, conn := range silent { // The newest go when their time is up.
		requireDropped(t, conn)
	}
	assert.Empty(t, admitted)
}

func TestLobbyTurnsOutItsOldest(t *testing.T) {
	n, l := listenAs(t, rank(0)), lobby{seats: 2}
	conns := []*net.TCPConn{connectTo(t, n), connectTo(t, n), connectTo(t, n)}
	leave := []func() bool{l.enter(conns[0]), l.enter(conns[1]), l.enter(conns[2])}
	assert.Equal(t, []bool{false, true, true}, []bool{leave[0](), leave[1](), leave[2]()})
	require.ErrorIs(t, conns[0].Close(), net.ErrClosed)
	assert.Zero(t, l.waiting.Len())
}

func TestInterfaceLists(t *testing.T) {
	var host []local
	for _, a := range [][2]string{
		{"lo", "127.0.0.1/8"}, {"eth0", "192.0.2.7/24"}, {"eth0", "2001:db8::7/64"}, {"ib0", "198.51.100.7/24"},
	} {
		host = append(host, local{Prefix: netip.MustParsePrefix(a[1]), device: a[0]})
	}
	const eth4, eth6, ib = "eth0 192.0.2.7/24", "eth0 2001:db8::7/64", "ib0 198.51.100.7/24"
	for _, c := range []struct{ include, exclude, want, notice, err string }{
		{want: eth4 + ", " + eth6 + ", " + ib},
		{include: "ib0", want: ib},
		{include: "192.0.2.0/24, ib0", want: eth4 + ", " + ib},
		{include: "192.0.2.99/24", want: eth4},
		{include: "2001:db8::7", want: eth6},
		{include: "eth0", exclude: "::/0", want: eth4},
		{exclude: "127.0.0.1/8,sppp,eth0", want: ib},
		{include: "lo"},
		{include: "ib0,ib1", want: ib, notice: "btl_tcp_if_include names ib1"},
		{include: "eth", err: "nothing in it matches an interface that is up; this host has lo 127.0.0.1/8, " + eth4},
		{include: "192.0.2.0/33", err: `"192.0.2.0/33" is neither an interface name nor a range`},
		{exclude: "eth0 ib0", err: `"eth0 ib0" is neither`},
	} {
		r := registry(t, mca.Set("btl_tcp_if_include", c.include), mca.Set("btl_tcp_if_exclude", c.exclude))
		s, err := Parameters.Get(r)
		require.NoError(t, err)
		chosen, err := s.choose(host)
		if c.err != "" {
			require.ErrorContains(t, err, c.err)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, c.want, describe(chosen), "%+v", c)
		if notices := r.Notices(); c.notice == "" {
			assert.Empty(t, notices)
		} else if assert.Len(t, notices, 1) {
			assert.Contains(t, notices[0].String(), c.notice)
		}
	}
}

func FuzzHello(f *testing.F) {
	var hello bytes.Buffer
	dialler, listener := rank(0), rank(1)
	_, _ = dialler.greet(struct {
		io.Reader
		io.Writer
	}{new(bytes.Buffer), &hello}, 1)
	f.Add(hello.Bytes())
	f.Add(append(hello.Bytes(), make([]byte, 32)...))
	f.Fuzz(func(t *testing.T, input []byte) {
		conn := struct {
			io.Reader
			io.Writer
		}{bytes.NewReader(input), io.Discard}
		if transcript, from, err := listener.hear(conn); err == nil {
			require.Zero(t, from)
			require.Error(t, transcript.challenge(conn), "a fixed input answered a fresh challenge")
		}
		_ = UnpackAddress(msgbuf.From(input))
	})
}
