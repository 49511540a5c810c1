package info

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/gomca/gomca/mca/base"
)

// labelWidth is the column at which Open MPI's labels end.
const labelWidth = 24

// pretty prints Open MPI's grammar for people.
type pretty struct {
	w     io.Writer
	width int // of the text beside the labels, or 0 not to wrap
	color bool
}

// newPretty returns a printer to w, which ends up at dest.
func newPretty(w, dest io.Writer, color string) pretty {
	p := pretty{w: w, color: color == "always"}
	if f, ok := dest.(*os.File); ok {
		// A launcher gives its ranks terminals without a size, which nobody looks at.
		if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns > 0 {
			p.width = max(columns-labelWidth-3, 30)
			p.color = p.color || color == "auto" && os.Getenv("NO_COLOR") == ""
		}
	}
	return p
}

// entry prints a label and the lines of text that go with it.
func (p pretty) entry(label string, texts ...string) {
	label = fmt.Sprintf("%*s:", labelWidth, label)
	if p.color {
		label = "\x1b[1m" + label + "\x1b[0m"
	}
	for _, text := range texts {
		for _, line := range wrap(printable(text), p.width) {
			fmt.Fprintln(p.w, label, line)
			label = strings.Repeat(" ", labelWidth+1)
		}
	}
}

func (p pretty) fact(f fact) { p.entry(f.label, f.value) }

func (p pretty) component(framework string, c component) {
	if c.Failure != "" {
		p.entry("MCA "+framework, fmt.Sprintf("%s (failed to load) %s", c.Name, c.Failure))
		return
	}
	p.entry("MCA "+framework, fmt.Sprintf("%s (MCA v%s, API v%s, Component v%s)", c.Name, c.MCA, c.API, c.Version))
}

func (p pretty) params(framework, component string, excluded bool, params []param) {
	label := "MCA " + either(excluded, "(-) ", "") + framework + " " + component
	if len(params) > 0 {
		p.entry(label, strings.Repeat("-", 51))
	}
	for _, v := range params {
		head := fmt.Sprintf(`%s "%s" (current value: "%s", data source: %s, level: %s, type: %s`,
			either(v.Constant, "informational", "parameter"), v.FullName, v.Value, v.openMPISource(), levelName(v.Level), openMPIType(v.Type))
		if v.Deprecated != "" {
			head += ", deprecated"
		}
		if others := v.otherNames(); len(others) > 0 {
			head += ", synonyms: " + strings.Join(others, ", ")
		}
		texts := []string{head + ")", v.Help}
		if values := validValues(v); values != "" {
			texts = append(texts, "Valid values: "+values)
		}
		p.entry(label, texts...)
	}
}

func levelName(level int) string {
	audience := [...]string{"user", "tuner", "dev"}[(level-1)/3]
	detail := [...]string{"basic", "detail", "all"}[(level-1)%3]
	return fmt.Sprintf("%d %s/%s", level, audience, detail)
}

// validValues says what a parameter takes, where its type does not.
func validValues(v param) string {
	var values []string
	for _, e := range v.Enumerators() {
		values = append(values, fmt.Sprintf("%d|%s", e.Value, e.Name))
	}
	if v.Auto || v.Bounded || v.Type == base.TypeDuration {
		return v.Allowed()
	}
	return strings.Join(values, ", ")
}

func (p pretty) verdict(framework string, v verdict) { p.entry("MCA "+framework, v.line) }

func (p pretty) changed(v param) {
	texts := []string{v.setting().String()}
	for _, hidden := range v.Hidden {
		texts = append(texts, "hides "+hidden.String())
	}
	p.entry("Changed", append(texts, fmt.Sprintf("hides the default %q", v.Default))...)
}

func (p pretty) finding(f finding) {
	p.entry("Check "+f.Subject, fmt.Sprintf("%-7s %s", f.Status, f.Text))
}
