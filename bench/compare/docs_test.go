package main

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

func TestTheManualNamesOptionsAndSectionsThatExist(t *testing.T) {
	calls := regexp.MustCompile(`\./compare ([^#\n]*)`).FindAllStringSubmatch(testenv.Read(t, "../../docs/performance.md"), -1)
	require.NotEmpty(t, calls)
	for _, call := range calls {
		args := strings.Fields(call[1])
		for _, arg := range args {
			if name, ok := strings.CutPrefix(arg, "-"); ok {
				assert.NotNil(t, flag.Lookup(name), arg)
			}
		}
		_, err := choose(args[len(args)-1:])
		assert.NoError(t, err)
	}
}
