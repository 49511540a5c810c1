//go:build !mcalite

package dl

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv"
)

func buildLibrary(tb testing.TB) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "libtest.so")
	out, err := exec.CommandContext(tb.Context(), testenv.Program(tb, "gcc"), "-shared", "-fPIC", "-o", path,
		"-Wl,--version-script=testdata/lib.map", "testdata/lib.c").CombinedOutput()
	require.NoError(tb, err, "%s", out)
	return path
}

func lookup(tb testing.TB, lib *Library, name string) Func {
	tb.Helper()
	f, err := lib.Func(name)
	require.NoError(tb, err)
	return f
}

func TestLibrary(t *testing.T) {
	path := buildLibrary(t)
	before := readActions()
	lib, err := Open("libmissing.so.0", path)
	require.NoError(t, err)
	assert.Equal(t, path, lib.Name())

	t.Run("signals are kept", func(t *testing.T) {
		require.Equal(t, before, readActions())
		KeepSignals(func() {
			lookup(t, lib, "take_signals").Call()
			assert.NotEqual(t, before, readActions())
		})
		require.Equal(t, before, readActions())

		var nowhere *int
		assert.Panics(t, func() { *nowhere = 1 })
		terms := make(chan os.Signal, 1)
		signal.Notify(terms, unix.SIGTERM)
		defer signal.Stop(terms)
		require.NoError(t, unix.Kill(os.Getpid(), unix.SIGTERM))
		<-terms
	})

	t.Run("every count of arguments arrives in order", func(t *testing.T) {
		digits, misalignment := lookup(t, lib, "digits"), lookup(t, lib, "misalignment")
		args, want := []uintptr{0}, uintptr(0)
		for n := range uintptr(MaxDirectArgs) {
			args[0] = n
			assert.Equal(t, want, digits.Call(args...))
			assert.Equal(t, want, digits.Direct(args...))
			assert.Equal(t, want, digits.Hot(true, args...))
			assert.Zero(t, misalignment.Direct(args...)|misalignment.Hot(true, args...))
			args, want = append(args, n+1), want<<4|(n+1)
		}
		assert.Panics(t, func() { digits.Direct(args...) })
		assert.Zero(t, testing.AllocsPerRun(100, func() { digits.Direct(2, 3, 4); digits.Hot(true, 2, 3, 4) }))
	})

	t.Run("a poll ends with a result or its last retry", func(t *testing.T) {
		memory := Alloc(4)
		defer Free(memory)
		calls := At[int32](memory)
		for _, run := range []func(*Poll){(*Poll).Hot, (*Poll).Direct} {
			for _, c := range []struct{ retries, calls, result int32 }{{0, 1, again}, {1, 2, again}, {2, 3, 0x45}, {9, 3, 0x45}} {
				*calls = 0
				poll := Poll{Func: lookup(t, lib, "busy"), Args: [...]uintptr{memory, 3, 4, 5}, Retries: int(c.retries)}
				run(&poll)
				assert.Equal(t, []int32{c.calls, c.result}, []int32{*calls, int32(poll.Result)})
			}
		}
	})

	t.Run("hot calls survive collections and the profiler", func(t *testing.T) {
		if pprof.StartCPUProfile(io.Discard) == nil {
			defer pprof.StopCPUProfile()
		}
		digits := lookup(t, lib, "digits")
		var stop atomic.Bool
		var callers sync.WaitGroup
		for _, neverWaits := range []bool{true, true, false, false} {
			callers.Go(func() {
				for !stop.Load() {
					if got := digits.Hot(neverWaits, 8, 1, 2, 3, 4, 5, 6, 7, 8); got != 0x12345678 {
						t.Errorf("got %#x", got)
						return
					}
				}
			})
		}
		for range 10 {
			runtime.GC()
		}
		stop.Store(true)
		callers.Wait()
	})

	t.Run("a Go variable can be a result", func(t *testing.T) {
		var v int32
		lookup(t, lib, "store").Call(uintptr(unsafe.Pointer(&v)), 7)
		assert.Equal(t, int32(7), v)
	})

	t.Run("symbols have versions", func(t *testing.T) {
		old, err := lib.VersionedFunc("answer", "V1")
		require.NoError(t, err)
		assert.Equal(t, int32(1), int32(old.Call()))
		assert.Equal(t, int32(2), int32(lookup(t, lib, "answer").Call()))
		_, err = lib.VersionedFunc("answer", "V3")
		require.ErrorContains(t, err, "answer@V3")
		_, err = lib.Func("question")
		require.ErrorContains(t, err, "question")
	})
}

func TestNotifyDuringKeepSignalsSurvives(t *testing.T) {
	signal.Ignore(unix.SIGUSR2)
	got := make(chan os.Signal, 1)
	KeepSignals(func() { signal.Notify(got, unix.SIGUSR2) })
	defer signal.Stop(got)
	now := readActions()
	assert.Equal(t, now[unix.SIGSEGV].handler, now[unix.SIGUSR2].handler)
}

func TestOpenNamesEveryAttempt(t *testing.T) {
	_, err := Open("libmissing.so.0", "libabsent.so.0")
	require.ErrorContains(t, err, "libmissing.so.0")
	require.ErrorContains(t, err, "libabsent.so.0")
}

func TestStrings(t *testing.T) {
	s := CString("héllo")
	defer Free(s)
	assert.Equal(t, "héllo", GoString(s))
	assert.Empty(t, GoString(0))
	assert.Nil(t, Slice[byte](0, 3))
}

func BenchmarkCall(b *testing.B) {
	lib, err := Open(buildLibrary(b))
	require.NoError(b, err)
	f := lookup(b, lib, "misalignment")
	b.Run("Call", func(b *testing.B) {
		for b.Loop() {
			f.Call(1, 2, 3, 4, 5, 6)
		}
	})
	b.Run("Hot", func(b *testing.B) {
		for b.Loop() {
			f.Hot(true, 1, 2, 3, 4, 5, 6)
		}
	})
	b.Run("Direct", func(b *testing.B) {
		for b.Loop() {
			f.Direct(1, 2, 3, 4, 5, 6)
		}
	})
}
