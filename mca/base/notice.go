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

// noteOverride tells a user whose setting lost to the override file.
func (s *Store) noteOverride(winner, loser Setting) {
	if winner.Source.Origin == FromOverrideFile && loser.Source.Origin != FromOverrideFile && !s.quietOverride {
		s.Notify(Notice{Text: fmt.Sprintf("%s is ignored: the administrator has fixed %s", loser, winner)})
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
