package info

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
)

// all stands for every framework, component or path.
const all = "all"

type options struct {
	flags *pflag.FlagSet
	args  mca.Args

	params, paths, why []string
	level              int
	typeName, color    string

	all, internal, selectedOnly, showFailed bool
	version, config, arch, hostname         bool
	changed, check, template                bool
	parsable, pretty, json                  bool

	// scopes are the --param options.
	scopes []scope
}

// scope is one --param option.
type scope struct {
	framework  string
	components []string
}

var colorModes = []string{"auto", "never", "always"}

func (o *options) bind(fs *pflag.FlagSet) {
	o.flags = fs
	fs.SortFlags = false
	fs.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		switch name {
		case "params":
			return "param"
		case "parseable":
			return "parsable"
		case "am":
			return "tune"
		}
		return pflag.NormalizedName(name)
	})
	fs.StringArrayVar(&o.params, "param", nil, "list the parameters of `FRAMEWORK COMPONENT`; either may be all (repeatable)")
	fs.IntVarP(&o.level, "level", "l", 0, "list parameters up to this `LEVEL`, 1 to 9 (default 1; 9 with --all or --template)")
	fs.BoolVarP(&o.all, "all", "a", false, "list everything")
	fs.StringVarP(&o.typeName, "type", "t", "", "list only parameters of this `TYPE`")
	fs.BoolVar(&o.internal, "internal", false, "list internal parameters too")
	fs.BoolVarP(&o.selectedOnly, "selected-only", "s", false, "leave out components that the selection excludes")
	fs.BoolVar(&o.showFailed, "show-failed", false, "list components that failed to load, with the reason")
	o.args.Bind(fs)
	fs.StringArrayVar(&o.why, "why", nil, "query the components of `[FRAMEWORK]`, or of all, and explain the choice")
	fs.BoolVar(&o.changed, "changed", false, "list the parameters that are set, with their sources and what they hide")
	fs.BoolVar(&o.check, "check", false, "check files, names, values and the host; fail on a fault")
	fs.BoolVar(&o.template, "template", false, "print a parameter file with every default commented out")
	fs.StringArrayVar(&o.paths, "path", nil, "show the directory of this `NAME`, such as sysconfdir, or all")
	fs.BoolVarP(&o.config, "config", "c", false, "show how the program was built")
	fs.BoolVar(&o.arch, "arch", false, "show the architecture")
	fs.BoolVar(&o.hostname, "hostname", false, "show the name of this host")
	fs.BoolVarP(&o.version, "version", "V", false, "show the version")
	fs.BoolVar(&o.parsable, "parsable", false, "print colon-separated lines for scripts")
	fs.BoolVar(&o.pretty, "pretty-print", false, "print for people (the default)")
	fs.BoolVar(&o.json, "json", false, "print JSON")
	fs.StringVar(&o.color, "color", "auto", "`WHEN` to highlight names: auto, never or always")
	fs.BoolP("help", "h", false, "show this help")
}

// joinArgs rewrites Open MPI's forms as pflag's: long options with one dash,
// options of two words, and the optional word of --why.
func joinArgs(fs *pflag.FlagSet, args []string) []string {
	args = mca.JoinArgs(args)
	joined := make([]string, 0, len(args))
	operand := func(i int) bool { return i < len(args) && !strings.HasPrefix(args[i], "-") }
	for i := 0; i < len(args); i++ {
		word := args[i]
		if len(word) > 2 && word[0] == '-' && fs.Lookup(word[1:]) != nil {
			word = "-" + word
		}
		switch {
		case (word == "--param" || word == "--params") && operand(i+1) && operand(i+2):
			word += "=" + args[i+1] + " " + args[i+2]
			i += 2
		case word == "--why" && !operand(i+1):
			word += "=" + all
		}
		joined = append(joined, word)
	}
	return joined
}

// settle checks the options and fills in the defaults that depend on others.
func (o *options) settle() error {
	for _, param := range o.params {
		framework, list, _ := strings.Cut(param, " ")
		components := base.SplitList(list)
		if len(components) == 0 {
			return errors.New("--param needs a framework and a component, as in --param all all")
		}
		o.scopes = append(o.scopes, scope{framework, components})
	}
	if o.all || len(o.scopes) == 0 && (o.typeName != "" || o.template) {
		o.scopes = append(o.scopes, scope{all, []string{all}})
	}
	if !o.flags.Changed("level") {
		if o.level = 1; o.all || o.template {
			o.level = 9
		}
	}
	switch {
	case o.level < 1 || o.level > 9:
		return fmt.Errorf("--level %d: want 1 to 9", o.level)
	case o.flags.Changed("type") && !slices.Contains(typeNames, o.typeName):
		return fmt.Errorf("--type %q: want one of %s", o.typeName, strings.Join(typeNames, ", "))
	case !slices.Contains(colorModes, o.color):
		return fmt.Errorf("--color %q: want one of %s", o.color, strings.Join(colorModes, ", "))
	case o.json && (o.parsable || o.pretty):
		return errors.New("--json excludes --parsable and --pretty-print")
	case o.template && (o.json || o.parsable || o.check || o.changed || len(o.why) > 0):
		return errors.New("--template prints a parameter file, and excludes other reports and formats")
	}
	o.parsable = o.parsable && !o.pretty
	return nil
}

// overview reports whether the options ask for nothing in particular.
func (o *options) overview() bool {
	return len(o.scopes)+len(o.paths)+len(o.why) == 0 && !o.config && !o.arch && !o.hostname && !o.changed && !o.check
}

// typeNames are what --type takes: our types, and those of Open MPI.
var typeNames = []string{
	"int", "size", "bool", "string", "duration", "enum", "flags", "list", "verbosity",
	"size_t", "unsigned_int", "unsigned_long", "unsigned_long_long", "long", "double",
	"int32_t", "uint32_t", "int64_t", "uint64_t", "version_string",
}

// openMPIType gives the type as Open MPI's output grammars name it.
func openMPIType(t base.Type) string {
	switch t {
	case base.TypeSize:
		return "size_t"
	case base.TypeEnum, base.TypeVerbosity:
		return "int"
	case base.TypeFlags:
		return "unsigned_int"
	case base.TypeDuration, base.TypeList:
		return "string"
	}
	return string(t)
}
