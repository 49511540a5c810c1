package base

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// The variables, after the prefix, in which a launcher passes on its options.
const (
	argVariable  = "_ARG_MCA_"
	tuneVariable = "_ARG_TUNE_"
)

// Args holds the --mca and --tune options of a command line.
type Args struct {
	Values []Setting
	// Tune lists the tune files. The first wins.
	Tune []string
}

// Bind adds --mca and --tune to a flag set. pflag gives an option one word, so
// pass the arguments through [JoinArgs] or [JoinLeadingArgs] before parsing.
func (a *Args) Bind(fs *pflag.FlagSet) {
	fs.Var(mcaFlag{a}, "mca", "set an MCA parameter (repeatable)")
	fs.Var(tuneFlag{a}, "tune", "read MCA parameters from comma-separated files, of which the first wins")
}

// Add records one --mca option. One name with two values is an error.
func (a *Args) Add(name, text string) error {
	if !validName(name) {
		return fmt.Errorf("%s is not a parameter name", quote(name))
	}
	for _, v := range a.Values {
		if v.Name == name && v.Text != text {
			return fmt.Errorf("%s is given both %s and %s", name, quote(v.Text), quote(text))
		}
	}
	a.Values = append(a.Values, Setting{name, text, Source{Origin: FromCommandLine}})
	return nil
}

// Environ returns the variables that hand the options to child processes whose
// registries have the given prefix. There they keep their rank and their source.
// It includes the variables that -x lines of the tune files assign.
func (a *Args) Environ(prefix string) ([]string, error) {
	var environ []string
	for _, v := range a.Values {
		environ = append(environ, prefix+argVariable+v.Name+"="+v.Text)
	}
	// The last entry for a variable counts, and the first file must win.
	for i, path := range slices.Backward(a.Tune) {
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if isDescriptor(path) {
			return nil, &FileError{Path: path, Err: fmt.Errorf("only this process has it open: %w", errReadOnce)}
		}
		d, err := readDocument(path, FromTuneFile, prefix)
		if err != nil {
			return nil, err
		}
		for _, export := range d.exports {
			environ = append(environ, export.Name+"="+export.Text)
		}
		environ = append(environ, prefix+tuneVariable+strconv.Itoa(i)+"="+path)
	}
	return environ, nil
}

// isDescriptor reports whether a path means something else in each process.
func isDescriptor(path string) bool {
	return path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/")
}

type mcaFlag struct{ args *Args }

func (mcaFlag) Type() string   { return "NAME VALUE" }
func (mcaFlag) String() string { return "" }

func (f mcaFlag) Set(pair string) error {
	name, text, ok := strings.Cut(pair, "=")
	if !ok {
		return errors.New("a name and a value are needed")
	}
	return f.args.Add(name, text)
}

type tuneFlag struct{ args *Args }

func (tuneFlag) Type() string   { return "FILES" }
func (tuneFlag) String() string { return "" }

func (f tuneFlag) Set(list string) error {
	paths := SplitList(list)
	if len(paths) == 0 {
		return errors.New("a file name is needed")
	}
	f.args.Tune = append(f.args.Tune, paths...)
	return nil
}

// JoinArgs rewrites each "--mca NAME VALUE" before a "--" as one word, which
// the flag of [Args.Bind] reads. It also takes -mca, --gmca and -tune, as Open
// MPI's commands do.
func JoinArgs(args []string) []string { return joinArgs(nil, args) }

// JoinLeadingArgs is [JoinArgs] for a launcher. It stops at the first word that
// is neither an option of fs nor an option's value, so that the arguments of
// the launched program stay as they are.
func JoinLeadingArgs(fs *pflag.FlagSet, args []string) []string { return joinArgs(fs, args) }

func joinArgs(leading *pflag.FlagSet, args []string) []string {
	joined := make([]string, 0, len(args))
	for len(args) > 0 {
		word, n := args[0], 1
		switch {
		case word == "--", leading != nil && (word == "-" || !strings.HasPrefix(word, "-")):
			return append(joined, args...)
		case word == "--mca", word == "-mca", word == "--gmca", word == "-gmca":
			// No value starts with two dashes: that is the next option.
			if len(args) > 2 && !strings.Contains(args[1], "=") && !strings.HasPrefix(args[2], "--") {
				joined, n = append(joined, "--mca="+args[1]+"="+args[2]), 3
			} else {
				n = min(2, len(args))
				joined = append(append(joined, "--mca"), args[1:n]...)
			}
		case word == "-tune" && len(args) > 1:
			joined, n = append(joined, "--tune", args[1]), 2
		case leading != nil && len(args) > 1 && takesNextWord(leading, word):
			joined, n = append(joined, word, args[1]), 2
		default:
			joined = append(joined, word)
		}
		args = args[n:]
	}
	return joined
}

// takesNextWord reports whether pflag reads the word after an option as its value.
func takesNextWord(fs *pflag.FlagSet, option string) bool {
	if name, long := strings.CutPrefix(option, "--"); long {
		flag := fs.Lookup(name)
		return flag != nil && flag.NoOptDefVal == ""
	}
	for i := 1; i < len(option); i++ {
		if flag := fs.ShorthandLookup(option[i : i+1]); flag != nil && flag.NoOptDefVal == "" {
			return i == len(option)-1
		}
	}
	return false
}
