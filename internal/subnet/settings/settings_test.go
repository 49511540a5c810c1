package settings

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mca"
)

func TestPortOptions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	registry, err := mca.New(mca.Isolated(), mca.Set("mcafabric_m_key_file", path), mca.Set("mcafabric_timeout", "2s"), mca.Set("mcafabric_node_window", "1"))
	require.NoError(t, err)
	params, err := Group.Get(registry)
	require.NoError(t, err)

	require.NoError(t, os.WriteFile(path, []byte("\ufeff0xFEED\r\n"), 0o600))
	options, err := params.PortOptions()
	require.NoError(t, err)
	assert.Equal(t, mad.Options{Timeout: 2 * time.Second, Tries: mad.DefaultTries, Window: mad.DefaultWindow, NodeWindow: 1, MKey: 0xfeed}, options)

	require.NoError(t, os.WriteFile(path, []byte("feedface"), 0o600))
	_, err = params.PortOptions()
	require.ErrorContains(t, err, "mcafabric_m_key_file")
	assert.NotContains(t, err.Error(), "feedface")
}

func TestBadValuesFailAtTheDeclaration(t *testing.T) {
	for name, value := range map[string]string{"mcafabric_rate": "100G", "mcafabric_thresholds": "SymbolErrorCounter=1,VL15Dropped"} {
		registry, err := mca.New(mca.Isolated(), mca.Set(name, value))
		require.NoError(t, err)
		_, err = registry.Describe(t.Context(), Prefix)
		require.ErrorContains(t, err, name)
	}
}
