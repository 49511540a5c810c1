package info

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/gomca/gomca/mca"
)

// fact is a line about the program, with its pretty label and its parsable key.
type fact struct{ label, key, value string }

type facts []fact

func (fs facts) MarshalJSON() ([]byte, error) {
	byKey := map[string]string{}
	for _, f := range fs {
		byKey[f.key] = f.value
	}
	return json.Marshal(byKey)
}

func gatherFacts(p Program, o *options, r *mca.Registry) (facts, error) {
	var fs facts
	summary := o.all || o.overview()
	paths := o.paths
	if summary {
		fs = facts{
			{"Package", "package", p.Package},
			{"Version", p.Package + ":version:full", p.Version.String()},
			{"MCA version", "mca-api:version:full", mca.ArchitectureVersion().String()},
		}
		paths = append(slices.Clip(paths), "prefix", "sysconfdir")
	}
	if o.all {
		paths = append(paths, all)
	}
	if len(paths) > 0 {
		dirs, err := pathFacts(p, r, paths)
		if err != nil {
			return nil, err
		}
		fs = append(fs, dirs...)
	}
	if summary || o.config || o.arch {
		machine := strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(runtime.GOARCH)
		fs = append(fs, fact{"Configured architecture", "config:arch", machine + "-unknown-" + runtime.GOOS + "-gnu"})
	}
	if o.all || o.hostname {
		// A Go executable does not record the host that built it.
		host, err := os.Hostname()
		if err != nil {
			return nil, err
		}
		fs = append(fs, fact{"Host", "config:host", host})
	}
	if summary || o.config {
		fs = append(fs, fact{"Go version", "compiler:go:version", runtime.Version()})
	}
	if build, ok := debug.ReadBuildInfo(); ok && (o.all || o.config) {
		fs = append(fs, fact{"Module", "build:module", build.Main.Path + " " + build.Main.Version})
		for _, s := range build.Settings {
			name := strings.TrimPrefix(s.Key, "-")
			fs = append(fs, fact{"Build " + name, "build:" + name, s.Value})
		}
	}
	return fs, nil
}

// layout gives Open MPI's names for directories, each with its place under the
// prefix. An @ stands for the package.
var layout = [][2]string{
	{"prefix", ""}, {"exec_prefix", ""}, {"bindir", ""}, {"sbindir", "sbin"}, {"libdir", "lib"},
	{"incdir", "include"}, {"mandir", "share/man"}, {"pkglibdir", "lib/@"}, {"libexecdir", "libexec"},
	{"datarootdir", "share"}, {"datadir", "share"}, {"sysconfdir", ""}, {"sharedstatedir", "com"},
	{"localstatedir", "var"}, {"infodir", "share/info"}, {"pkgdatadir", "share/@"}, {"pkgincludedir", "include/@"},
}

func pathNames() []string {
	names := []string{all}
	for _, entry := range layout {
		names = append(names, entry[0])
	}
	return names
}

// pathFacts derives the directories from where the executable lies.
func pathFacts(p Program, r *mca.Registry, names []string) (facts, error) {
	for _, name := range names {
		if !slices.Contains(pathNames(), name) {
			return nil, fmt.Errorf("--path %q: want one of %s", name, strings.Join(pathNames(), ", "))
		}
	}
	exe, err := os.Executable()
	if err != nil {
		return nil, err
	}
	bindir := filepath.Dir(exe)
	prefix := bindir
	if filepath.Base(bindir) == "bin" {
		prefix = filepath.Dir(bindir)
	}
	var fs facts
	for _, entry := range layout {
		name, dir := entry[0], filepath.Join(prefix, strings.ReplaceAll(entry[1], "@", p.Package))
		switch name {
		case "bindir":
			dir = bindir
		case "sysconfdir":
			dir = r.SystemDir()
		}
		if slices.Contains(names, name) || slices.Contains(names, all) {
			fs = append(fs, fact{strings.ToUpper(name[:1]) + name[1:], "path:" + name, dir})
		}
	}
	return fs, nil
}
