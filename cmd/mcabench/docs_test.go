package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

func TestTheManualsCallsAreValid(t *testing.T) {
	shown := strings.Join(testenv.Blocks(t, "sh", testenv.Pages(t)...), "")
	calls := regexp.MustCompile(`(?m) mcabench (.*)`).FindAllStringSubmatch(shown, -1)
	require.NotEmpty(t, calls)
	for _, call := range calls {
		cmd := newCommand()
		require.NoError(t, cmd.ParseFlags(strings.Fields(call[1])), call[0])
		assert.Subset(t, names(), cmd.Flags().Args())
	}
}
