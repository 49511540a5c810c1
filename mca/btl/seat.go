package btl

import (
	"slices"
	"sync/atomic"

	"github.com/gomca/gomca/internal/cores"
)

// Ranks that take turns go as fast as the fullest core does, and the kernel is slow to even
// the cores out. So the ranks of a crowded host say where they are, and see to it themselves.

const (
	// locateEvery is how many yields go to one look at where the ranks are.
	locateEvery = 16
	// mostCores is how many an affinity mask holds.
	mostCores = 1024
)

// seating is this rank's part in that. The zero value takes none.
type seating struct {
	// seats has, for each rank of the host, one more than the core where it last looked. That is
	// zero after the endpoint's sleep: such a rank may be beside other work, and is left to the kernel.
	seats []atomic.Uint32
	me    int
}

func (s *seating) sit(core int) {
	if s.seats != nil && s.seats[s.me].Load() != uint32(core+1) {
		s.seats[s.me].Store(uint32(core + 1))
	}
}

func (s *seating) rise() { s.sit(-1) }

// locate says where this rank is, and moves it if it has stayed awake and another core has room.
func (s *seating) locate() {
	if s.seats == nil {
		return
	}
	awake := s.seats[s.me].Load() != 0
	s.sit(cores.Current())
	if to, ok := s.roomier(); ok && awake && cores.MoveTo(to) {
		s.sit(to)
	}
}

// roomier returns a core that has at least two ranks fewer, to the highest rank on this one.
func (s *seating) roomier() (core int, ok bool) {
	here := s.seats[s.me].Load()
	for i := s.me + 1; i < len(s.seats); i++ {
		if s.seats[i].Load() == here {
			return 0, false
		}
	}
	if here == 0 || here > mostCores {
		return 0, false
	}
	var ranks [mostCores + 1]uint16
	for i := range s.seats {
		if at := s.seats[i].Load(); at <= mostCores {
			ranks[at]++
		}
	}
	core = slices.IndexFunc(ranks[1:], func(there uint16) bool { return there > 0 && there+1 < ranks[here] })
	return core, core >= 0
}

// Mates appends the ranks that were last seen taking turns with this one on a core. It takes
// the lock itself.
func (e *Endpoint) Mates(ranks []int) []int {
	e.Lock()
	defer e.Unlock()
	s := &e.pace.seating
	for i := range s.seats {
		if there := s.seats[i].Load(); i != s.me && there != 0 && there == s.seats[s.me].Load() {
			ranks = append(ranks, e.job.Local[i])
		}
	}
	return ranks
}
