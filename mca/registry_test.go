package mca_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/spf13/viper"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
)

func TestRegistriesShareNothing(t *testing.T) {
	a, b := registry(t, "one_fast_limit=1"), registry(t, "one_quick_limit=2")
	for r, want := range map[*mca.Registry]int{a: 1, b: 2} {
		d, err := one.Component(t.Context(), r, "fast")
		require.NoError(t, err)
		assert.Equal(t, want, d.limit.Get())
		again, _ := one.Component(t.Context(), r, "quick")
		assert.Same(t, d, again)
	}
}

func TestDefaultIsOneRegistry(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	a, err := mca.Default()
	require.NoError(t, err)
	b, _ := mca.Default()
	assert.Same(t, a, b)
}

func TestTheHostsViperIsASource(t *testing.T) {
	v := viper.New()
	v.Set("btl.base.window", "2k")
	r, err := mca.New(mca.Isolated(), mca.WithViper(v))
	require.NoError(t, err)
	window, err := common.Get(r)
	require.NoError(t, err)
	assert.Equal(t, 2048, window.Get())
}

func TestSetComesBeforeUse(t *testing.T) {
	r := registry(t)
	require.NoError(t, r.Set("btl_base_window", "2k"))
	window, err := common.Get(r)
	require.NoError(t, err)
	assert.Equal(t, 2048, window.Get())
	require.ErrorIs(t, r.Set("btl_base_window", "4k"), base.ErrFixed)
}

func TestBadNamesPanic(t *testing.T) {
	assert.Panics(t, func() { mca.NewFramework[*device]("one", api, "") })
	assert.Panics(t, func() { mca.NewFramework[*device]("two_words", api, "") })
	for _, name := range []string{"fast", "quick", "base", "", "Fast", "a_b"} {
		assert.Panics(t, func() { one.Register(name, newDevice(0)) }, name)
	}
}

func TestMisspeltNameWarnsOnceFromEverySource(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.conf")
	require.NoError(t, os.WriteFile(path, []byte("pml = ob1\nbtl_fast_limt = 1\n"), 0o644))
	var args mca.Args
	require.NoError(t, args.Add("btl_fast_limt", "3"))
	r, err := mca.New(mca.Isolated(), mca.WithFiles(path), mca.WithArgs(args),
		mca.WithEnviron([]string{"OMPI_MCA_btl_fast_limt=2", "OMPI_MCA_btl=mid", "OMPI_MCA_btl_slow_limit=1", "OMPI_MCA_one_mid_limit=1"}))
	require.NoError(t, err)
	assert.Equal(t, `btl_fast_limt = "3" from command line is ignored: did you mean btl_fast_limit?
btl_fast_limt = "2" from environment (OMPI_MCA_btl_fast_limt) is ignored: did you mean btl_fast_limit?
btl_fast_limt = "1" from file (`+path+`:2) is ignored: did you mean btl_fast_limit?`, lines(r.Notices()))
	assert.Empty(t, r.Notices())
	assert.Contains(t, lines(r.Unused()), `pml = "ob1" from file (`+path+`:1) is unused`)
}

func TestAgreedIgnoresSpelling(t *testing.T) {
	texts := func(settings ...string) string {
		agreed, err := registry(t, settings...).Agreed()
		require.NoError(t, err)
		var pairs []string
		for _, s := range agreed {
			pairs = append(pairs, s.Name+"="+s.Text)
		}
		return strings.Join(pairs, " ")
	}
	want := "btl=fast,mid btl_base_window=1024 btl_fast_priority=50 btl_mid_priority=30 btl_slow_priority=auto"
	assert.Equal(t, want, texts("btl=mid, quick", "btl_base_window=1k"))
	assert.Equal(t, want, texts("btl=^slow,openib", "btl_fast_limit=1"))

	_, err := registry(t, "one_mid_limit=x").Agreed()
	require.ErrorContains(t, err, "one_mid_limit")
}

func TestVerbosityGovernsTheLog(t *testing.T) {
	for verbosity, want := range map[string]string{
		"none": "", "error": "E", "component": "QE", "warn": "QEW", "info": "QEWI", "trace": "QEWID",
	} {
		var log bytes.Buffer
		r, err := mca.New(mca.Isolated(), mca.Set("one_base_verbose", verbosity), mca.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		require.NoError(t, err)
		s, err := one.Query(t.Context(), r, "")
		require.NoError(t, err)
		logger := s.Offers[0].Component.params.Logger()
		logger.Error("E")
		logger.Warn("W")
		logger.Info("I")
		logger.Debug("D")
		got := strings.Repeat("Q", strings.Count(log.String(), "msg=query mca=one component=fast outcome=chosen"))
		for _, letter := range []string{"E", "W", "I", "D"} {
			got += strings.Repeat(letter, strings.Count(log.String(), "msg="+letter+" mca=one_fast"))
		}
		assert.Equal(t, want, got, verbosity)
	}
}

var racing = mca.NewFramework[*device]("racing", api, "Gains components while in use")

var racers atomic.Int32

// A Set either takes effect or fails, whatever else is going on.
func TestConcurrentUse(t *testing.T) {
	r := registry(t, "btl_fast_limt=1")
	var wg sync.WaitGroup
	var set, told atomic.Int32
	for range 16 {
		wg.Go(func() { racing.Register(fmt.Sprint("c", racers.Add(1)), newDevice(1)) })
		wg.Go(func() {
			if err := r.Set("btl_base_window", "7"); err == nil {
				set.Add(1)
			} else {
				assert.ErrorIs(t, err, base.ErrFixed)
			}
		})
		wg.Go(func() {
			s, err := btl.Query(t.Context(), r, "")
			if assert.NoError(t, err) {
				assert.Equal(t, 4096, s.Offers[0].Component.limit.Get())
			}
			told.Add(int32(len(r.Notices())))
			_, err = r.Describe(t.Context(), "racing")
			assert.NoError(t, err)
		})
	}
	wg.Wait()
	window, err := common.Get(r)
	require.NoError(t, err)
	assert.Equal(t, set.Load() > 0, window.Get() == 7)
	assert.EqualValues(t, 1, told.Load())
}

var extensible = mca.NewFramework[*device]("ext", api, "Takes components from outside")

// discoverOutsiders finds one component of each kind, and makes Close report
// the path that it was given.
func discoverOutsiders(_ context.Context, d mca.Discovery) []mca.External[*device] {
	d.Registry.OnClose(func() error { return errors.New(strings.Join(d.Path, "+")) })
	described := func(decl base.Decl) func(*mca.Params) *device {
		return func(p *mca.Params) *device {
			p.Declare(decl)
			return newDevice(60)(p)
		}
	}
	good := mca.External[*device]{Name: "good"}
	if d.Allows("good") {
		good.New = described(base.Decl{Name: "depth", Type: base.TypeInt, Default: "3", Level: 4})
	}
	return []mca.External[*device]{
		good,
		{Name: "hung", Err: errors.New("no answer")},
		{Name: "linked", New: newDevice(99)},
		{Name: "sloppy", New: described(base.Decl{Name: "depth", Type: "float", Level: 4})},
	}
}

func init() {
	extensible.Register("linked", newDevice(10))
	extensible.AddDiscoverer(discoverOutsiders)
}

func TestDiscoveredComponentsTakePartLikeOthers(t *testing.T) {
	r := registry(t, "mca_base_plugin_path=/a:/b,/c", "ext_good_depth=5")
	assert.Equal(t, "ext: a plugin is ignored: linked is already registered", lines(r.Notices()))
	s, err := extensible.Query(t.Context(), r, "")
	require.NoError(t, err)
	assert.Equal(t, `good: chosen: priority 60
linked: outranked: priority 10, below good at 60
hung: unavailable: failed to load: no answer
sloppy: unavailable: failed to load: declaration of ext_sloppy_depth: no type "float"`, lines(s.Verdicts()))

	info, err := extensible.Describe(t.Context(), r)
	require.NoError(t, err)
	depth := info.Components[0].Params[1]
	assert.Equal(t, "ext_good_depth 5 program", fmt.Sprint(depth.FullName, " ", depth.Value, " ", depth.Source))
	require.EqualError(t, r.Close(), "/a+/b+/c")
	require.NoError(t, r.Close())
}

func TestDiscoveryWaitsForItsFramework(t *testing.T) {
	r := registry(t, "mca_base_plugin_path=/a", "pml=ob1", "ext_linked_limit=1")
	_, err := r.Agreed()
	require.NoError(t, err)
	assert.Empty(t, r.Notices())
	require.NoError(t, r.Close(), "the discoverer has run")
}

func TestExcludedPluginIsLeftAlone(t *testing.T) {
	s, err := extensible.Query(t.Context(), registry(t, "mca_base_plugin_path=/a", "ext=^good,hung,sloppy"), "")
	require.NoError(t, err)
	assert.Equal(t, "linked", offered(s))
}

// BenchmarkStart is what a rank does with the registry before it opens anything.
func BenchmarkStart(b *testing.B) {
	environ := []string{"HOME=" + b.TempDir(), "OMPI_MCA_btl=fast,mid", "OMPI_MCA_num_procs=2", "OMPI_MCA_initial_wdir=/"}
	b.ReportAllocs()
	for b.Loop() {
		r, err := mca.New(mca.WithEnviron(environ))
		require.NoError(b, err)
		_, err = btl.Query(b.Context(), r, "")
		require.NoError(b, err)
		_, err = r.Agreed()
		require.NoError(b, err)
		require.Empty(b, r.Notices())
	}
}
