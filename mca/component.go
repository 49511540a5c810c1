package mca

import (
	"context"
	"errors"
	"fmt"
)

// Component is what every framework's component interface embeds.
type Component interface {
	// RuntimeQuery offers a priority if the component can run on this host, or
	// returns the error of [Decline] if it cannot. Any other error is a failure,
	// which draws a notice; that of a Param's Errorf fails the whole selection.
	//
	// It may be called many times, from several goroutines, and must leave
	// nothing behind. See also [Requested] and [Detail].
	RuntimeQuery(ctx context.Context, hint string) (priority int, err error)
}

// ErrDeclined matches the errors of [Decline].
var ErrDeclined = errors.New("declined")

// Decline returns the error with which a component says why it cannot run
// here. It formats like fmt.Errorf.
func Decline(format string, args ...any) error { return declined{fmt.Errorf(format, args...)} }

type declined struct{ error }

func (d declined) Unwrap() error        { return d.error }
func (d declined) Is(target error) bool { return target == ErrDeclined }

// call is what a component can learn from, and add to, the context of a call.
type call struct {
	requested bool
	detail    string
}

type callKey struct{}

func withCall(ctx context.Context, c *call) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}

// Requested reports, in a query, an opening or a host check, whether the user
// asked for the component by name.
func Requested(ctx context.Context) bool {
	c, ok := ctx.Value(callKey{}).(*call)
	return ok && c.requested
}

// Detail adds a few words to the component's verdict, such as the device that
// it would use. Call it during a query or an opening.
func Detail(ctx context.Context, format string, args ...any) {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		c.detail = fmt.Sprintf(format, args...)
	}
}

// Relay returns the context for a call that is passed on to a component from
// another process. In it [Requested] is as given, and what the component passes
// to [Detail] is stored in *detail.
func Relay(ctx context.Context, requested bool) (_ context.Context, detail *string) {
	c := &call{requested: requested}
	return withCall(ctx, c), &c.detail
}

// ComponentOption refines the registration of a component.
type ComponentOption func(*componentSpec)

type componentSpec struct {
	name        string
	aliases     []string
	versions    Versions
	priority    int
	hasPriority bool
}

// DefaultPriority states the priority that the component's query normally
// offers, to be listed as the default of its priority parameter. Without it the
// default is listed as "auto".
func DefaultPriority(priority int) ComponentOption {
	return func(s *componentSpec) { s.priority, s.hasPriority = priority, true }
}

// Alias gives the component another name, in selections and in the names of its
// parameters.
func Alias(name string) ComponentOption {
	return func(s *componentSpec) { s.aliases = append(s.aliases, name) }
}

// ComponentVersion states the component's own version.
func ComponentVersion(v Version) ComponentOption {
	return func(s *componentSpec) { s.versions.Component = v }
}

// BuiltFor states the versions of the MCA and of the framework's API that the
// component was written for. It is refused unless the major versions are the
// program's and the minor ones no greater.
func BuiltFor(mca, api Version) ComponentOption {
	return func(s *componentSpec) { s.versions.MCA, s.versions.API = mca, api }
}
