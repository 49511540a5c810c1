package bridge

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
	"github.com/gomca/gomca/mca/msgbuf"
)

// linked is what the toy declares when it is not in a plugin.
var linked = mca.NewGroup("linked", func(p *mca.Params) []base.Info { newToy(p); return p.Params() })

func TestAPluginIsListedLikeALinkedComponent(t *testing.T) {
	info, err := toys.Describe(t.Context(), registry(t, install(t, "good")))
	require.NoError(t, err)
	require.Len(t, info.Components, 1)
	c := info.Components[0]
	assert.Equal(t, []string{"fine"}, c.Aliases)
	assert.Equal(t, mca.Versions{MCA: mca.ArchitectureVersion(), API: toys.API(), Component: mca.Version{Major: 3, Minor: 2, Release: 1}}, c.Versions)
	assert.Equal(t, "7", c.Params[0].Value)

	want, err := linked.Get(registry(t, ""))
	require.NoError(t, err)
	require.Len(t, c.Params[1:], len(want))
	for i, p := range c.Params[1:] {
		want[i].Synonyms = []string{"toy_fine_" + p.Name}
		assert.Equal(t, want[i].Decl, p.Decl)
		assert.Equal(t, want[i].Value, p.Value)
	}
}

func TestThePluginGetsTheHostsValuesWithTheirSources(t *testing.T) {
	t.Setenv("GOMCA_MCA_toy_good_size", "1") // which the plugin inherits, and must not read
	file := filepath.Join(t.TempDir(), "params.conf")
	require.NoError(t, os.WriteFile(file, []byte("toy_good_priority = 9\ntoy_fine_size = 8k\n"), 0o600))
	dir := install(t, "good")

	s, err := toys.Query(t.Context(), registry(t, dir, mca.WithFiles(file)), "a hint")
	require.NoError(t, err)
	assert.Equal(t, 9, s.Offers[0].Priority)
	assert.Regexp(t, `^hint "a hint", requested false, toy_good_size = "8.*" from file \(`+file+`:2\)$`, s.Offers[0].Detail)
	assert.Contains(t, verdicts(t, registry(t, dir, mca.Set("toy", "good")))["good"], "requested true")
}

func TestBadValuesFailTheSelection(t *testing.T) {
	dir := install(t, "good")
	for name, value := range map[string]string{"toy_good_size": "2m", "toy_good_mood": "fussy", "mca_base_plugin_timeout": "soon"} {
		_, err := toys.Query(t.Context(), registry(t, dir, mca.Set(name, value)), "")
		require.ErrorAs(t, err, new(*base.ValueError), name)
		require.NotContains(t, err.Error(), "no component can run", name)
	}
}

func TestDeclinesFindingsAndNoticesReachTheHost(t *testing.T) {
	r := registry(t, install(t, "good"), mca.Set("toy_good_mood", "shy"))
	assert.Equal(t, "unavailable: too shy", verdicts(t, r)["good"])
	assert.Empty(t, r.Notices())
	assert.Equal(t, []mca.Finding{{Severity: mca.Warning, Text: "good: worn"}}, r.CheckHost(t.Context(), "toy"))
	assert.Equal(t, []mca.Notice{{Text: "the toy squeaks"}}, r.Notices())
}

func TestErrorsKeepTheirTextAndKind(t *testing.T) {
	c := remote(t, registry(t, install(t, "good")), "good")
	_, err := c.Call(t.Context(), "Fail", nil)
	require.EqualError(t, err, "the toy is broken: no such file or directory")
	for _, kind := range []error{errBroken, syscall.ENOENT, fs.ErrNotExist} {
		require.ErrorIs(t, err, kind)
	}
	require.NotErrorIs(t, err, mca.ErrDeclined)

	assert.True(t, c.Has("Fail"))
	assert.False(t, c.Has("Fly"))
	_, err = c.Call(t.Context(), "Fly", nil)
	require.ErrorIs(t, err, errors.ErrUnsupported)
}

func echo(ctx context.Context, c *Remote, data []byte, copies int) (*msgbuf.Buffer, error) {
	return c.Call(ctx, "Echo", msgbuf.Wrap(data).PackInt(copies))
}

func TestLargeMessagesPassUpToAParameter(t *testing.T) {
	dir := install(t, "good")
	c := remote(t, registry(t, dir), "good")
	sizes := []int{5 << 20, 100 << 20}
	if testenv.Race {
		sizes = sizes[:1] // the detector needs gigabytes for the other
	}
	for _, size := range sizes {
		data := bytes.Repeat([]byte("abcd"), size/4)
		results, err := echo(t.Context(), c, data, 1)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(data, results.UnpackBytes()))
	}

	c = remote(t, registry(t, dir, mca.Set("mca_base_plugin_max_message", "1m")), "good")
	_, err := echo(t.Context(), c, make([]byte, 1<<20), 0)
	require.ErrorContains(t, err, "exceeds mca_base_plugin_max_message")
	_, err = echo(t.Context(), c, make([]byte, 1<<19), 3)
	require.ErrorContains(t, err, "the reply exceeds mca_base_plugin_max_message")
	_, err = echo(t.Context(), c, nil, 1)
	require.NoError(t, err)
}

func TestAContextEndsACallAndNotThePlugin(t *testing.T) {
	c := remote(t, registry(t, install(t, "good"), mca.Set("mca_base_plugin_call_timeout", "1ms")), "good")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := c.Await(ctx, "Wait", nil)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	_, err = c.RuntimeQuery(t.Context(), "")
	require.NoError(t, err)

	_, err = c.Call(t.Context(), "Wait", nil)
	require.ErrorContains(t, err, "did not answer Wait within 1ms (mca_base_plugin_call_timeout)")
}

func TestObjectsAreClosedOrAbandoned(t *testing.T) {
	dir := install(t, "good")
	r := registry(t, dir)
	c := remote(t, r, "good")
	open := func(name string) *Object {
		results, err := c.Call(t.Context(), "Open", msgbuf.New().PackString(filepath.Join(dir, name)))
		require.NoError(t, err)
		return c.Import(results)
	}
	closed, abandoned := open("closed"), open("abandoned")
	_, err := closed.Call(t.Context(), "Close", nil)
	require.NoError(t, err)
	_, err = closed.Call(t.Context(), "Close", nil)
	require.ErrorIs(t, err, fs.ErrClosed)
	assert.FileExists(t, filepath.Join(dir, "abandoned"))

	require.NoError(t, r.Close())
	assert.NoFileExists(t, filepath.Join(dir, "abandoned"))
	_, err = abandoned.Call(t.Context(), "Close", nil)
	require.ErrorIs(t, err, fs.ErrClosed)
}

func TestPrintingDoesNoHarmAndIsLogged(t *testing.T) {
	var log bytes.Buffer
	r := registry(t, install(t, "chatty"), mca.Set("mca_base_plugin_verbose", "warn"), mca.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	assert.Contains(t, verdicts(t, r)["chatty"], "chosen")
	require.NoError(t, r.Close())
	assert.Contains(t, log.String(), `line="a line"`)
	assert.Contains(t, log.String(), `line="and half a line"`)
}

func TestEveryFieldOfADeclarationCrosses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sent base.Decl
		for field, value := range reflect.ValueOf(&sent).Elem().Fields() {
			if field.IsExported() {
				value.Set(reflect.ValueOf(map[reflect.Kind]any{
					reflect.String: rapid.String().Draw(t, field.Name), reflect.Bool: rapid.Bool().Draw(t, field.Name),
					reflect.Int: rapid.Int().Draw(t, field.Name), reflect.Int64: rapid.Int64().Draw(t, field.Name),
					reflect.Slice: rapid.SliceOfN(rapid.String(), 1, 3).Draw(t, field.Name),
				}[value.Kind()]).Convert(field.Type))
			}
		}
		b := msgbuf.New()
		packDecl(b, sent)
		require.Equal(t, sent, unpackDecl(b))
	})
}

func FuzzMessages(f *testing.F) {
	about := msgbuf.New()
	description{framework: "toy", aliases: []string{"a"}, params: []base.Decl{{Choices: []string{"b"}}}}.pack(about)
	for _, b := range []*msgbuf.Buffer{
		about, request{method: "Echo"}.pack(), reply{notices: []string{"c"}, results: about}.pack(nil),
		reply{err: &base.ValueError{Err: syscall.ENOENT}}.pack(nil),
	} {
		message, err := b.Bytes()
		require.NoError(f, err)
		f.Add(message)
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		if req, err := unpackRequest(message); err == nil {
			require.NoError(t, req.pack().Err())
		}
		if rep, err := unpackReply(message, nil); err == nil {
			require.NotEqual(t, rep.err == nil, rep.results == nil)
		}
		b, again := msgbuf.From(message), msgbuf.New()
		if about := unpackDescription(b); b.Err() == nil {
			about.pack(again)
			require.Equal(t, about, unpackDescription(again))
		}
	})
}

func BenchmarkStartQueryAndStop(b *testing.B) {
	dir := install(b, "good")
	for b.Loop() {
		r := registry(b, dir)
		_, err := toys.Query(b.Context(), r, "")
		require.NoError(b, errors.Join(err, r.Close()))
	}
}

func BenchmarkCall(b *testing.B) {
	c := remote(b, registry(b, install(b, "good")), "good")
	for b.Loop() {
		_, err := echo(b.Context(), c, nil, 1)
		require.NoError(b, err)
	}
}
