package mpi_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

func TestTheGuideQuotesWorkingCode(t *testing.T) {
	testenv.Quotes(t, "../docs/guide.md", "p2p_example_test.go", "mpitest/example_test.go", "../examples/heat/main.go")
	testenv.Quotes(t, "../docs/windows.md", "window_example_test.go")
}

func TestTheTableOfNamesHasEveryFunctionAndNoOther(t *testing.T) {
	page, err := os.ReadFile("../docs/mpi-names.md")
	require.NoError(t, err)
	var listed []string
	for _, name := range regexp.MustCompile("`(?:\\w+\\.)?([A-Z][a-z]\\w*)`").FindAllSubmatch(page, -1) {
		listed = append(listed, string(name[1]))
	}

	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	var declared []string
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		require.NoError(t, err)
		ast.Inspect(file, func(node ast.Node) bool {
			if name, ok := node.(*ast.Ident); ok {
				declared = append(declared, name.Name)
			}
			if f, ok := node.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.IsExported() {
				assert.Contains(t, listed, f.Name.Name)
			}
			return true
		})
	}
	assert.Subset(t, declared, listed)
}
