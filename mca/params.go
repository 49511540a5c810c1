package mca

import (
	"fmt"
	"log/slog"

	"github.com/spf13/pflag"

	"github.com/gomca/gomca/mca/base"
)

type (
	// Param is a declared parameter. Get returns its value, which never changes.
	Param[T any] = base.Param[T]
	// ParamOption refines the declaration of a parameter.
	ParamOption = base.Option
	// Setting is a name, its value as text, and the source of that value.
	Setting = base.Setting
	// Notice is something that the user should be told, but that stops nothing.
	Notice = base.Notice
	// Args holds the --mca and --tune options of a command line.
	Args = base.Args
)

// DefaultPrefix is the prefix of a registry made without [WithPrefix].
const DefaultPrefix = base.DefaultPrefix

// Params is what the constructor of a component or a group receives. It
// declares parameters with Int, Size, Bool, String, Duration, Enum, Flags, List
// and Verbosity, which take the name without its prefix, a default, a help text
// and options.
//
// Only the constructor may declare. The other methods may be called later, from
// any goroutine.
type Params struct {
	*base.Scope
	registry *Registry
	name     string
	level    slog.LevelVar
}

// Registry returns the registry that is being filled, to fetch a [Group] from.
func (p *Params) Registry() *Registry { return p.registry }

// Verbosity declares a level of logging, from -1 (none) to 100 (max). If it is
// set, it governs [Params.Logger] in place of the framework's verbosity.
func (p *Params) Verbosity(name string, def int, help string, opts ...ParamOption) *Param[int] {
	v := p.Scope.Verbosity(name, def, help, opts...)
	if v.IsSet() || def != 0 {
		p.level.Set(logLevel(v.Get()))
	}
	return v
}

// Logger returns the logger that <framework>_base_verbose governs. By default
// it passes only errors; warn (20) adds warnings, info (40) information and
// trace (60) debugging. What the user must see goes to [Params.Warnf].
func (p *Params) Logger() *slog.Logger {
	return slog.New(levelHandler{p.registry.handler, &p.level}).With("mca", p.name)
}

// Warnf adds to [Registry.Notices]. The same text is recorded only once.
func (p *Params) Warnf(format string, args ...any) {
	p.registry.store.Notify(Notice{Text: fmt.Sprintf(format, args...)})
}

// Level sets a parameter's audience: 1-3 users, 4-6 tuners, 7-9 developers,
// each from basic to exhaustive. The default is 3.
func Level(level int) ParamOption { return base.Level(level) }

// Range bounds an int, a size or a duration, both ends included. Without it an
// int must fit 32 bits, and sizes and durations must not be negative.
func Range[T ~int | ~int64](lo, hi T) ParamOption { return base.Range(lo, hi) }

// Choices names the values of an enumeration, numbered from 0, or the bits of
// a flag set, from the lowest.
func Choices(names ...string) ParamOption { return base.Choices(names...) }

// Synonym gives a parameter another full name.
func Synonym(fullName string) ParamOption { return base.Synonym(fullName) }

// OldName gives a parameter a deprecated full name, which draws a notice.
func OldName(fullName string) ParamOption { return base.OldName(fullName) }

// Deprecated makes any setting of a parameter draw a notice with the advice.
func Deprecated(advice string) ParamOption { return base.Deprecated(advice) }

// Auto is for a value that the code works out unless the user gives one. The
// parameter is listed as "auto" and accepts that word, which leaves IsSet false.
func Auto() ParamOption { return base.Auto() }

// Constant declares a fact to be listed. Setting it draws a notice.
func Constant() ParamOption { return base.Constant() }

// Internal hides a parameter from listings without --internal.
func Internal() ParamOption { return base.Internal() }

// MustAgree adds a parameter to [Registry.Agreed].
func MustAgree() ParamOption { return base.MustAgree() }

// Normalize passes the text of a setting through f before it is parsed. An
// error refuses the setting, and should say what is allowed.
func Normalize(f func(text string) (string, error)) ParamOption { return base.Normalize(f) }

// JoinArgs rewrites each "--mca NAME VALUE" as the one word that the flag added
// by Args.Bind reads.
func JoinArgs(args []string) []string { return base.JoinArgs(args) }

// JoinLeadingArgs is [JoinArgs] for a launcher. It stops at the first word that
// is neither an option of fs nor an option's value.
func JoinLeadingArgs(fs *pflag.FlagSet, args []string) []string {
	return base.JoinLeadingArgs(fs, args)
}
