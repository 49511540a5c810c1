package info

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
)

// finding is one line of --check.
type finding struct {
	// Subject is "file", "setting" or the name of a framework.
	Subject string `json:"subject"`
	Status  status `json:"status"`
	Text    string `json:"text"`
}

type status string

const (
	statusOK      status = "ok"
	statusAbsent  status = "absent"
	statusUnused  status = "unused"
	statusWarning status = "warning"
	statusFault   status = "fault"
)

func (rep *report) find(subject string, s status, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		rep.Check = append(rep.Check, finding{subject, s, line})
	}
}

func (rep *report) check(ctx context.Context, r *mca.Registry) {
	rep.Check = []finding{}
	rep.checkFiles(r.Files())
	for _, name := range r.Frameworks() {
		rep.checkFramework(ctx, r, name)
	}
	for _, u := range r.Unused() {
		if u.Mistake == "" {
			rep.find("setting", statusUnused, u.Setting.String())
		}
	}
	for _, notice := range r.Notices() {
		if notice.Fault {
			rep.find("setting", statusFault, notice.Text)
		} else {
			rep.find("setting", statusWarning, notice.Text)
		}
	}
}

// checkFailedLoad is the check when no registry could be made.
func (rep *report) checkFailedLoad(err error) {
	if failed, ok := errors.AsType[*base.LoadError](err); ok {
		rep.checkFiles(failed.Files)
	} else {
		rep.find("setting", statusFault, err.Error())
	}
}

func (rep *report) checkFiles(files []base.File) {
	for _, f := range files {
		var unsound *base.FileError
		switch {
		case f.Err == nil:
			rep.find("file", statusOK, f.Path+": "+count(f.Settings, "setting"))
		case errors.As(f.Err, &unsound):
			rep.find("file", statusFault, f.Err.Error())
		case errors.Is(f.Err, fs.ErrNotExist):
			rep.find("file", statusAbsent, f.Path)
		default:
			rep.find("file", statusWarning, f.Err.Error())
		}
	}
}

func (rep *report) checkFramework(ctx context.Context, r *mca.Registry, name string) {
	info, err := r.Describe(ctx, name)
	if err != nil {
		rep.find(name, statusFault, err.Error())
	}
	if err != nil || !info.Selects {
		return
	}
	verdicts, err := r.Explain(ctx, name)
	var failed *mca.SelectionError
	switch {
	case errors.As(err, &failed):
		rep.find(name, statusFault, failed.Problem)
		for _, v := range verdicts {
			rep.find(name, statusWarning, v.String())
		}
	case err != nil:
		rep.find(name, statusFault, err.Error())
	default:
		var chosen []string
		for _, v := range verdicts {
			if v.Outcome == mca.Chosen {
				chosen = append(chosen, v.Name)
			}
		}
		rep.find(name, statusOK, "selects "+strings.Join(chosen, ", "))
	}
	statuses := map[mca.Severity]status{mca.OK: statusOK, mca.Warning: statusWarning, mca.Fault: statusFault}
	for _, f := range r.CheckHost(ctx, name) {
		rep.find(name, statuses[f.Severity], f.Text)
	}
}
