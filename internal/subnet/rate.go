package subnet

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/gomca/gomca/mad"
)

// Speed is the speed of one lane. Faster ones are greater, and 0 is unknown.
type Speed uint8

// The speeds.
const (
	SDR Speed = iota + 1
	DDR
	QDR
	FDR10
	FDR
	EDR
	HDR
	NDR
	XDR
)

var speedNames = []string{"?", "SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR"}

// lanesByBit and the like give the meaning of each bit of a PortInfo field.
var (
	lanesByBit    = []uint8{1, 4, 8, 12, 2}
	speedByBit    = []Speed{SDR, DDR, QDR}
	extSpeedByBit = []Speed{FDR, EDR, HDR, NDR}
)

func (s Speed) String() string { return speedNames[s] }

// Rate is the width and speed of a link. The zero Rate is unknown.
type Rate struct {
	Lanes uint8
	Speed Speed
}

// ParseRate parses a rate such as "4xEDR", in any case.
func ParseRate(s string) (Rate, error) {
	width, name, _ := strings.Cut(strings.ToUpper(s), "X")
	lanes, err := strconv.ParseUint(width, 10, 8)
	speed := slices.Index(speedNames, name)
	if err != nil || !slices.Contains(lanesByBit, uint8(lanes)) || speed < 1 {
		return Rate{}, fmt.Errorf("rate %q is not 1x, 2x, 4x, 8x or 12x followed by one of %s", s, strings.Join(speedNames[1:], ", "))
	}
	return Rate{uint8(lanes), Speed(speed)}, nil
}

func (r Rate) String() string { return strconv.Itoa(int(r.Lanes)) + "x" + r.Speed.String() }

// MarshalText returns [Rate.String].
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText accepts what [ParseRate] does.
func (r *Rate) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRate(string(text))
	return err
}

// Below reports whether r is known, and narrower or slower than other.
func (r Rate) Below(other Rate) bool {
	return r != Rate{} && (r.Lanes < other.Lanes || r.Speed < other.Speed)
}

func byBit[T Speed | uint8](meanings []T, mask uint8) T {
	if bit := bits.TrailingZeros8(mask); bits.OnesCount8(mask) == 1 && bit < len(meanings) {
		return meanings[bit]
	}
	return 0
}

// rateOf returns the active rate of a port, given its endpoint's capabilities.
// It cannot tell FDR10 from QDR.
func rateOf(info *mad.PortInfo, caps mad.Capability) Rate {
	r := Rate{byBit(lanesByBit, info.LinkWidthActive), byBit(speedByBit, info.LinkSpeedActive)}
	switch {
	case caps&mad.CapExtendedSpeeds == 0:
	case info.LinkSpeedExtActive2 != 0:
		r.Speed = XDR
	case info.LinkSpeedExtActive != 0:
		r.Speed = byBit(extSpeedByBit, info.LinkSpeedExtActive)
	}
	if info.State <= mad.PortDown || r.Lanes == 0 || r.Speed == 0 {
		return Rate{}
	}
	return r
}

// update records a port's PortInfo.
func (p *Port) update(info *mad.PortInfo) {
	if p == p.Endpoint() {
		p.LID, p.LMC, p.caps = info.LID, info.LMC, info.CapMask
	}
	if p.State, p.PhysState = info.State, info.PhysState; p.Number != 0 {
		p.Rate = rateOf(info, p.Endpoint().caps)
	}
}
