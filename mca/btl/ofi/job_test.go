package ofi_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/libfabric"
	"github.com/gomca/gomca/mca/btl/ofi"
	"github.com/gomca/gomca/mpi"
)

const (
	jobRanks = 3
	// large is a number of 8-byte words that no packet holds.
	large = 40_000
	// burst is more than a link has packets or operations for.
	burst = 4 * ofi.OpsPerLink
)

// lengths are the words in the workout's puts and gets.
var lengths = []int{1, ofi.BounceScratch / 8, ofi.BounceScratch/8 + 1, large}

func words(seed, n int) []int64 {
	w := make([]int64, n)
	for i := range w {
		w[i] = int64(seed)<<32 | int64(i+1)
	}
	return w
}

// A workout is one rank's part in a job that uses all that the transport does.
type workout struct {
	ctx            context.Context
	world          *mpi.Comm
	me, next, prev int
}

func work(ctx context.Context, world *mpi.Comm) (err error) {
	ctx, cancel := context.WithTimeout(ctx, watchdog)
	defer cancel()
	me, n := world.Rank(), world.Size()
	w := workout{ctx, world, me, (me + 1) % n, (me + n - 1) % n}
	if transport := world.Transport(w.next); transport != "ofi" {
		return fmt.Errorf("the transport is %s", transport)
	}
	w.messages()
	w.window()
	w.atomics()
	return nil
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func same[T comparable](what string, want, got []T) {
	if !slices.Equal(want, got) {
		panic(fmt.Sprintf("%s of %d elements came wrong", what, len(want)))
	}
}

// messages sends from slices that nothing else refers to, before any receive.
func (w workout) messages() {
	sizes := append(slices.Repeat([]int{0, 1, 500}, burst), large, 4*large)
	var sends []mpi.Request
	for i, n := range sizes {
		sends = append(sends, mpi.Isend(w.world, words(i+w.me, n), w.next, 0))
	}
	runtime.GC()
	for i, n := range sizes {
		got := make([]int64, n)
		must(mpi.Recv(w.ctx, w.world, got, w.prev, 0))
		same("a message", words(i+w.prev, n), got)
	}
	check(mpi.WaitAll(w.ctx, sends...))
	if mpi.Send(w.ctx, w.world, []struct{ P *int }{{}}, w.next, 0) == nil {
		panic("a pointer was sent")
	}
}

func (w workout) window() {
	win := must(mpi.NewWindow[int64](w.ctx, w.world, 1+large))
	// Notes of each width: the adapter carries 16 or 48 bits of one, or none.
	for i, n := range append(lengths, 0) {
		for _, note := range []uint64{7, 1 << 20, 1 << 60} {
			seed := i + int(note%100)
			check(win.PutNotify(w.ctx, words(seed+w.me, n), w.next, 1, note))
			same("a note", []uint64{note}, []uint64{must(win.WaitNotification(w.ctx))})
			same("a notified put", words(seed+w.prev, n), win.Local()[1:][:n])
			check(win.Fence(w.ctx))
		}
		check(win.Put(w.ctx, words(w.me, n), w.next, 1))
		check(win.Fence(w.ctx))
		same("a put", words(w.prev, n), win.Local()[1:][:n])
		got := make([]int64, n)
		check(win.Get(w.ctx, got, w.next, 1))
		same("a get", words(w.me, n), got)
		check(win.Fence(w.ctx))
	}

	var sent, noted []uint64
	for i := range uint64(burst) {
		check(win.PutNotify(w.ctx, words(0, 1), w.next, 1, i))
		sent = append(sent, i)
	}
	for range burst {
		noted = append(noted, must(win.WaitNotification(w.ctx)))
	}
	slices.Sort(noted)
	same("a burst of notes", sent, noted)
	check(win.Fence(w.ctx))

	// Many puts are under way from one buffer.
	const part = large / 20
	src := words(w.me, part)
	for i := range 20 {
		check(win.Iput(src, w.next, 1+i*part))
	}
	must(mpi.FetchAdd(w.ctx, win, 1, w.next, 0))
	check(win.Fence(w.ctx))
	same("puts and an addition", append([]int64{1}, slices.Repeat(words(w.prev, part), 20)...), win.Local())
	check(win.Close())
}

// atomicRounds is how often each rank but the owner does each atomic operation.
const atomicRounds = 16

// atomics has the owner's processor change a word without pause, while its peers do
// so through the transport.
func (w workout) atomics() {
	const sum, token, done, ordered = 0, 1, 2, 3
	win := must(mpi.NewWindow[int64](w.ctx, w.world, large))
	add := must(win.Accumulator(w.ctx, mpi.Sum))
	// Whatever is swapped in is swapped out once, or is there at the end.
	var added, swapped int64
	round := func() {
		found := must(mpi.FetchAdd(w.ctx, win, 1, 0, sum))
		if added++; must(mpi.CompareAndSwap(w.ctx, win, found+1, found+2, 0, sum)) == found+1 {
			added++
		}
		swapped += added - must(mpi.Swap(w.ctx, win, added, 0, token))
	}
	if w.me == 0 {
		for i := 1; must(mpi.FetchAdd(w.ctx, win, 0, 0, done)) < int64(w.world.Size()-1); i++ {
			if round(); i%1024 == 0 {
				check(w.ctx.Err())
				runtime.Gosched()
			}
		}
	} else {
		for range atomicRounds {
			round()
		}
		for i := range int64(3) {
			check(add.Accumulate(w.ctx, []int64{1}, 0, ordered+w.me))
			same("a read after an accumulate", []int64{i + 1}, []int64{must(mpi.FetchAdd(w.ctx, win, 0, 0, ordered+w.me))})
		}
		must(mpi.FetchAdd(w.ctx, win, 1, 0, done))
	}
	want, got := []int64{added, swapped}, make([]int64, 2)
	check(mpi.Allreduce(w.ctx, w.world, want, want, mpi.Sum))
	check(win.Get(w.ctx, got, 0, sum))
	same("the outcome of atomic operations", want, got)
	check(win.Close())
}

// totals adds up what the modules logged as they closed.
func totals(t *testing.T, log string) map[string]int {
	sums := map[string]int{}
	counts := regexp.MustCompile(`(bytes_read|bytes_written|writes_with_data|atomics)=(\d+)`).FindAllStringSubmatch(log, -1)
	require.Len(t, counts, 4*jobRanks, log)
	for _, count := range counts {
		sums[count[1]] += must(strconv.Atoi(count[2]))
	}
	return sums
}

// requireNative checks that the workout's large messages, puts and gets were the
// provider's reads and writes. Where a burst finds no room, frames may carry it.
func requireNative(t *testing.T, log string, withData, withAtomics bool) {
	t.Helper()
	accessed := 0
	for _, n := range lengths {
		accessed += 8 * n
	}
	sums := totals(t, log)
	assert.GreaterOrEqual(t, sums["bytes_read"], jobRanks*(8*5*large+accessed))
	assert.Greater(t, sums["bytes_written"], jobRanks*(4*accessed+8*large))
	assert.Equal(t, withData, sums["writes_with_data"] > 0)
	if withAtomics {
		assert.GreaterOrEqual(t, sums["atomics"], (jobRanks-1)*3*atomicRounds)
	} else {
		assert.Zero(t, sums["atomics"])
	}
	assert.NotContains(t, log, "WARN")
}

const rankVariable = "GOMCA_TEST_OFI_RANK"

func TestMain(m *testing.M) {
	if os.Getenv(rankVariable) == "" {
		os.Exit(m.Run())
	}
	if fate := os.Getenv(fateVariable); fate != "" {
		outlive(fate)
		return
	}
	terms := make(chan os.Signal, 1)
	signal.Notify(terms, unix.SIGTERM)
	before := signalActions()
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		// Libraries that libfabric loads, and its shm provider, take these signals.
		if !faults() {
			return errors.New("no fault")
		}
		check(unix.Kill(os.Getpid(), unix.SIGTERM))
		<-terms
		err := work(ctx, world)
		same("the table of signal handlers", before, signalActions())
		return err
	})
}

func faults() (recovered bool) {
	defer func() { recovered = recover() != nil }()
	var nowhere *bool
	return !*nowhere
}

func signalActions() [][4]uint64 {
	actions := make([][4]uint64, 32)
	for sig := range actions {
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), 0, uintptr(unsafe.Pointer(&actions[sig])), 8, 0, 0)
	}
	return actions
}

// A runner runs this program as a job, with more in its environment, and returns the output.
type runner func(t *testing.T, settings ...string) (string, error)

func TestAJobOfProcesses(t *testing.T) {
	long(t)
	using(t, "")
	mcarun := testenv.Build(t, "cmd/mcarun")
	run := func(t *testing.T, settings ...string) (string, error) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*watchdog)
		defer cancel()
		cmd := exec.CommandContext(ctx, mcarun, "-n", strconv.Itoa(jobRanks), "--keep-going", os.Args[0])
		cmd.Env = append(os.Environ(), rankVariable+"=1", "GOMCA_MCA_btl=ofi,self", "GOMCA_MCA_btl_base_verbose=info",
			"GOMCA_MCA_btl_ofi_library="+libfabric.Path())
		cmd.Env = append(cmd.Env, settings...)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	const include = "GOMCA_MCA_btl_ofi_provider_include="

	t.Run("a death under shm", func(t *testing.T) { deaths(t, run) })

	for _, provider := range []string{rxm, "shm", direct()} {
		t.Run(provider, func(t *testing.T) {
			log, err := run(t, include+provider)
			require.NoError(t, err, log)
			assert.Contains(t, log, "provider "+provider+" of libfabric")
			requireNative(t, log, true, provider != direct())
		})
	}
	t.Run("without RDMA", func(t *testing.T) {
		log, err := run(t, include+direct(), "GOMCA_MCA_btl_ofi_rdma=false")
		require.NoError(t, err, log)
		assert.Equal(t, map[string]int{"bytes_read": 0, "bytes_written": 0, "writes_with_data": 0, "atomics": 0}, totals(t, log))
	})
	t.Run("FI_PROVIDER leaves nothing", func(t *testing.T) {
		log, err := run(t, "FI_PROVIDER=nosuch")
		require.Error(t, err)
		assert.Contains(t, log, `no provider fits among FI_PROVIDER="nosuch"`)
	})
}
