package ofi

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/fabric"
)

// A guard keeps a rank from hanging on the shm provider, whose queues all ranks
// write to and none repairs. A rank that dies can leave its neighbours
//
//   - an entry that is never finished, or a send that is never answered, with all
//     later traffic behind it. So from a death on, a rank keeps sending to itself.
//     If that stops working it gives up all its peers, and shows that on its doorplate.
//   - a spin lock that is held. A call into the provider then never returns, and has
//     the goroutine and the endpoint's lock. All that is left is to end the process.
//
// Time is counted in ticks that this process has seen, so that it may be stopped.
type guard struct {
	m     *module
	limit time.Duration

	// The guard's goroutine sets these, for poll.
	ticked atomic.Bool
	lost   atomic.Int64 // one more than the first rank that may have done damage

	self    fabric.Addr
	probing bool // a probe is due or under way
	posted  bool
	waited  int // ticks, for that probe
	probes  atomic.Int64
	jammed  bool // the provider is used no more

	done    chan struct{}
	running sync.WaitGroup
}

// ticksPerLimit divides the time that a jam must last.
const ticksPerLimit = 16

var errPeerJammed = errors.New("it has given up libfabric's shm provider, which a lost rank left jammed")

func newGuard(m *module, limit time.Duration) *guard {
	return &guard{m: m, limit: limit, self: fabric.AddrUnknown, done: make(chan struct{})}
}

func (g *guard) start() error {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("make a socket to watch the peers with: %w", err)
	}
	links := slices.DeleteFunc(slices.Clone(g.m.links), func(l *link) bool { return l == nil })
	g.running.Go(func() {
		defer unix.Close(socket)
		g.watch(links, socket)
	})
	return nil
}

func (g *guard) stop() {
	close(g.done)
	g.running.Wait()
}

// watch runs beside the module, since that may be stuck.
func (g *guard) watch(links []*link, socket int) {
	ticker := time.NewTicker(g.limit / ticksPerLimit)
	defer ticker.Stop()
	var knocking atomic.Bool
	for killed, waited := -1, 0; ; {
		select {
		case <-g.done:
			return
		case <-ticker.C:
		}
		if killed < 0 {
			if i := slices.IndexFunc(links, func(l *link) bool { return l.bell.killed(socket) }); i >= 0 {
				killed = links[i].rank
				g.suspect(killed)
			}
		}
		g.ticked.Store(true)
		switch {
		case killed < 0:
		case !knocking.Swap(true):
			waited = 0
			g.running.Go(func() {
				_, _ = g.m.cq.FD() // It waits for any call into the provider, and makes none.
				knocking.Store(false)
			})
		case waited < ticksPerLimit:
			waited++
		default:
			fmt.Fprintf(os.Stderr, "gomca: rank %d ends: libfabric's shm provider has not returned from a call in %v (btl_ofi_shm_timeout), "+
				"as when rank %d died holding one of its locks; btl sm survives that\n", g.m.job.Rank, g.limit, killed)
			os.Exit(1) //nolint:gocritic // nothing deferred matters any more
		}
	}
}

func (g *guard) suspect(rank int) { g.lost.CompareAndSwap(0, int64(rank)+1) }

// dropped is told of a peer that was given up with transmits under way. Nothing
// takes back a read but to call the provider no more.
func (g *guard) dropped(rank int, reading bool) {
	if g.suspect(rank); reading {
		g.giveUp()
	}
}

// poll is part of the module's.
func (g *guard) poll() {
	if g.ticked.Load() {
		g.ticked.Store(false)
		g.tick()
	}
	if g.probing && !g.posted {
		g.posted = g.probe() == nil // An error that lasts is a jam.
	}
}

func (g *guard) tick() {
	for _, l := range g.m.links {
		if l != nil && l.bell.state.Load() == gaveUp {
			l.fail(errPeerJammed)
		}
	}
	if g.probing = !g.jammed && g.lost.Load() != 0; g.probing {
		if g.waited++; g.waited > ticksPerLimit {
			g.giveUp()
		}
	}
}

// probe sends this rank a message that is too short for a packet. To complete, it
// must pass the queue of commands and then that of answers.
func (g *guard) probe() (err error) {
	m := g.m
	if g.self == fabric.AddrUnknown {
		if g.self, err = m.av.Insert(m.name); err != nil {
			return err
		}
	}
	msg := fabric.Msg{Bufs: [][]byte{m.scratchAt(0)[:1]}, Peer: g.self, ID: classProbe << classShift}
	return m.ep.SendMsg(&msg, fabric.FlagCompletion|fabric.FlagDeliveryComplete)
}

func (g *guard) probeReturned() {
	g.probing, g.posted, g.waited = false, false, 0
	g.probes.Add(1)
}

func (g *guard) giveUp() {
	g.jammed, g.probing = true, false
	g.m.bell.state.Store(gaveUp)
	g.m.failAll(fmt.Errorf("the loss of rank %d has left libfabric's shm provider jammed; btl sm survives that", g.lost.Load()-1))
}
