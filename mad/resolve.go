package mad

import (
	"cmp"
	"context"
	"fmt"
)

// Local describes the port on which a [Port] is open.
type Local struct {
	Node NodeInfo
	Port PortInfo
}

// GID returns the port's GID.
func (l Local) GID() GID { return NewGID(cmp.Or(l.Port.GIDPrefix, DefaultPrefix), l.Node.PortGUID) }

// SM returns the address of the subnet manager, which is also the subnet
// administrator, or [ErrNoSM].
func (l Local) SM() (Addr, error) {
	if !l.Port.SMLID.IsUnicast() {
		return Addr{}, ErrNoSM
	}
	return Addr{LID: l.Port.SMLID, SL: l.Port.SMSL}, nil
}

// Self asks the local port about itself. It needs no subnet manager.
func (p *Port) Self(ctx context.Context) (l Local, err error) {
	if err = p.Get(ctx, Addr{}, 0, &l.Node); err == nil {
		err = p.Get(ctx, Addr{}, uint32(l.Node.LocalPort), &l.Port)
	}
	return l, err
}

// SM is [Port.Self] followed by [Local.SM].
func (p *Port) SM(ctx context.Context) (Addr, error) {
	self, err := p.Self(ctx)
	if err != nil {
		return Addr{}, err
	}
	return self.SM()
}

// Resolve returns the address of a target. A GUID or a GID takes a path query
// to the subnet administrator.
func (p *Port) Resolve(ctx context.Context, t Target) (Addr, error) {
	byPath := t.GUID != 0 || t.GID != GID{}
	if !byPath && (t.LID == 0 || t.Route.Len() == 0) {
		return Addr{LID: t.LID, Route: t.Route}, nil
	}
	self, err := p.Self(ctx)
	if err != nil {
		return Addr{}, err
	}
	sa, err := self.SM()
	if err != nil {
		return Addr{}, err
	}
	if !byPath {
		return Addr{LID: t.LID, Route: t.Route, ReturnLID: self.Port.LID}, nil
	}
	own := self.GID()
	if t.GUID != 0 {
		t.GID = NewGID(own.Prefix(), t.GUID)
	}
	path, err := Lookup(ctx, p, sa, PathRecord{SGID: own, DGID: t.GID, NumPath: 1}, PathBySGID|PathByDGID|PathByNumPath)
	if err != nil {
		return Addr{}, fmt.Errorf("find the port %s: %w", t.GID.GUID(), err)
	}
	to := Addr{LID: path.DLID, SL: path.SL}
	if t.GID.Prefix() != own.Prefix() && t.GID.Prefix() != DefaultPrefix {
		to.GID = t.GID // beyond a router
	}
	return to, nil
}

// ResolveString is [ParseTarget] followed by [Port.Resolve].
func (p *Port) ResolveString(ctx context.Context, s string) (Addr, error) {
	t, err := ParseTarget(s)
	if err != nil {
		return Addr{}, err
	}
	return p.Resolve(ctx, t)
}

// ByLID returns an address that any class can use: to itself if it is by LID,
// else the LID of the port at the end of its directed route.
func (p *Port) ByLID(ctx context.Context, to Addr) (Addr, error) {
	if !to.IsDirected() {
		return to, nil
	}
	var info PortInfo
	if err := p.Get(ctx, to, 0, &info); err != nil {
		return Addr{}, err
	}
	if !info.LID.IsUnicast() {
		return Addr{}, fmt.Errorf("%s has no LID: no subnet manager has configured it", to)
	}
	return Addr{LID: info.LID}, nil
}
