package testenv

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Quotes checks that each block of Go in a Markdown page is an excerpt of one of
// the source files, white space aside, so that it compiles and is current.
func Quotes(tb testing.TB, page string, sources ...string) {
	tb.Helper()
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(tb, err)
		return string(text)
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var code strings.Builder
	for _, source := range sources {
		code.WriteString(words(read(source)))
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read(page), -1)
	require.NotEmpty(tb, blocks)
	for _, block := range blocks {
		if !strings.Contains(code.String(), words(block[1])) {
			tb.Errorf("%s has code that is not in %s:\n%s", page, strings.Join(sources, " or "), block[1])
		}
	}
}
