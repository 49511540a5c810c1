package bridge

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/gomca/gomca/mca"
)

// An executable is a file that is named like a plugin.
type executable struct{ framework, component, path string }

// find lists a framework's plugins. Of two with one name, the first on the path wins.
func find(s *settings, dirs []string, framework string) []executable {
	var found []executable
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if err != nil {
			s.Warnf("mca_base_plugin_path: %v", err)
		}
		for _, entry := range entries {
			name, ok := strings.CutPrefix(entry.Name(), "mca_"+framework+"_")
			if ok && !slices.ContainsFunc(found, func(e executable) bool { return e.component == name }) {
				found = append(found, executable{framework, name, strings.TrimSuffix(dir, "/") + "/" + entry.Name()})
			}
		}
	}
	return found
}

// discover starts, all at once, the plugins that the selection allows.
func (b Bridge[C]) discover(ctx context.Context, d mca.Discovery) []mca.External[C] {
	s, badSetting := settingsGroup.Get(d.Registry)
	found := find(s, d.Path, b.Framework.Name())
	externals := make([]mca.External[C], len(found))
	conns := make([]*conn, len(found))
	var starting sync.WaitGroup
	for i, e := range found {
		externals[i] = mca.External[C]{Name: e.component, Err: badSetting}
		if badSetting == nil && d.Allows(e.component) {
			starting.Go(func() { externals[i], conns[i] = b.start(ctx, s, e) })
		}
	}
	starting.Wait()
	d.Registry.OnClose(func() error {
		var closing sync.WaitGroup
		for _, c := range conns {
			if c != nil {
				closing.Go(c.close)
			}
		}
		closing.Wait()
		return nil
	})
	return externals
}

func (b Bridge[C]) start(ctx context.Context, s *settings, e executable) (mca.External[C], *conn) {
	c, about, err := connect(ctx, s, e, b.Errors)
	if err != nil {
		return mca.External[C]{Name: e.component, Err: fmt.Errorf("plugin %s: %w", e.path, err)}, nil
	}
	x := mca.External[C]{
		Name:    e.component,
		Options: []mca.ComponentOption{mca.BuiltFor(about.versions.MCA, about.versions.API), mca.ComponentVersion(about.versions.Component)},
		New: func(p *mca.Params) C {
			for _, decl := range about.params {
				p.Declare(decl)
			}
			return b.Proxy(newRemote(c, about.methods))
		},
	}
	if about.hasPriority {
		x.Options = append(x.Options, mca.DefaultPriority(about.priority))
	}
	for _, alias := range about.aliases {
		x.Options = append(x.Options, mca.Alias(alias))
	}
	return x, c
}
