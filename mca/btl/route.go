package btl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
)

// route is one of this rank's transports, as a way to one peer.
type route struct {
	port     *port
	link     Link
	priority int   // the sum of both ends', so that they rank routes alike
	err      error // why it cannot be used
}

// setback is a transport's failure where it was meant to work.
type setback struct {
	component string
	peer      int
	reason    string
}

// everyone is the peer of a transport that failed to open.
const everyone = -1

// link trades addresses, and tries each transport on each peer.
func (o *opener) link(ctx context.Context) error {
	e := o.e
	mine := msgbuf.New()
	e.watcher.pack(mine, o.Rank)
	mine.PackInt(len(e.ports))
	for _, p := range e.ports {
		mine.PackString(p.name).PackInt(p.priority).PackBuffer(p.Address())
	}
	absent := slices.DeleteFunc(o.selection.Verdicts(), func(v mca.Verdict) bool { return v.Outcome != mca.Unavailable })
	mine.PackInt(len(absent))
	for _, v := range absent {
		mine.PackString(v.Name).PackString(v.Reason)
	}

	o.routes = make([][]route, o.Size)
	return o.exchange(ctx, mine, func(rank int, b *msgbuf.Buffer) {
		e.watcher.unpack(b, rank)
		routes := make([]route, len(e.ports))
		for i, p := range e.ports {
			routes[i] = route{port: p, err: errAbsent}
		}
		for range b.UnpackCount() {
			name, priority, address := b.UnpackString(), b.UnpackInt(), b.UnpackBuffer()
			if r := find(routes, name); r != nil && b.Err() == nil {
				r.priority = priority + r.port.priority
				if r.link, r.err = r.port.Link(rank, address); r.err != nil && !errors.Is(r.err, ErrOutOfScope) {
					o.setbacks = append(o.setbacks, setback{name, rank, r.err.Error()})
				}
			}
		}
		for range b.UnpackCount() {
			name, reason := b.UnpackString(), b.UnpackString()
			if r := find(routes, name); r != nil {
				r.err = fmt.Errorf("%w: %s", errAbsent, reason)
			}
		}
		o.routes[rank] = routes
	})
}

var errAbsent = errors.New("the peer does not have it")

func find(routes []route, name string) *route {
	if i := slices.IndexFunc(routes, func(r route) bool { return r.port.name == name }); i >= 0 {
		return &routes[i]
	}
	return nil
}

// route trades setbacks, after which both ends of each pair know the same, and
// gives each peer the best route that is left.
func (o *opener) route(ctx context.Context) error {
	mine := msgbuf.New().PackInt(len(o.setbacks))
	for _, s := range o.setbacks {
		mine.PackString(s.component).PackInt(s.peer).PackString(s.reason)
	}
	announced, parted := map[string]bool{}, map[pair]bool{}
	err := o.exchange(ctx, mine, func(rank int, b *msgbuf.Buffer) {
		for range b.UnpackCount() {
			s := setback{b.UnpackString(), b.UnpackInt(), b.UnpackString()}
			if r := find(o.routes[rank], s.component); r != nil && r.err == nil && s.peer == o.Rank {
				r.err = fmt.Errorf("at the peer: %s", s.reason)
			}
			parted[pair{min(rank, s.peer), max(rank, s.peer)}] = true
			if !announced[s.component] {
				announced[s.component] = true
				o.e.notices = append(o.e.notices, o.describe(rank, s))
			}
		}
	})
	if err != nil {
		return err
	}

	o.assignHosts(parted)
	for rank, routes := range o.routes {
		usable := slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return r.err != nil })
		if len(usable) == 0 {
			return o.unreachable(rank)
		}
		best := slices.MinFunc(usable, func(a, b route) int {
			return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.port.name, b.port.name))
		})
		o.e.peers[rank].port, o.e.peers[rank].link = best.port, best.link
	}
	return nil
}

// pair is two ranks, the lower first.
type pair [2]int

// assignHosts gives each peer the lowest rank of its host. Containers that share
// a kernel and a network but no memory, so that a transport has failed between
// them, count as different hosts.
func (o *opener) assignHosts(parted map[pair]bool) {
	firsts := map[string][]int{}
	for rank, h := range o.hosts {
		i := slices.IndexFunc(firsts[h.id], func(first int) bool { return !parted[pair{first, rank}] })
		if i < 0 {
			i, firsts[h.id] = len(firsts[h.id]), append(firsts[h.id], rank)
		}
		o.e.peers[rank].host = firsts[h.id][i]
	}
}

func (o *opener) describe(rank int, s setback) string {
	what := "failed to open"
	if s.peer != everyone {
		what = fmt.Sprintf("cannot reach rank %d", s.peer)
	}
	return fmt.Sprintf("btl %s %s for rank %d on %s, so the next transport is used, which may be slower: %s",
		s.component, what, rank, o.hosts[rank].name, s.reason)
}

func (o *opener) unreachable(rank int) error {
	var reasons []string
	for _, r := range o.routes[rank] {
		reasons = append(reasons, fmt.Sprintf("%s: %v", r.port.name, r.err))
	}
	return o.selection.Errorf("no transport connects rank %d on %s to rank %d on %s (%s)",
		o.Rank, o.hosts[o.Rank].name, rank, o.hosts[rank].name, strings.Join(reasons, "; "))
}
