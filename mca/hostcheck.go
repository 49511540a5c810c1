package mca

import "context"

// HostChecker is implemented by a component that has something to report in
// "ompi_info --check".
type HostChecker interface {
	// CheckHost probes the host. It is called unless the user's selection
	// excludes the component, even if the query declined.
	CheckHost(ctx context.Context) []Finding
}

// Finding is one line of a host check.
type Finding struct {
	Severity Severity
	Text     string
}

// Severity grades a [Finding].
type Severity int

// The severities. Only Fault makes the check fail.
const (
	OK      Severity = iota // all is well
	Warning                 // jobs run, but slower or with less than they could
	Fault                   // jobs will fail, or a setting cannot be honoured
)

// CheckHost runs the [HostChecker] of each component of the named framework
// that the selection allows. Each text starts with the component's name.
func (r *Registry) CheckHost(ctx context.Context, name string) []Finding {
	if f := findFramework(name); f != nil {
		return f.checkHost(ctx, r)
	}
	return nil
}

func (f *Framework[C]) checkHost(ctx context.Context, r *Registry) []Finding {
	instances, fl, err := f.prepare(ctx, r)
	if err != nil {
		return nil // No component may act on a default that stands in for a bad value.
	}
	var findings []Finding
	for _, in := range instances {
		checker, ok := Component(in.component).(HostChecker)
		if !ok || in.failure != nil || !fl.allows(in.name) {
			continue
		}
		for _, finding := range checker.CheckHost(withCall(ctx, &call{requested: fl.requests(in.name)})) {
			findings = append(findings, Finding{finding.Severity, in.name + ": " + finding.Text})
		}
	}
	return findings
}
