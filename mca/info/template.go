package info

import (
	"fmt"
	"io"
	"strings"

	"github.com/gomca/gomca/mca/base"
)

// writeTemplate prints a parameter file that sets nothing until a line is
// uncommented.
func (rep *report) writeTemplate(w io.Writer, p Program, prefix string) {
	comment(w, fmt.Sprintf("MCA parameters of %s, each with its default. To set one, remove the # before its name and change the value.", p.Package))
	comment(w, fmt.Sprintf("Save the file as $HOME/.%s/mca-params.conf, or for all users as mca-params.conf in the directory that \"%s --path sysconfdir\" shows.",
		strings.ToLower(prefix), p.Name))
	for _, f := range rep.Frameworks {
		params := f.Params
		for _, c := range f.Components {
			params = append(params, c.Params...)
		}
		fmt.Fprintf(w, "\n# ==== %s ====\n", f.Name)
		for _, v := range params {
			value, ok := base.QuoteValue(v.Default)
			if !ok || v.Constant || v.Deprecated != "" || v.ChoosesFiles {
				continue
			}
			fmt.Fprintln(w)
			comment(w, fmt.Sprintf("%s. Level %d; %s.", strings.TrimSuffix(v.Help, "."), v.Level, v.Allowed()))
			fmt.Fprintln(w, strings.TrimSpace("#"+v.FullName+" = "+value))
		}
	}
}

func comment(w io.Writer, text string) {
	for _, line := range wrap(printable(text), 78) {
		fmt.Fprintln(w, "#", line)
	}
}
