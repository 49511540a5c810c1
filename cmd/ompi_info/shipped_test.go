//go:build !mcalite

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mca"
)

func TestListingLoadsNoCLibrary(t *testing.T) {
	// The dynamic loader reports each library that is looked for.
	trace := []string{"LD_DEBUG=files"}
	_, loaded := spawn(t, t.TempDir(), trace, "ompi_info", "--all")
	assert.Contains(t, loaded, "file=libc.so")
	assert.NotRegexp(t, "file=[^ ]*lib(fabric|pmix)", loaded)
}

func TestRequestedTransportIsExplained(t *testing.T) {
	_, stderr, status := run(t, []mca.Option{mca.Isolated()}, "--why", "btl", "--mca", "btl", "tpc")
	assert.Equal(t, 1, status)
	assert.Contains(t, stderr, "did you mean tcp?")

	stdout, stderr, status := run(t, []mca.Option{mca.Isolated()},
		"--why", "btl", "--mca", "btl", "ofi,self", "--mca", "btl_ofi_provider_include", "nosuch")
	assert.Equal(t, 1, status)
	assert.Contains(t, stderr, "btl: ofi ")
	assert.Regexp(t, `(?s)self: chosen: .*ofi: unavailable: .*sm: excluded: by btl = "ofi,self" from command line`, stdout)
}

func TestShippedParametersFromEverySource(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"btl", "vader, tcp", "vader,tcp"},
		{"btl_vader_eager_limit", "8 KiB", "8192"},
		{"btl_tcp_if_include", "192.0.2.0/24,eth0", "192.0.2.0/24,eth0"},
		{"mpi_yield_when_idle", "0", "false"},
		{"shmem_mmap_priority", "0x10", "16"},
		{"shmem_mmap_enable_nfs_warning", "off", "false"},
		{"shmem_base_verbose", "-1", "none"},
	} {
		file := writeFile(t, filepath.Join(t.TempDir(), "p.conf"), "export OMPI_MCA_"+c.name+"='"+c.text+"'\r\n")
		var args mca.Args
		require.NoError(t, args.Add(c.name, c.text))
		passed, err := args.Environ(mca.DefaultPrefix)
		require.NoError(t, err)
		for _, source := range []mca.Option{
			mca.WithFiles(file), mca.WithEnviron([]string{"OMPI_MCA_" + c.name + "=" + c.text}), mca.WithEnviron(passed), mca.Set(c.name, c.text),
		} {
			stdout, stderr, _ := run(t, []mca.Option{mca.Isolated(), source}, "--all", "--parsable")
			assert.Empty(t, stderr)
			assert.Contains(t, stdout, ":param:"+c.name+":value:"+c.want+"\n")
		}
	}
}

func TestOurNetworksStandInForOpenMPIs(t *testing.T) {
	for selection, want := range map[string]string{"self,vader,openib": "chosen", "self,vader,smcuda": "excluded"} {
		stdout, stderr, status := run(t, []mca.Option{mca.Isolated()}, "--why", "btl", "--mca", "btl", selection)
		assert.Zero(t, status, stderr)
		assert.Contains(t, stdout, "tcp: "+want)
		assert.Equal(t, want == "chosen", strings.Contains(stderr, "only Open MPI has; allowing ofi and tcp instead"))
	}
}
