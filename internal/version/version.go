// Package version says which build of gomca a command is.
package version

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// String returns the module's version as the go command recorded it, and the
// toolchain and platform. The version is a tag, or else names the commit. It is
// "devel" if the build did not see the repository.
func String() string {
	module := "devel"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s (gomca, %s, %s/%s)", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
