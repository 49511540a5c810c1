package mca

import (
	"fmt"
	"strings"
)

// Outcome is what became of a component in a selection.
type Outcome string

// The outcomes.
const (
	Chosen      Outcome = "chosen"      // it is used
	Outranked   Outcome = "outranked"   // it could run, but another is preferred
	Excluded    Outcome = "excluded"    // the user's selection or the hint rules it out
	Unavailable Outcome = "unavailable" // it declined, failed, or could not be loaded
)

// Verdict explains the outcome for one component.
type Verdict struct {
	Name    string
	Outcome Outcome
	Reason  string
	// Requested is set if the user asked for the component by name.
	Requested bool
	// Err is the component's own error if it is unavailable.
	Err error
}

// String gives the line that "ompi_info --why" prints.
func (v Verdict) String() string { return fmt.Sprintf("%s: %s: %s", v.Name, v.Outcome, v.Reason) }

// SelectionError reports that a framework cannot run as the user asked.
type SelectionError struct {
	Framework string
	Problem   string
	Verdicts  []Verdict
}

// Error gives the problem, and then a line for each component.
func (e *SelectionError) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s", e.Framework, e.Problem)
	for _, v := range e.Verdicts {
		fmt.Fprintf(&b, "\n  %s", v)
	}
	return b.String()
}

// Unwrap returns the errors of the unavailable components.
func (e *SelectionError) Unwrap() []error {
	var errs []error
	for _, v := range e.Verdicts {
		if v.Err != nil {
			errs = append(errs, v.Err)
		}
	}
	return errs
}
