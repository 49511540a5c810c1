package faults_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/pmiwire"
	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/internal/subnet/topofile"
	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mca/base"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/pmi"
)

func TestTheManualStatesTheLimits(t *testing.T) {
	page, err := os.ReadFile("../../docs/limits.md")
	require.NoError(t, err)
	text := strings.ReplaceAll(string(page), ",", "")
	for _, row := range []string{
		fmt.Sprintf("Ranks in a job | %d |", pml.MaxRanks),
		fmt.Sprintf("Tag | 0 to %d |", pml.MaxTag),
		fmt.Sprintf("Parameter file | %d MiB and %d settings", base.MaxFileSize>>20, base.MaxFileSettings),
		fmt.Sprintf("allgather | %d bytes; %d MiB |", pmi.MaxKey, pmi.MaxValue>>20),
		fmt.Sprintf("allgather | %d bytes; %d GiB |", pmiwire.MaxLine, pmiwire.MaxPayload>>30),
		fmt.Sprintf("text | %d MiB; %d hops", mad.MaxMessage>>20, mad.MaxHops),
		fmt.Sprintf("Topology file | %d MiB", topofile.MaxSize>>20),
	} {
		assert.Contains(t, text, row)
	}
}

func TestTooManyRanksAreRefusedAtOnce(t *testing.T) {
	_, err := pml.Open(t.Context(), nil, btl.Config{Size: pml.MaxRanks + 1}, false)
	assert.ErrorContains(t, err, "over the limit")
}
