package sock

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/gomca/gomca/mca"
)

// Settings holds the parameters that say where a rank listens.
type Settings struct {
	include, exclude *mca.Param[[]string]
	disabledFamily   *mca.Param[string]
	ports4, ports6   portRange
	warnf            func(format string, args ...any)
}

type portRange struct{ first, count *mca.Param[int] }

const (
	firstFreePort = 1024
	portCount     = 1 << 16
)

// Parameters bear the tcp component's name, as in Open MPI, but are a group: the
// connections that watch for dead peers follow them under any transport.
var Parameters = mca.NewGroup("btl_tcp", func(p *mca.Params) *Settings {
	ports := func(suffix, family string) portRange {
		return portRange{
			p.Int("port_min_"+suffix, firstFreePort,
				"First "+family+" port to listen on; the kernel picks one unless this or the range is set",
				mca.Level(2), mca.Range(1, portCount-1)),
			p.Int("port_range_"+suffix, portCount-firstFreePort,
				"Number of "+family+" ports to choose from; a rank needs two", mca.Level(2), mca.Range(1, portCount-1)),
		}
	}
	return &Settings{
		include: p.List("if_include", nil,
			"Interfaces to use between hosts, by name or CIDR range; empty for all", mca.Level(1)),
		exclude: p.List("if_exclude", nil,
			"Interfaces not to use between hosts, by name or CIDR range", mca.Level(1)),
		disabledFamily: p.Enum("disable_family", "0",
			"IP version not to use, or 0 to use both", mca.Level(2), mca.Choices("0", "4", "6")),
		ports4: ports("v4", "IPv4"),
		ports6: ports("v6", "IPv6"),
		warnf:  p.Warnf,
	}
})

// pattern is an item of an interface list.
type pattern struct {
	name   string
	prefix netip.Prefix
}

func (p pattern) matches(a local) bool { return p.name == a.device || p.prefix.Contains(a.Addr()) }

func parsePatterns(param *mca.Param[[]string]) ([]pattern, error) {
	var patterns []pattern
	for _, item := range param.Get() {
		p := pattern{name: item}
		if addr, err := netip.ParseAddr(item); err == nil {
			p.prefix = netip.PrefixFrom(addr, addr.BitLen())
		} else if strings.ContainsAny(item, "/ \t") {
			if p.prefix, err = netip.ParsePrefix(item); err != nil {
				return nil, param.Errorf("%q is neither an interface name nor a range such as 192.0.2.0/24", item)
			}
		}
		patterns = append(patterns, p)
	}
	return patterns, nil
}

// Check reports a setting that is wrong on any host.
func (s *Settings) Check() error {
	_, err := s.choose(nil)
	return err
}

// choose returns those of a host's addresses that are for use between hosts.
func (s *Settings) choose(all []local) ([]local, error) {
	include, err := parsePatterns(s.include)
	if err != nil {
		return nil, err
	}
	exclude, err := parsePatterns(s.exclude)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	var unmatched []string
	for _, p := range include {
		if !slices.ContainsFunc(all, p.matches) {
			unmatched = append(unmatched, p.name)
		}
	}
	if len(unmatched) > 0 && len(unmatched) == len(include) {
		return nil, s.include.Errorf("nothing in it matches an interface that is up; this host has %s", describe(all))
	} else if len(unmatched) > 0 {
		s.warnf("%s names %s, but this host has only %s", s.include.Name(), strings.Join(unmatched, " and "), describe(all))
	}
	return slices.DeleteFunc(slices.Clone(all), func(a local) bool {
		matches := func(p pattern) bool { return p.matches(a) }
		return a.Addr().IsLoopback() || s.disabled(a.Addr()) || slices.ContainsFunc(exclude, matches) ||
			len(include) > 0 && !slices.ContainsFunc(include, matches)
	}), nil
}

func (s *Settings) disabled(addr netip.Addr) bool {
	return s.disabledFamily.Get() == map[bool]string{true: "4", false: "6"}[addr.Is4()]
}

func (s *Settings) loopback() netip.Addr {
	if s.disabled(netip.IPv4Unspecified()) {
		return netip.IPv6Loopback()
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

// Offered describes the addresses that this host would give to others. It is
// empty if there are none.
func (s *Settings) Offered() (string, error) {
	all, err := localAddresses()
	if err != nil {
		return "", err
	}
	chosen, err := s.choose(all)
	return describe(chosen), err
}

func describe(addresses []local) string {
	texts := make([]string, len(addresses))
	for i, a := range addresses {
		texts[i] = fmt.Sprintf("%s %s", a.device, a.Prefix)
	}
	return strings.Join(texts, ", ")
}
