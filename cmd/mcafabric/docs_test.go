package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

func TestDocumentedCommandsWork(t *testing.T) {
	calls, f := testenv.Commands(t, "mcafabric"), start(t, smallTree())
	t.Chdir(t.TempDir())
	for _, args := range calls {
		for i, arg := range args {
			if arg == "demo" {
				args[i] = f.Socket
			} else if filepath.IsAbs(arg) {
				args[i] = filepath.Base(arg)
			}
		}
		if slices.Contains(args, "--watch") {
			args = append(args, "--count", "1")
		}
		if file, redirected := strings.CutPrefix(args[len(args)-1], ">"); redirected {
			require.NoError(t, os.WriteFile(file, []byte(f.must(args[:len(args)-1]...)), 0o600))
		} else {
			f.must(args...)
		}
	}
}
