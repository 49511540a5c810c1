package mca_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mca"
)

func TestOffers(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                          "fast,mid,slow",
		"btl=":                                      "fast,mid,slow",
		"btl=slow,fast":                             "fast,slow",
		"btl=quick,,fast":                           "fast",
		"btl=^quick,slow":                           "mid",
		"btl=^^mid,openib,absent":                   "fast,slow",
		"btl_slow_priority=99":                      "slow,fast,mid",
		"btl_quick_priority=-1":                     "mid,slow,fast",
		"btl_slow_priority=30":                      "fast,mid,slow",
		"btl_mid_query=decline":                     "fast,slow",
		"btl_fast_query=shy":                        "mid,slow",
		"btl_fast_query=shy btl=^mid":               "slow",
		"btl_fast_query=shy btl=fast,mid":           "fast,mid",
		"btl_fast_query=refuse btl=^fast":           "mid,slow",
		"btl_fast_limit=1 btl_fast_query=2 btl=mid": "mid",
	} {
		r := registry(t, strings.Fields(settings)...)
		s, err := btl.Query(t.Context(), r, "")
		require.NoError(t, err, settings)
		assert.Equal(t, want, offered(s), settings)
		assert.Empty(t, r.Notices(), settings)
	}
}

func TestEveryComponentGetsAVerdict(t *testing.T) {
	s, err := one.Query(t.Context(), registry(t, "one=^fast", "one_slow_priority=7"), "")
	require.NoError(t, err)
	assert.Equal(t, `mid: chosen: priority 30
slow: outranked: priority 7 from program, below mid at 30
fast: excluded: by one = "^fast" from program`, lines(s.Verdicts()))
}

func TestRequestedComponentIsNeverDropped(t *testing.T) {
	r := registry(t, "btl=fast,mid", "btl_fast_query=decline")
	_, err := btl.Query(t.Context(), r, "")
	require.ErrorIs(t, err, errBroken)
	require.EqualError(t, err, `btl: fast was asked for, but cannot run
  mid: chosen: priority 30
  fast: unavailable: no device: broken
  slow: excluded: by btl = "fast,mid" from program`)

	verdicts, _ := r.Explain(t.Context(), "btl")
	assert.Contains(t, strings.ReplaceAll(err.Error(), "\n  ", "\n"), lines(verdicts))
}

func TestIncludeListOfASelectOneFrameworkHoldsAlternatives(t *testing.T) {
	s, err := one.Query(t.Context(), registry(t, "one=fast,mid", "one_fast_query=decline"), "")
	require.NoError(t, err)
	assert.Equal(t, "mid", offered(s))
}

func TestRefusedSelections(t *testing.T) {
	for settings, want := range map[string]string{
		"btl=fsat,mid":                `btl = "fsat,mid" from program: btl has no component "fsat" (did you mean fast?); it has fast, mid, slow`,
		"btl=FAST":                    "did you mean fast?",
		"btl=all":                     `no component "all"`,
		"btl=fast,^mid":               "^ may only come first",
		"btl=^fast,^mid":              "^ may only come first",
		"btl=^":                       "no component is named",
		"btl=,":                       "no component is named",
		"btl=^fast;mid":               "with commas between them",
		"btl=^fast,mid,slow":          "btl: no component can run",
		"btl=openib":                  "btl: no component can run",
		"btl=fast btl_slow_limit=big": `btl_slow_limit = "big"`,
		"btl_base_verbose=loud":       "not a verbosity",
		"btl_mid_query=refuse":        `mid: unavailable: btl_mid_limit = "4096" from default: too much for this host`,
	} {
		_, err := btl.Query(t.Context(), registry(t, strings.Fields(settings)...), "")
		assert.ErrorContains(t, err, want, settings)
	}
}

func TestSelectionNotices(t *testing.T) {
	for setting, want := range map[string]string{
		"btl=openib,fast,uct": `btl = "openib,fast,uct" from program: skipping openib, uct, which only Open MPI has`,
		"btl=^fsat":           `btl = "^fsat" from program: there is no fsat to exclude; did you mean fast?`,
		"btl_mid_query=fail":  "btl mid: query failed: broken",
	} {
		r := registry(t, setting)
		for range 2 {
			_, err := btl.Query(t.Context(), r, "")
			require.NoError(t, err)
		}
		assert.Equal(t, want, lines(r.Notices()))
	}
}

func TestHint(t *testing.T) {
	s, err := one.Query(t.Context(), registry(t, "one_slow_query=shy"), "slow")
	require.NoError(t, err)
	assert.Equal(t, `slow: chosen: priority 10; hint slow
fast: excluded: by the hint "slow"
mid: excluded: by the hint "slow"`, lines(s.Verdicts()))

	_, err = one.Query(t.Context(), registry(t, "one=^slow"), "slow")
	require.ErrorContains(t, err, "no component can run")
	_, err = one.Query(t.Context(), registry(t), "absent")
	require.ErrorContains(t, err, `hint: one has no component "absent"`)

	s, err = btl.Query(t.Context(), registry(t), "slow")
	require.NoError(t, err)
	assert.Equal(t, "fast,mid,slow", offered(s), "the framework gives its hint no such meaning")
}

func TestQueryEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r := registry(t)
	_, err := one.Query(ctx, r, "")
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, r.Notices())
}

var versioned = mca.NewFramework[*device]("versioned", api, "Holds components of other versions")

func init() {
	arch := mca.ArchitectureVersion()
	versioned.Register("older", newDevice(1), mca.BuiltFor(arch, mca.Version{Major: 2}))
	versioned.Register("newer", newDevice(2), mca.BuiltFor(arch, mca.Version{Major: 2, Minor: 2}))
	versioned.Register("alien", newDevice(3), mca.BuiltFor(mca.Version{Major: 1}, api))
}

func TestVersionMismatchIsRefusedByName(t *testing.T) {
	r := registry(t)
	s, err := versioned.Query(t.Context(), r, "")
	require.NoError(t, err)
	assert.Equal(t, `older: chosen: priority 1
alien: unavailable: failed to load: built for MCA 1.0.0, but this program has 2.1.0
newer: unavailable: failed to load: built for versioned API 2.2.0, but this program has 2.1.0`, lines(s.Verdicts()))
	assert.Len(t, r.Notices(), 2)
	_, err = versioned.Component(t.Context(), r, "newer")
	require.ErrorContains(t, err, "versioned newer: built for")
}

// journal records the opening and closing of modules.
type journal struct {
	failing []string
	events  []string
}

type module struct {
	name string
	*journal
}

func (j *journal) open(_ context.Context, o mca.Offer[*device]) (module, error) {
	if slices.Contains(j.failing, o.Name) {
		return module{}, errBroken
	}
	j.events = append(j.events, "+"+o.Name)
	return module{o.Name, j}, nil
}

func (m module) Close() error {
	m.events = append(m.events, "-"+m.name)
	return nil
}

func TestSelectOneFallsBackAloud(t *testing.T) {
	r := registry(t)
	s, err := one.Query(t.Context(), r, "")
	require.NoError(t, err)
	j := &journal{failing: []string{"fast"}}
	m, err := mca.SelectOne(t.Context(), s, j.open)
	require.NoError(t, err)
	assert.Equal(t, "mid", m.name)
	assert.Equal(t, []string{"+mid"}, j.events)
	assert.Equal(t, "mid,slow", offered(s))
	assert.Equal(t, "one fast: failed to open: broken", lines(r.Notices()))
}

func TestSelectOneStaysWithinTheSelection(t *testing.T) {
	s, err := one.Query(t.Context(), registry(t, "one=fast"), "")
	require.NoError(t, err)
	_, err = mca.SelectOne(t.Context(), s, (&journal{failing: []string{"fast"}}).open)
	require.ErrorIs(t, err, errBroken)
	require.ErrorContains(t, err, "fast: unavailable: failed to open: broken")
}

func TestSelectMany(t *testing.T) {
	for _, c := range []struct {
		selection, failing, events string
		fails                      bool
	}{
		{"", "", "+fast +mid +slow -slow -mid -fast", false},
		{"", "mid", "+fast +slow -slow -fast", false},
		{"fast,mid,slow", "slow", "+fast +mid -mid -fast", true},
		{"", "fast mid slow", "", true},
	} {
		s, err := btl.Query(t.Context(), registry(t, "btl="+c.selection), "")
		require.NoError(t, err)
		j := &journal{failing: strings.Fields(c.failing)}
		modules, err := mca.SelectMany(t.Context(), s, j.open)
		assert.Equal(t, c.fails, err != nil, c)
		for i, m := range modules {
			assert.Equal(t, s.Offers[i].Name, m.name)
		}
		require.NoError(t, mca.CloseAll(modules))
		assert.Equal(t, c.events, strings.Join(j.events, " "))
	}
}

// FuzzSelection checks that whatever is offered is named, or not, as the text says.
func FuzzSelection(f *testing.F) {
	f.Add("^fast, mid")
	f.Add("slow,,openib")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := btl.Query(t.Context(), registry(t, "btl="+text), "")
		if text = strings.TrimSpace(text); err != nil || text == "" || text[0] == '^' {
			return
		}
		for _, o := range s.Offers {
			require.True(t, o.Requested)
			require.Contains(t, strings.ReplaceAll(text, "quick", "fast"), o.Name)
		}
	})
}
