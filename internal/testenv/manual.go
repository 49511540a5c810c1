package testenv

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Read returns the text of a file.
func Read(tb testing.TB, path string) string {
	tb.Helper()
	text, err := os.ReadFile(path)
	require.NoError(tb, err)
	return string(text)
}

// Pages returns the paths of all the manual's pages.
func Pages(tb testing.TB) []string {
	tb.Helper()
	root, err := os.Getwd()
	require.NoError(tb, err)
	for ; root != "/"; root = filepath.Dir(root) {
		if pages, _ := filepath.Glob(root + "/docs/*.md"); len(pages) > 0 {
			top, _ := filepath.Glob(root + "/*.md")
			return append(top, pages...)
		}
	}
	tb.Fatal("the test runs outside the repository")
	return nil
}

// Blocks returns the fenced blocks of a language, which is a regular expression, in
// Markdown pages. There must be some.
func Blocks(tb testing.TB, language string, pages ...string) (blocks []string) {
	tb.Helper()
	fenced := regexp.MustCompile("(?s)```(?:" + language + ")\n(.*?)```")
	for _, page := range pages {
		for _, match := range fenced.FindAllStringSubmatch(Read(tb, page), -1) {
			blocks = append(blocks, match[1])
		}
	}
	require.NotEmpty(tb, blocks)
	return blocks
}

// Commands returns the arguments of each call of a program that the manual shows at
// the start of a line, split at spaces. There must be some.
func Commands(tb testing.TB, program string) (calls [][]string) {
	tb.Helper()
	call := regexp.MustCompile(`(?m)^(?:\$ )?(?:\./|go run \./cmd/)?` + program + ` ([^#\n]*)`)
	for _, block := range Blocks(tb, "sh|console", Pages(tb)...) {
		for _, match := range call.FindAllStringSubmatch(block, -1) {
			calls = append(calls, strings.Fields(match[1]))
		}
	}
	require.NotEmpty(tb, calls)
	return calls
}

// Quotes checks that each block of Go in a Markdown page is an excerpt of one of
// the source files, white space aside, so that it compiles and is current. A line
// of "// ..." parts two excerpts.
func Quotes(tb testing.TB, page string, sources ...string) {
	tb.Helper()
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var code strings.Builder
	for _, source := range sources {
		code.WriteString(words(Read(tb, source)))
	}
	for _, block := range Blocks(tb, "go", page) {
		for excerpt := range strings.SplitSeq(block, "// ...\n") {
			if !strings.Contains(code.String(), words(excerpt)) {
				tb.Errorf("%s has code that is not in %s:\n%s", page, strings.Join(sources, " or "), excerpt)
			}
		}
	}
}
