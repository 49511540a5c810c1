package ofi

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/fabric"
)

// standing says when a provider is used.
type standing uint8

const (
	hardware  standing = iota // whenever it is there
	software                  // if the user asks for the component
	onlyNamed                 // if the user asks for the provider
	never
)

// traits are what a provider's Info does not tell.
type traits struct {
	standing standing
	// delivers is set if a write with FlagDeliveryComplete is known to complete
	// only once its data is in the target's memory.
	delivers bool
	// falseAtomics is set if it claims atomic operations and then refuses them.
	falseAtomics bool
	// coherent is set if the target's processor does the atomic operations, with the
	// instructions that Go uses. No attribute says so, and an adapter's are not.
	coherent bool
	// rxm is set under that layer. Removing a peer's address then ends all traffic
	// with it.
	rxm bool
}

// known holds the providers that differ from the zero traits, by their lowest layer.
var known = map[string]traits{
	"cxi":     {delivers: true},
	"efa":     {delivers: true},
	"tcp":     {standing: software, delivers: true},
	"shm":     {standing: onlyNamed, delivers: true, coherent: true}, // A death can jam it, and btl sm is faster.
	"net":     {standing: onlyNamed, falseAtomics: true},
	"sockets": {standing: onlyNamed, delivers: true},
	"udp":     {standing: onlyNamed},
	"usnic":   {standing: onlyNamed},
	"lnx":     {standing: onlyNamed},
	"sm2":     {standing: never}, // It leaves a 1 GiB file, and cannot close once a peer has died.
}

func traitsOf(provider string) traits {
	core, _, _ := strings.Cut(provider, ";")
	t := known[core]
	if strings.Contains(provider, "ofi_rxd") || strings.Contains(provider, "ofi_mrail") {
		t.standing = max(t.standing, onlyNamed)
	}
	t.rxm = strings.HasSuffix(provider, ";ofi_rxm")
	t.coherent = t.coherent || t.rxm
	return t
}

// named returns the place in names of the first that stands for the provider or
// one of its layers, or -1.
func named(names []string, provider string) int {
	forms := append(strings.Split(provider, ";"), provider)
	return slices.IndexFunc(names, func(name string) bool {
		return slices.ContainsFunc(forms, func(form string) bool { return strings.EqualFold(form, name) })
	})
}

// A wish is what the user and the job want of a provider.
type wish struct {
	include, exclude []string
	domain           string
	software         bool // whether a provider without hardware will do
	oneHost, rdma    bool
}

// hints lists all that the transport can cope with.
func hints(caps fabric.Caps) *fabric.Info {
	return &fabric.Info{
		Caps:     caps,
		Mode:     fabric.ModeRxCQData,
		Tx:       fabric.TxAttr{MsgOrder: fabric.OrderSAS},
		Rx:       fabric.RxAttr{MsgOrder: fabric.OrderSAS},
		Endpoint: fabric.EndpointAttr{Type: fabric.EndpointRDM},
		Domain: fabric.DomainAttr{
			Threading:    fabric.ThreadDomain,
			DataProgress: fabric.ProgressManual,
			ResourceMgmt: fabric.ResourceMgmtEnabled,
			MRMode:       fabric.MRLocal | fabric.MRVirtAddr | fabric.MRAllocated | fabric.MRProvKey | fabric.MREndpoint,
		},
	}
}

// offers returns what to try, best first.
func (w wish) offers(lib *fabric.Library) ([]*fabric.Info, error) {
	// A provider gives only the capabilities that are asked for, and nothing if it
	// lacks one.
	tiers := []fabric.Caps{fabric.CapMsg | fabric.CapRMA | fabric.CapAtomic, fabric.CapMsg | fabric.CapRMA, fabric.CapMsg}
	if !w.rdma {
		tiers = tiers[2:]
	}
	var all []*fabric.Info
	var err error
	for _, caps := range tiers {
		var infos []*fabric.Info
		if infos, err = lib.GetInfo("", "", 0, hints(caps)); err != nil && !errors.Is(err, fabric.ErrNoData) {
			return nil, err
		}
		all = append(all, infos...)
	}
	if len(all) == 0 {
		return nil, err
	}
	return w.choose(all)
}

// choose keeps the first of each provider and domain that the wish allows.
func (w wish) choose(all []*fabric.Info) ([]*fabric.Info, error) {
	var offers []*fabric.Info
	reasons := map[string]string{} // by provider
	var order []string
	for _, info := range all {
		provider := info.Fabric.Provider
		if _, seen := reasons[provider]; !seen {
			order = append(order, provider)
		}
		reason := w.objection(info)
		reasons[provider] = cmp.Or(reasons[provider], reason)
		if reason == "" && !slices.ContainsFunc(offers, func(o *fabric.Info) bool {
			return o.Fabric.Provider == provider && o.Domain.Name == info.Domain.Name
		}) {
			offers = append(offers, info)
		}
	}
	if len(offers) == 0 {
		for i, provider := range order {
			order[i] = provider + " " + reasons[provider]
		}
		return nil, fmt.Errorf("no provider can be used: %s", strings.Join(order, ", "))
	}
	slices.SortStableFunc(offers, func(a, b *fabric.Info) int { return slices.Compare(w.rank(a), w.rank(b)) })
	return offers, nil
}

// objection says why an offer cannot be used, or returns "".
func (w wish) objection(info *fabric.Info) string {
	provider := info.Fabric.Provider
	standing, included := traitsOf(provider).standing, named(w.include, provider) >= 0
	ip, onIP := sourceIP(info)
	switch {
	case len(w.include) > 0 && !included:
		return "is not included"
	case named(w.exclude, provider) >= 0:
		return "is excluded"
	case standing == never:
		return "is not supported"
	case standing == onlyNamed && !included:
		return "is used only if included"
	case standing == software && !w.software:
		return "needs no RDMA device"
	case w.domain != "":
		if info.Domain.Name != w.domain {
			return "has no domain " + w.domain
		}
	case onIP && standing != hardware && w.oneHost && !ip.IsLoopback():
		return "does not offer loopback"
	case onIP && !w.oneHost && (ip.IsLoopback() || ip.IsLinkLocalUnicast()):
		return "has no address that other hosts reach"
	}
	return ""
}

// rank orders offers, lowest first.
func (w wish) rank(info *fabric.Info) []int {
	provider := info.Fabric.Provider
	worse := func(b bool) int {
		if b {
			return 1
		}
		return 0
	}
	hostOnly := slices.ContainsFunc([]string{"docker", "virbr", "br-", "cni", "podman", "veth"}, func(prefix string) bool {
		return strings.HasPrefix(info.Domain.Name, prefix)
	})
	return []int{
		named(w.include, provider),
		int(traitsOf(provider).standing),
		worse(hostOnly),
		strings.Count(provider, ";"),
	}
}

// sourceIP returns the IP address that an offer would listen on, if it has one.
func sourceIP(info *fabric.Info) (netip.Addr, bool) {
	raw := info.SrcAddr
	if info.AddrFormat < fabric.FormatSockaddr || info.AddrFormat > fabric.FormatSockaddrIn6 || len(raw) < unix.SizeofSockaddrInet4 {
		return netip.Addr{}, false
	}
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_INET:
		return netip.AddrFromSlice(raw[4:8])
	case family == unix.AF_INET6 && len(raw) >= unix.SizeofSockaddrInet6:
		return netip.AddrFromSlice(raw[8:24])
	}
	return netip.Addr{}, false
}
