package bridge

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
	"github.com/gomca/gomca/mca/msgbuf"
)

// A description is what a host needs to register a plugin's component as its own.
type description struct {
	framework, component string
	aliases              []string
	versions             mca.Versions
	hasPriority          bool
	priority             int
	params               []base.Decl // less the priority, which the framework declares
	methods              []string
}

// describe describes a component that r has loaded.
func describe(r *mca.Registry, framework, component string, methods Methods) (description, error) {
	about := description{framework: framework, component: component, methods: slices.Sorted(maps.Keys(methods))}
	info, err := r.Describe(context.Background(), framework)
	for _, c := range info.Components {
		if c.Name != component {
			continue
		}
		about.aliases, about.versions = c.Aliases, c.Versions
		if priority, err := strconv.Atoi(c.Params[0].Value); err == nil { // or it is "auto"
			about.hasPriority, about.priority = true, priority
		}
		for _, p := range c.Params[1:] {
			about.params = append(about.params, p.Decl)
		}
	}
	return about, err
}

func (d description) pack(b *msgbuf.Buffer) {
	packStrings(b.PackString(d.framework).PackString(d.component), d.aliases)
	for _, v := range []mca.Version{d.versions.MCA, d.versions.API, d.versions.Component} {
		b.PackInt(v.Major).PackInt(v.Minor).PackInt(v.Release)
	}
	packList(b.PackBool(d.hasPriority).PackInt(d.priority), d.params, packDecl)
	packStrings(b, d.methods)
}

func unpackDescription(b *msgbuf.Buffer) description {
	version := func() mca.Version {
		return mca.Version{Major: b.UnpackInt(), Minor: b.UnpackInt(), Release: b.UnpackInt()}
	}
	return description{
		framework: b.UnpackString(), component: b.UnpackString(), aliases: unpackStrings(b),
		versions:    mca.Versions{MCA: version(), API: version(), Component: version()},
		hasPriority: b.UnpackBool(), priority: b.UnpackInt(),
		params: unpackList(b, unpackDecl), methods: unpackStrings(b),
	}
}

func packDecl(b *msgbuf.Buffer, d base.Decl) {
	b.PackString(d.Name).PackString(string(d.Type)).PackString(d.Default).PackString(d.Help).PackInt(d.Level)
	b.PackBool(d.Bounded).PackInt64(d.Min).PackInt64(d.Max)
	for _, list := range [][]string{d.Choices, d.Synonyms, d.OldNames} {
		packStrings(b, list)
	}
	b.PackString(d.Deprecated).PackBool(d.Auto).PackBool(d.Constant).PackBool(d.Internal).PackBool(d.MustAgree)
}

func unpackDecl(b *msgbuf.Buffer) base.Decl {
	return base.Decl{
		Name: b.UnpackString(), Type: base.Type(b.UnpackString()), Default: b.UnpackString(), Help: b.UnpackString(), Level: b.UnpackInt(),
		Bounded: b.UnpackBool(), Min: b.UnpackInt64(), Max: b.UnpackInt64(),
		Choices: unpackStrings(b), Synonyms: unpackStrings(b), OldNames: unpackStrings(b),
		Deprecated: b.UnpackString(), Auto: b.UnpackBool(), Constant: b.UnpackBool(), Internal: b.UnpackBool(), MustAgree: b.UnpackBool(),
	}
}
