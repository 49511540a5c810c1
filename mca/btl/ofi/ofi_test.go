package ofi

import (
	"testing"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/libfabric"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl/btltest"
)

const rxm = "tcp;ofi_rxm"

// using returns the settings that select a provider of the release under test.
func using(tb testing.TB, provider string) []mca.Option {
	tb.Helper()
	if _, err := load(libfabric.Path()); err != nil {
		testenv.Missing(tb, "%v", err)
	}
	return []mca.Option{mca.Set("btl_ofi_library", libfabric.Path()), mca.Set("btl_ofi_provider_include", provider)}
}

func TestRelease2(t *testing.T) { libfabric.Rerun(t, "^Test(Conformance)$") }

func TestConformance(t *testing.T) {
	providers := []string{rxm, "shm"}
	if libfabric.Path() != "" {
		providers = []string{"tcp"}
	}
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) { btltest.Run(t, "ofi", using(t, provider)...) })
	}
}
