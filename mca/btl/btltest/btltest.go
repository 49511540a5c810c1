// Package btltest is the suite that every transport passes:
//
//	func TestConformance(t *testing.T) { btltest.Run(t, "mine") }
//
// Each case is named for the rule that it checks. Most run their ranks in the
// test's process. Those about dead peers start the test binary again, with the
// calling test alone selected, so Run should come early in that test.
package btltest

import (
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	_ "github.com/gomca/gomca/mca/btl/self" // Every rank must reach itself.
	"github.com/gomca/gomca/mca/msgbuf"
	_ "github.com/gomca/gomca/mca/shmem/memfd" // Alloc needs segments.
)

// watchdog turns a hang into a failure.
const watchdog = time.Minute

// Run checks the named component, which the test must have imported. The options
// go to each rank's registry.
func Run(t *testing.T, component string, opts ...mca.Option) {
	s := suite{component: component, test: t.Name(), options: append([]mca.Option{mca.Set("btl", component+",self")}, opts...)}
	if os.Getenv(childVariable) == s.test {
		s.serveAsChild(t)
	}
	for _, c := range cases {
		if c.apart && component == "self" {
			continue
		}
		t.Run(c.rule, func(t *testing.T) {
			running := goleak.IgnoreCurrent()
			t.Cleanup(func() { goleak.VerifyNone(t, running) })
			ctx, cancel := context.WithTimeout(t.Context(), watchdog)
			defer cancel()
			c.check(ctx, t, s)
		})
	}
}

type suite struct {
	component, test string
	options         []mca.Option
}

var cases = []struct {
	rule  string
	apart bool // it needs two ranks
	check func(context.Context, *testing.T, suite)
}{
	{"FramesArriveWholeAndInOrder", false, framesInOrder},
	{"BackPressureLosesNothing", true, backPressure},
	{"GatheredFramesGoUnasked", false, gatheredFrames},
	{"FramesCostNoAllocation", false, noAllocation},
	{"MessagesOfAnyLengthArrive", false, anyLength},
	{"AllocatedMemoryTravels", false, allocatedMemory},
	{"ReceiverMayTakeLess", false, shortAccept},
	{"SleeperIsWoken", false, sleeperWoken},
	{"WithdrawnMessageNeverArrives", false, withdrawn},
	{"PutAndGetNeedNoHelp", false, putAndGet},
	{"NotificationFollowsItsData", false, notification},
	{"AtomicsLoseNoUpdate", false, atomics},
	{"BadAccessIsRefused", false, badAccess},
	{"AccessToLostPeerFails", true, accessToLostPeer},
	{"CloseDeliversWhatWasSent", true, closeDelivers},
	{"CloseLeavesNoDescriptor", false, noDescriptors},
	{"KilledPeerIsReported", true, killedPeer},
	{"StoppedPeerIsNotDead", true, stoppedPeer},
}

// Connect opens n ranks in this process, with no parameters but the options',
// and closes them when the test ends. Setup may be nil.
func Connect(tb testing.TB, n int, setup func(*btl.Endpoint), opts ...mca.Option) []*btl.Endpoint {
	tb.Helper()
	ranks, exchange := make([]*btl.Endpoint, n), Exchange(n)
	var group errgroup.Group
	for rank := range n {
		group.Go(func() (err error) {
			ranks[rank], err = open(tb, btl.Config{Rank: rank, Size: n, Exchange: exchange[rank], Setup: setup}, opts)
			return err
		})
	}
	require.NoError(tb, group.Wait())
	return ranks
}

func open(tb testing.TB, config btl.Config, opts []mca.Option) (*btl.Endpoint, error) {
	r, err := mca.New(append([]mca.Option{mca.Isolated()}, opts...)...)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(tb.Context(), watchdog)
	defer cancel()
	e, err := btl.Open(ctx, r, config)
	if err == nil {
		tb.Cleanup(func() {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			_ = e.Close(ctx) // The case may have closed it, or its peers.
		})
	}
	return e, err
}

// Exchange returns a Config.Exchange for each of n ranks in this process.
func Exchange(n int) []btl.Exchange {
	type round struct {
		parts []*msgbuf.Buffer
		left  int
		full  chan struct{}
	}
	var (
		mu      sync.Mutex
		current *round
	)
	all := make([]btl.Exchange, n)
	for rank := range all {
		all[rank] = func(ctx context.Context, mine *msgbuf.Buffer) ([]*msgbuf.Buffer, error) {
			mu.Lock()
			if current == nil {
				current = &round{make([]*msgbuf.Buffer, n), n, make(chan struct{})}
			}
			r := current
			r.parts[rank] = mine
			if r.left--; r.left == 0 {
				current = nil
				close(r.full)
			}
			mu.Unlock()
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case <-r.full:
			}
			parts := slices.Clone(r.parts)
			for i, part := range parts {
				parts[i] = part.Clone()
			}
			return parts, nil
		}
	}
	return all
}

// connect opens up to n ranks, and checks that the component carries their frames.
func (s suite) connect(t *testing.T, n int, setup func(*btl.Endpoint), opts ...mca.Option) []*btl.Endpoint {
	if s.component == "self" {
		n = 1
	}
	ranks := Connect(t, n, setup, slices.Concat(s.options, opts)...)
	require.Equal(t, s.component, ranks[0].Peer(n-1).Transport())
	return ranks
}

// pair returns two ranks, which for self are the same.
func (s suite) pair(t *testing.T, setup func(*btl.Endpoint), opts ...mca.Option) (a, b *btl.Endpoint) {
	ranks := s.connect(t, 2, setup, opts...)
	return ranks[0], ranks[len(ranks)-1]
}

// noise returns n bytes that depend on the seed.
func noise(seed uint64, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16), byte(seed >> 24)}).Read(b)
	return b
}

func locked(e *btl.Endpoint, f func()) {
	e.Lock()
	defer e.Unlock()
	f()
}

// await makes progress until ready, which is called with the endpoint locked.
func await(ctx context.Context, e *btl.Endpoint, ready func() bool) error {
	e.Lock()
	defer e.Unlock()
	return e.WaitUntil(ctx, ready)
}

// outcome is a completion that can be received from.
type outcome chan error

func (o outcome) Complete(err error) { o <- err }

// wait makes no progress: that is left to the framework.
func (o outcome) wait(ctx context.Context) error {
	select {
	case err := <-o:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
