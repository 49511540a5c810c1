package mca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// Offer is a component that can run.
type Offer[C Component] struct {
	Name      string
	Priority  int
	Component C
	// Requested is set if the user asked for the component by name.
	Requested bool
	// Detail is what the component passed to [Detail].
	Detail string

	override *Param[int]
}

// Selection is the result of a query. It belongs to the caller, and is for one
// goroutine at a time.
type Selection[C Component] struct {
	// Offers holds the components that can run, highest priority first and
	// equals by name.
	Offers []Offer[C]

	framework string
	many      bool
	params    *Params
	rejected  []Verdict
}

// Query asks each component that the user's selection allows whether it can
// run. The hint goes to every component, and means what the framework says.
//
// A bad setting of any parameter of the framework is an error. It is a
// [*SelectionError] if there is no offer, if a component refuses a setting, or,
// in a framework marked [Multiple], if one that the user named cannot run.
func (f *Framework[C]) Query(ctx context.Context, r *Registry, hint string) (*Selection[C], error) {
	instances, fl, err := f.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	own := f.own(r)
	hinted := f.hintNames && hint != ""
	if hinted && findInstance(instances, hint) == nil {
		return nil, fmt.Errorf("hint: %w", f.noSuchComponent(instances, hint))
	}

	s := &Selection[C]{framework: f.name, many: f.many, params: own.Params}
	for _, in := range instances {
		switch {
		case !fl.allows(in.name):
			s.rejected = append(s.rejected, Verdict{Name: in.name, Outcome: Excluded, Reason: "by " + own.selection.Setting().String()})
		case hinted && !in.answersTo(hint):
			s.rejected = append(s.rejected, Verdict{Name: in.name, Outcome: Excluded, Reason: fmt.Sprintf("by the hint %q", hint)})
		default:
			if err := s.ask(ctx, in, hint, hinted || fl.requests(in.name)); err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(s.Offers, func(a, b Offer[C]) int { return cmp.Compare(b.Priority, a.Priority) })
	if logger := own.Logger(); logger.Enabled(ctx, levelComponent) {
		for _, v := range s.Verdicts() {
			logger.Log(ctx, levelComponent, "query", "component", v.Name, "outcome", string(v.Outcome), "reason", v.Reason)
		}
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	return s, nil
}

// ask queries one component. It fails only if the context has ended.
func (s *Selection[C]) ask(ctx context.Context, in *instance[C], hint string, requested bool) error {
	if in.failure != nil {
		return s.reject(ctx, in.name, requested, "failed to load", in.failure)
	}
	c := call{requested: requested}
	priority, err := in.component.RuntimeQuery(withCall(ctx, &c), hint)
	if err != nil {
		return s.reject(ctx, in.name, requested, "query failed", err)
	}
	if in.override.IsSet() {
		priority = in.override.Get()
	}
	s.Offers = append(s.Offers, Offer[C]{in.name, priority, in.component, requested, c.detail, in.override})
	return nil
}

// reject records that a component is unavailable, and tells the user unless it
// merely declined. It fails if the context has ended.
func (s *Selection[C]) reject(ctx context.Context, name string, requested bool, step string, err error) error {
	reason := err.Error()
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%s %s: %w", s.framework, name, context.Cause(ctx))
	case errors.Is(err, ErrDeclined), refusesSetting(err):
	default:
		reason = step + ": " + reason
		s.params.Warnf("%s %s: %s", s.framework, name, reason)
	}
	s.rejected = append(s.rejected, Verdict{name, Unavailable, reason, requested, err})
	return nil
}

func refusesSetting(err error) bool { return isValueError(err) && !errors.Is(err, ErrDeclined) }

// check reports whether the offers that remain satisfy the user.
func (s *Selection[C]) check() error {
	for _, v := range s.rejected {
		if refusesSetting(v.Err) {
			return s.Errorf("%s cannot honour a setting", v.Name)
		}
		if s.many && v.Requested {
			return s.Errorf("%s was asked for, but cannot run", v.Name)
		}
	}
	switch {
	case len(s.Offers) > 0:
		return nil
	case len(s.rejected) == 0:
		return s.Errorf("the program has no component (is an import missing?)")
	}
	return s.Errorf("no component can run")
}

// Verdicts explains the outcome for every component, the offers first.
func (s *Selection[C]) Verdicts() []Verdict {
	verdicts := make([]Verdict, 0, len(s.Offers)+len(s.rejected))
	for i, o := range s.Offers {
		v := Verdict{Name: o.Name, Outcome: Chosen, Reason: fmt.Sprintf("priority %d", o.Priority), Requested: o.Requested}
		if o.override != nil && o.override.IsSet() {
			v.Reason += " from " + o.override.Source().String()
		}
		if best := s.Offers[0]; i > 0 && !s.many {
			v.Outcome = Outranked
			if best.Priority == o.Priority {
				v.Reason += fmt.Sprintf(", the same as %s, whose name comes first", best.Name)
			} else {
				v.Reason += fmt.Sprintf(", below %s at %d", best.Name, best.Priority)
			}
		}
		if o.Detail != "" {
			v.Reason += "; " + o.Detail
		}
		verdicts = append(verdicts, v)
	}
	return append(verdicts, s.rejected...)
}

// Errorf returns a [*SelectionError] with the verdicts, for a problem that the
// framework finds later, such as a peer that no chosen component reaches.
func (s *Selection[C]) Errorf(format string, args ...any) error {
	return &SelectionError{s.framework, fmt.Sprintf(format, args...), s.Verdicts()}
}
