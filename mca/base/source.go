package base

import "fmt"

// Origin is a kind of source. A greater Origin outranks a lesser one.
type Origin int

// The origins, from the lowest rank to the highest.
const (
	FromDefault      Origin = iota // the declaration
	FromFile                       // the system's or the user's parameter files
	FromViper                      // the host program's viper instance
	FromTuneFile                   // a file named by --tune
	FromEnvironment                // a variable such as OMPI_MCA_btl
	FromCommandLine                // --mca NAME VALUE
	FromProgram                    // the program's own Set
	FromOverrideFile               // the administrator's override file
)

// Source says where a value came from.
type Source struct {
	Origin Origin
	// Where is the path of the file or the name of the environment variable.
	Where string
	// Line counts from 1 in a file, and is 0 elsewhere.
	Line int
}

// String describes the source for people, as in "file (/etc/x.conf:3)".
func (s Source) String() string {
	switch s.Origin {
	case FromDefault:
		return "default"
	case FromViper:
		return "program configuration"
	case FromEnvironment:
		return fmt.Sprintf("environment (%s)", s.Where)
	case FromCommandLine:
		return "command line"
	case FromProgram:
		return "program"
	case FromTuneFile:
		return fmt.Sprintf("tune file (%s:%d)", s.Where, s.Line)
	case FromOverrideFile:
		return fmt.Sprintf("override file (%s:%d)", s.Where, s.Line)
	default:
		return fmt.Sprintf("file (%s:%d)", s.Where, s.Line)
	}
}

// Setting is the text that one source gives to one name.
type Setting struct {
	Name   string
	Text   string
	Source Source
}

// String gives the name, the text and the source.
func (s Setting) String() string {
	return fmt.Sprintf("%s = %s from %s", s.Name, quote(s.Text), s.Source)
}

// ValueError reports a setting that its parameter does not accept.
type ValueError struct {
	Setting
	// Err says what is wrong and what is allowed.
	Err error
}

func (e *ValueError) Error() string { return fmt.Sprintf("%s: %v", e.Setting, e.Err) }

// Unwrap returns e.Err.
func (e *ValueError) Unwrap() error { return e.Err }

// quote shows a user's text in a message, shortened if it is very long.
func quote(text string) string {
	const limit = 200
	if len(text) > limit {
		return fmt.Sprintf("%.*q...", limit, text)
	}
	return fmt.Sprintf("%q", text)
}
