package ofi_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv/libfabric"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl/btltest"
	"github.com/gomca/gomca/mca/btl/ofi"
)

func registry(t *testing.T, settings ...string) *mca.Registry {
	opts := []mca.Option{mca.Isolated(), mca.Set("btl_ofi_library", libfabric.Path())}
	for pair := range slices.Chunk(settings, 2) {
		opts = append(opts, mca.Set(pair[0], pair[1]))
	}
	r := must(mca.New(opts...))
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r
}

// why returns the line that "ompi_info --why btl" has for ofi, and whether a job
// could start.
func why(t *testing.T, settings ...string) (line string, starts bool) {
	verdicts, err := registry(t, settings...).Explain(t.Context(), "btl")
	for _, v := range verdicts {
		if v.Name == "ofi" {
			return v.String(), err == nil
		}
	}
	require.Error(t, err)
	return err.Error(), false
}

const include, exclude = "btl_ofi_provider_include", "btl_ofi_provider_exclude"

func TestTheChoiceIsExplained(t *testing.T) {
	using(t, "")
	const nowhere = "/nowhere/libfabric.so"
	for name, c := range map[string]struct {
		settings      []string
		device, fails bool
		want          string
	}{
		"nothing is loaded unasked": {settings: []string{"btl_ofi_library", nowhere}, want: "unavailable: this host has no RDMA device"},
		"software is no stand-in":   {device: true, want: "unavailable: .*tcp;ofi_rxm needs no RDMA device"},
		"asked for":                 {settings: []string{"btl", "ofi,self"}, want: `chosen: .*provider tcp;ofi_rxm of libfabric \d+\.\d+ \(messages, RDMA, atomics\)|provider tcp of`},
		"included in order":         {settings: []string{include, "nosuch,shm,tcp"}, want: "chosen: .*provider shm "},
		"included by layer":         {settings: []string{include, "OFI_RXM"}, want: "chosen: .*;ofi_rxm "},
		"excluded":                  {settings: []string{include, "tcp,shm", exclude, "tcp"}, want: "chosen: .*provider shm "},
		"shm must be named":         {settings: []string{"btl", "ofi,self", exclude, "tcp"}, fails: true, want: "shm is used only if included"},
		"all are excluded":          {settings: []string{"btl", "ofi,self", exclude, "tcp,shm"}, fails: true, want: "shm is excluded"},
		"none is included":          {settings: []string{include, "verbs"}, fails: true, want: "btl_ofi_provider_include.*shm is not included"},
		"no such domain":            {settings: []string{include, "tcp", "btl_ofi_domain", "mlx5_9"}, fails: true, want: "has no domain mlx5_9"},
		"no library":                {settings: []string{"btl", "ofi,self", "btl_ofi_library", nowhere}, fails: true, want: nowhere},
		"no library, unasked":       {settings: []string{"btl_ofi_library", nowhere}, device: true, want: "unavailable: .*" + nowhere},
	} {
		t.Run(name, func(t *testing.T) {
			ofi.HasDevice(t, c.device)
			line, starts := why(t, c.settings...)
			assert.Regexp(t, c.want, line)
			assert.Equal(t, !c.fails, starts)
		})
	}
}

func TestAProviderThatDoesNotOpenIsPassedOver(t *testing.T) {
	opts := imitating(t, "efa", demands{brokenFirst: 1})
	ofi.HasDevice(t, true)
	library := []string{"btl_ofi_library", strict.path}
	const cause = `broken on lo \(fabric: provider broken: fi_domain: input/output error\)`

	line, _ := why(t, library...)
	assert.Regexp(t, "chosen: .*provider efa of .*; passed over "+cause, line)
	assert.Equal(t, "ofi", btltest.Connect(t, 2, nil, opts...)[0].Peer(1).Transport())

	// With no provider left the job takes another transport, unless one was demanded.
	line, starts := why(t, append(library, exclude, "efa")...)
	assert.Regexp(t, "unavailable: no provider opens: "+cause, line)
	assert.True(t, starts)
	line, starts = why(t, append(library, include, "broken")...)
	assert.Regexp(t, cause, line)
	assert.False(t, starts)

	for severity, settings := range map[mca.Severity][]string{mca.OK: nil, mca.Warning: {exclude, "efa"}, mca.Fault: {include, "broken"}} {
		findings := registry(t, slices.Concat(library, settings, []string{"btl", "^sm,tcp"})...).CheckHost(t.Context(), "btl")
		require.Len(t, findings, 1)
		assert.Equal(t, severity, findings[0].Severity)
		assert.Regexp(t, cause, findings[0].Text)
	}
}
