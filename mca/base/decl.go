package base

// Type is the type of a parameter.
type Type string

// The types. docs/parameters.md lists the text that each accepts.
const (
	TypeInt       Type = "int"
	TypeSize      Type = "size"
	TypeBool      Type = "bool"
	TypeString    Type = "string"
	TypeDuration  Type = "duration"
	TypeEnum      Type = "enum"
	TypeFlags     Type = "flags"
	TypeList      Type = "list"
	TypeVerbosity Type = "verbosity"
)

// Decl is a declaration as plain data, so that it can cross a process
// boundary. See [Scope.Declare].
type Decl struct {
	// Name is the part of the full name that follows the scope's prefix.
	Name    string
	Type    Type
	Default string // as text
	Help    string
	Level   int // 1 to 9

	// Min and Max bound an int, a size or a duration if Bounded is set.
	Bounded  bool
	Min, Max int64
	// Choices are the names of an enumeration's values or a flag set's bits.
	Choices []string

	// Synonyms and OldNames are other full names. An old name draws a notice.
	Synonyms, OldNames []string
	// A parameter is deprecated if this says what to use in its place.
	Deprecated string

	Auto      bool // "auto" is accepted, and is the default
	Constant  bool
	Internal  bool
	MustAgree bool

	normalize func(string) (string, error)
}

// Option refines the declaration of a parameter.
type Option func(*Decl)

// Level sets the audience: 1-3 users, 4-6 tuners, 7-9 developers, each from
// basic to exhaustive. The default is 3.
func Level(level int) Option { return func(d *Decl) { d.Level = level } }

// Range bounds an int, a size or a duration, both ends included. Without it an
// int must fit 32 bits, and sizes and durations must not be negative.
func Range[T ~int | ~int64](lo, hi T) Option {
	return func(d *Decl) { d.Bounded, d.Min, d.Max = true, int64(lo), int64(hi) }
}

// Choices names the values of an enumeration, numbered from 0, or the bits of
// a flag set, from the lowest.
func Choices(names ...string) Option { return func(d *Decl) { d.Choices = names } }

// Synonym adds another full name, such as "mtl_ofi_provider_include".
func Synonym(fullName string) Option {
	return func(d *Decl) { d.Synonyms = append(d.Synonyms, fullName) }
}

// OldName adds a deprecated full name, which works but draws a notice.
func OldName(fullName string) Option {
	return func(d *Decl) { d.OldNames = append(d.OldNames, fullName) }
}

// Deprecated makes any setting of the parameter draw a notice with the advice.
func Deprecated(advice string) Option { return func(d *Decl) { d.Deprecated = advice } }

// Auto is for a value that the code works out unless the user gives one. The
// parameter is listed as "auto" and accepts that word, which leaves
// [Param.IsSet] false and [Param.Get] at the declared default.
func Auto() Option { return func(d *Decl) { d.Auto = true } }

// Constant declares a fact to be listed. Setting it draws a notice.
func Constant() Option { return func(d *Decl) { d.Constant = true } }

// Internal hides the parameter from listings without --internal.
func Internal() Option { return func(d *Decl) { d.Internal = true } }

// MustAgree marks a parameter whose value must be the same on all ranks.
func MustAgree() Option { return func(d *Decl) { d.MustAgree = true } }

// Normalize passes the text of a setting through f before it is parsed. An
// error refuses the setting, and should say what is allowed.
func Normalize(f func(text string) (string, error)) Option {
	return func(d *Decl) { d.normalize = f }
}

// Info describes a declared parameter and its value.
type Info struct {
	Decl
	FullName string
	// Value is the value in force, as text that parses back to it.
	Value  string
	Source Source
	// Hidden lists the settings that the winner outranked, highest first.
	Hidden []Setting
	// ChoosesFiles marks a parameter that is read before any file is.
	ChoosesFiles bool
}
