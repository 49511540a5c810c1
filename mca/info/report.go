package info

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
)

// report is what a run found. Its exported fields are the JSON format.
type report struct {
	Facts      facts         `json:"facts,omitempty"`
	Frameworks []framework   `json:"frameworks,omitzero"`
	Why        []explanation `json:"why,omitzero"`
	Changed    []param       `json:"changed,omitzero"`
	Check      []finding     `json:"check,omitzero"`

	// remarks say what the listing leaves out.
	remarks []string
}

// explanation is the outcome of one framework's selection.
type explanation struct {
	Framework string    `json:"framework"`
	Problem   string    `json:"problem,omitempty"`
	Verdicts  []verdict `json:"verdicts"`
}

type verdict struct {
	Component string      `json:"component"`
	Outcome   mca.Outcome `json:"outcome"`
	Reason    string      `json:"reason"`
	line      string
}

// gather fills in the parts of the report that the options ask for.
func (rep *report) gather(ctx context.Context, p Program, o *options, r *mca.Registry) (err error) {
	if rep.Facts, err = gatherFacts(p, o, r); err != nil {
		return err
	}
	if o.check {
		rep.check(ctx, r)
	}
	if o.overview() || len(o.scopes) > 0 {
		err = rep.list(ctx, o, r)
	}
	if err == nil && len(o.why) > 0 {
		err = rep.explain(ctx, o.why, r)
	}
	if err == nil && o.changed {
		err = rep.listChanged(ctx, r)
	}
	return err
}

func (rep *report) explain(ctx context.Context, names []string, r *mca.Registry) error {
	everything := slices.Contains(names, all)
	if everything {
		names = r.Frameworks()
	}
	rep.Why = []explanation{}
	for _, name := range names {
		info, err := r.Describe(ctx, name)
		if err != nil {
			return err
		}
		if everything && !info.Selects {
			continue
		}
		verdicts, err := r.Explain(ctx, name)
		e := explanation{Framework: name, Verdicts: []verdict{}}
		if failed, ok := errors.AsType[*mca.SelectionError](err); ok {
			e.Problem = failed.Problem
		} else if err != nil {
			return err
		}
		for _, v := range verdicts {
			e.Verdicts = append(e.Verdicts, verdict{v.Name, v.Outcome, v.Reason, v.String()})
		}
		rep.Why = append(rep.Why, e)
	}
	return nil
}

func (rep *report) listChanged(ctx context.Context, r *mca.Registry) error {
	rep.Changed = []param{}
	var errs []error
	for _, name := range r.Frameworks() {
		info, err := r.Describe(ctx, name)
		errs = append(errs, err)
		for _, p := range allParams(info) {
			if p.Source.Origin != base.FromDefault {
				rep.Changed = append(rep.Changed, param{p})
			}
		}
	}
	if len(rep.Changed) == 0 {
		rep.remarks = append(rep.remarks, "every parameter has its default")
	}
	return errors.Join(errs...)
}

func allParams(info mca.FrameworkInfo) []base.Info {
	params := slices.Clip(info.Params)
	for _, c := range info.Components {
		params = append(params, c.Params...)
	}
	return params
}

// fault gives the reason for a failing exit status, if the report holds one.
func (rep *report) fault() error {
	var errs []error
	for _, e := range rep.Why {
		if e.Problem != "" {
			errs = append(errs, fmt.Errorf("%s: %s", e.Framework, e.Problem))
		}
	}
	faults := 0
	for _, f := range rep.Check {
		if f.Status == statusFault {
			faults++
		}
	}
	if faults > 0 {
		errs = append(errs, fmt.Errorf("the check found %s", count(faults, "fault")))
	}
	return errors.Join(errs...)
}

// printer is one of Open MPI's two output grammars.
type printer interface {
	fact(f fact)
	component(framework string, c component)
	params(framework, component string, excluded bool, params []param)
	verdict(framework string, v verdict)
	changed(p param)
	finding(f finding)
}

func (rep *report) write(p printer) {
	for _, f := range rep.Facts {
		p.fact(f)
	}
	for _, f := range rep.Frameworks {
		for _, c := range f.Components {
			if !f.paramsOnly {
				p.component(f.Name, c)
			}
		}
	}
	for _, f := range rep.Frameworks {
		p.params(f.Name, "base", false, f.Params)
		for _, c := range f.Components {
			p.params(f.Name, c.Name, c.Excluded, c.Params)
		}
	}
	for _, e := range rep.Why {
		for _, v := range e.Verdicts {
			p.verdict(e.Framework, v)
		}
	}
	for _, changed := range rep.Changed {
		p.changed(changed)
	}
	for _, f := range rep.Check {
		p.finding(f)
	}
}

func (rep *report) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(rep)
}
