package info

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
)

type framework struct {
	Name       string      `json:"name"`
	Help       string      `json:"help,omitempty"`
	Params     []param     `json:"parameters,omitempty"`
	Components []component `json:"components,omitempty"`
	// paramsOnly leaves the components' own lines out of the text formats.
	paramsOnly bool
}

type component struct {
	Name     string   `json:"name"`
	Aliases  []string `json:"aliases,omitempty"`
	MCA      string   `json:"mca_version"`
	API      string   `json:"api_version"`
	Version  string   `json:"version"`
	Excluded bool     `json:"excluded"`
	Failure  string   `json:"failure,omitempty"`
	Params   []param  `json:"parameters,omitempty"`
}

type param struct{ base.Info }

func (p param) setting() base.Setting {
	return base.Setting{Name: p.FullName, Text: p.Value, Source: p.Source}
}

func (p param) readOnly() bool { return p.Constant || p.Source.Origin == base.FromOverrideFile }

func (p param) otherNames() []string { return slices.Concat(p.Synonyms, p.OldNames) }

// openMPISource gives the source as Open MPI's output grammars name it.
func (p param) openMPISource() string {
	source := p.Source
	switch source.Origin {
	case base.FromEnvironment:
		return "environment"
	case base.FromProgram, base.FromViper:
		return "API"
	case base.FromTuneFile, base.FromOverrideFile:
		source.Origin = base.FromFile
	}
	return source.String()
}

func (p param) MarshalJSON() ([]byte, error) {
	type hidden struct {
		Name   string `json:"name"`
		Value  string `json:"value"`
		Source string `json:"source"`
	}
	var hides []hidden
	for _, h := range p.Hidden {
		hides = append(hides, hidden{h.Name, h.Text, h.Source.String()})
	}
	return json.Marshal(struct {
		Name       string    `json:"name"`
		Type       base.Type `json:"type"`
		Value      string    `json:"value"`
		Source     string    `json:"source"`
		Default    string    `json:"default"`
		Allowed    string    `json:"allowed"`
		Level      int       `json:"level"`
		Help       string    `json:"help"`
		Synonyms   []string  `json:"synonyms,omitempty"`
		OldNames   []string  `json:"old_names,omitempty"`
		Deprecated string    `json:"deprecated,omitempty"`
		ReadOnly   bool      `json:"read_only,omitempty"`
		MustAgree  bool      `json:"must_agree,omitempty"`
		Hides      []hidden  `json:"hides,omitempty"`
	}{
		p.FullName, p.Type, p.Value, p.Source.String(), p.Default, p.Allowed(), p.Level, p.Help,
		p.Synonyms, p.OldNames, p.Deprecated, p.readOnly(), p.MustAgree, hides,
	})
}

// lister applies the options to the descriptions of frameworks.
type lister struct {
	*options
	matched map[[2]string]bool // by the framework and a component of a --param
	hidden  int                // parameters above the level
	failed  int                // components that --show-failed would add
}

func (rep *report) list(ctx context.Context, o *options, r *mca.Registry) error {
	l := lister{options: o, matched: map[[2]string]bool{}}
	names := r.Frameworks()
	var errs []error
	for _, s := range o.scopes {
		if s.framework != all && !slices.Contains(names, s.framework) {
			_, err := r.Describe(ctx, s.framework)
			return fmt.Errorf("--param: %w", err)
		}
	}
	rep.Frameworks = []framework{}
	for _, name := range names {
		if !o.overview() && !slices.ContainsFunc(o.scopes, func(s scope) bool { return s.covers(name) }) {
			continue
		}
		info, err := r.Describe(ctx, name)
		errs = append(errs, err)
		if f := l.framework(info); len(f.Params)+len(f.Components) > 0 {
			rep.Frameworks = append(rep.Frameworks, f)
		}
	}
	for _, s := range o.scopes {
		for _, name := range s.components {
			if !l.matched[[2]string{s.framework, name}] {
				errs = append(errs, fmt.Errorf("--param %s: no component %q", s.framework, name))
			}
		}
	}
	if l.hidden > 0 {
		rep.remarks = append(rep.remarks, fmt.Sprintf("level %d hides %s; --level 9 lists all", o.level, count(l.hidden, "parameter")))
	}
	if l.failed > 0 {
		rep.remarks = append(rep.remarks, count(l.failed, "component")+" failed to load; --show-failed says why")
	}
	return errors.Join(errs...)
}

func (s scope) covers(framework string) bool { return s.framework == all || s.framework == framework }

// wants reports whether a --param names one of the components.
func (l *lister) wants(framework string, names ...string) bool {
	wanted := false
	for _, s := range l.scopes {
		for _, name := range s.components {
			if s.covers(framework) && (name == all || slices.Contains(names, name)) {
				wanted, l.matched[[2]string{s.framework, name}] = true, true
			}
		}
	}
	return wanted
}

func (l *lister) framework(info mca.FrameworkInfo) framework {
	f := framework{Name: info.Name, Help: info.Help, paramsOnly: l.typeName != ""}
	if l.wants(info.Name, "base") {
		// As in Open MPI, "base" alone leaves out the selection parameter.
		withSelection := l.wants(info.Name)
		f.Params = l.choose(slices.DeleteFunc(slices.Clone(info.Params), func(p base.Info) bool {
			return p.FullName == info.Name && !withSelection
		}))
	}
	for _, ci := range info.Components {
		wanted := l.wants(info.Name, append([]string{ci.Name}, ci.Aliases...)...)
		c := component{
			Name: ci.Name, Aliases: ci.Aliases, Excluded: ci.Excluded,
			MCA: ci.Versions.MCA.String(), API: ci.Versions.API.String(), Version: ci.Versions.Component.String(),
		}
		switch {
		case !wanted && !l.overview(), ci.Excluded && l.selectedOnly:
			continue
		case ci.Failure != nil && !l.showFailed:
			if !ci.Excluded {
				l.failed++
			}
			continue
		case ci.Failure != nil:
			c.Failure = ci.Failure.Error()
		case wanted:
			c.Params = l.choose(slices.Concat(ci.Params, versionConstants(info.Name, ci)))
		}
		f.Components = append(f.Components, c)
	}
	return f
}

func (l *lister) choose(infos []base.Info) []param {
	var params []param
	for _, p := range infos {
		switch {
		case p.Internal && !l.internal:
		case l.typeName != "" && l.typeName != string(p.Type) && l.typeName != openMPIType(p.Type):
		case p.Level > l.level:
			l.hidden++
		default:
			params = append(params, param{p})
		}
	}
	return params
}

// versionConstants gives a component's version in the form in which Open MPI
// lists it under --internal.
func versionConstants(framework string, c mca.ComponentInfo) []base.Info {
	constant := func(part string, n int) base.Info {
		value := strconv.Itoa(n)
		return base.Info{FullName: framework + "_" + c.Name + "_" + part + "_version", Value: value, Decl: base.Decl{
			Type: base.TypeInt, Default: value, Help: "The component's " + part + " version", Level: 9, Constant: true, Internal: true,
		}}
	}
	v := c.Versions.Component
	return []base.Info{constant("major", v.Major), constant("minor", v.Minor), constant("release", v.Release)}
}
