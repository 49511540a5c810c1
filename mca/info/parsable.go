package info

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// parsable prints Open MPI's grammar for scripts.
type parsable struct {
	w io.Writer
	// withDisabled is false under --type, as in Open MPI.
	withDisabled bool
}

func (p parsable) line(fields ...string) { fmt.Fprintln(p.w, printable(strings.Join(fields, ":"))) }

// field quotes a value that holds the separator.
func field(value string) string {
	if strings.Contains(value, ":") {
		return `"` + value + `"`
	}
	return value
}

func (p parsable) fact(f fact) {
	if strings.Contains(f.value, ":") {
		f.value = strings.ReplaceAll(f.value, `"`, `\"`)
	}
	p.line(f.key, field(f.value))
}

func (p parsable) component(framework string, c component) {
	if c.Failure != "" {
		p.line("mca", framework, c.Name, "failed", field(c.Failure))
		return
	}
	for _, version := range []string{"mca:" + c.MCA, "api:" + c.API, "component:" + c.Version} {
		p.line("mca", framework, c.Name, "version", field(version))
	}
}

func (p parsable) params(framework, component string, excluded bool, params []param) {
	for _, v := range params {
		// Open MPI lists each synonym as a parameter of its own, and scripts look
		// values up under any of the names.
		p.param(framework, component, excluded, v, v.FullName)
		for _, name := range v.otherNames() {
			p.param(framework, component, excluded, v, name)
		}
	}
}

func (p parsable) param(framework, component string, excluded bool, v param, name string) {
	prefix := strings.Join([]string{"mca", framework, component, "param", name}, ":")
	p.line(prefix, "value", field(v.Value))
	p.line(prefix, "source", v.openMPISource())
	p.line(prefix, "status", either(v.readOnly(), "read-only", "writeable"))
	p.line(prefix, "level", strconv.Itoa(v.Level))
	if v.Help != "" {
		p.line(prefix, "help", v.Help)
	}
	for _, e := range v.Enumerators() {
		p.line(prefix, "enumerator", "value", strconv.FormatInt(e.Value, 10), e.Name)
	}
	p.line(prefix, "deprecated", either(v.Deprecated != "" || slices.Contains(v.OldNames, name), "yes", "no"))
	p.line(prefix, "type", openMPIType(v.Type))
	if name != v.FullName {
		p.line(prefix, "synonym_of", "name", v.FullName)
	} else {
		for _, other := range v.otherNames() {
			p.line(prefix, "synonym", "name", other)
		}
	}
	if p.withDisabled {
		p.line(prefix, "disabled", strconv.FormatBool(excluded))
	}
}

func (p parsable) verdict(framework string, v verdict) {
	p.line("why", framework, v.Component, string(v.Outcome), v.Reason)
}

func (p parsable) changed(v param) {
	p.line("changed", v.FullName, "value", field(v.Value))
	p.line("changed", v.FullName, "source", v.Source.String())
	for _, hidden := range v.Hidden {
		p.line("changed", v.FullName, "hides", hidden.String())
	}
	p.line("changed", v.FullName, "default", field(v.Default))
}

func (p parsable) finding(f finding) { p.line("check", f.Subject, string(f.Status), f.Text) }
