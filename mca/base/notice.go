package base

import (
	"fmt"
	"slices"
)

// Notice is something that the user should be told, but that stops nothing.
type Notice struct {
	Text string
	// Fault is set if a setting does not do what its author meant.
	Fault bool
}

// String returns the text, which is one line.
func (n Notice) String() string { return n.Text }

// Notify records a notice, unless it has been recorded before.
func (s *Store) Notify(n Notice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notify(n)
}

func (s *Store) notify(n Notice) {
	if !s.noticed[n] {
		s.noticed[n] = true
		s.notices = append(s.notices, n)
	}
}

// Notices returns the notices recorded since the last call.
func (s *Store) Notices() []Notice {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh := s.notices
	s.notices = nil
	return fresh
}

// noteLoss tells a user whose setting lost where they might not expect it to.
func (s *Store) noteLoss(winner, loser Setting) {
	switch origin := winner.Source.Origin; {
	case origin == FromOverrideFile && loser.Source.Origin != origin && !s.quietOverride:
		s.Notify(Notice{Text: fmt.Sprintf("%s is ignored: the administrator has fixed %s", loser, winner)})
	case origin < FromEnvironment && s.echoed[loser.Source] && winner.Source.Where != loser.Source.Where:
		// The variable may have been the user's own, with the same value as the file.
		s.Notify(Notice{Text: fmt.Sprintf("%s outranks %s, which mpirun also passed on as a variable", winner, loser)})
	}
}

// noteUse tells a user who set a constant or used a deprecated name.
func (s *Store) noteUse(p *Info, name string, setting Setting) {
	switch {
	case p.Constant:
		s.notify(Notice{fmt.Sprintf("%s is ignored: %s is a constant", setting, p.FullName), true})
	case p.Deprecated != "":
		s.notify(Notice{Text: fmt.Sprintf("%s: the parameter is deprecated: %s", setting, p.Deprecated)})
	case slices.Contains(p.OldNames, name):
		s.notify(Notice{Text: fmt.Sprintf("%s: the name is deprecated: use %s", setting, p.FullName)})
	}
}
