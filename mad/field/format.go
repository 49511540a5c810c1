package field

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

type format uint8

const (
	asDec format = iota
	asHex
	asBareHex
	asKey
	asBytes
	asText
	asCaps
	asCaps2
	asNodeType
	asState
	asPhysState
	asDownState
	asMtu
	asVlCap
	asOperVLs
	asWidth
	asWidths
	asWidthsSupported
	asSpeed
	asSpeeds
	asExtSpeed
	asExtSpeeds
	asExtSpeedsEnabled
)

// valueNames names each value of an enumeration.
var valueNames = [...][]string{
	asNodeType:  {1: "Channel Adapter", "Switch", "Router"},
	asState:     {"NoChange", "Down", "Initialize", "Armed", "Active"},
	asPhysState: {"NoChange", "Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp", "LinkErrorRecovery", "PhyTest"},
	asDownState: {"NoChange", "Sleep", "Polling"},
	asMtu:       {1: "256", "512", "1024", "2048", "4096"},
	asVlCap:     {1: "VL0", "VL0-1", "VL0-3", "VL0-7", "VL0-14"},
	asOperVLs:   {"No change", "VL0", "VL0-1", "VL0-3", "VL0-7", "VL0-14"},
}

// bitNames names each bit of a mask, from the lowest.
type bitNames []string

var (
	widths    = bitNames{"1X", "4X", "8X", "12X", "2X"}
	speeds    = bitNames{"2.5 Gbps", "5.0 Gbps", "10.0 Gbps"}
	extSpeeds = bitNames{"14.0625 Gbps", "25.78125 Gbps", "53.125 Gbps", "106.25 Gbps"}

	// The spellings are the diags tools', which scripts match.
	capabilities = bitNames{
		1: "IsSM", "IsNoticeSupported", "IsTrapSupported", "IsOptionalIPDSupported", "IsAutomaticMigrationSupported",
		"IsSLMappingSupported", "IsMKeyNVRAM", "IsPKeyNVRAM", "IsLedInfoSupported", "IsSMdisabled",
		"IsSystemImageGUIDsupported", "IsPkeySwitchExternalPortTrapSupported",
		14: "IsExtendedSpeedsSupported", "IsCapabilityMask2Supported", "IsCommunicatonManagementSupported",
		"IsSNMPTunnelingSupported", "IsReinitSupported", "IsDeviceManagementSupported", "IsVendorClassSupported",
		"IsDRNoticeSupported", "IsCapabilityMaskNoticeSupported", "IsBootManagementSupported",
		"IsLinkRoundTripLatencySupported", "IsClientRegistrationSupported", "IsOtherLocalChangesNoticeSupported",
		"IsLinkSpeedWidthPairsTableSupported", "IsVendorSpecificMadsTableSupported",
		"IsMcastPkeyTrapSuppressionSupported", "IsMulticastFDBTopSupported", "IsHierarchyInfoSupported",
	}
	capabilities2 = bitNames{
		"IsSetNodeDescriptionSupported", "IsPortInfoExtendedSupported", "IsVirtualizationSupported",
		"IsSwitchPortStateTableSupported", "IsLinkWidth2xSupported", "IsLinkSpeedHDRSupported",
		"IsMKeyProtectBitsExtSupported", "IsEnhancedTrap128Supported", "IsPartitionTopSupported",
		"IsEnhancedQoSArbiterSupported", "IsLinkSpeedNDRSupported",
	}
)

// Format returns the field's value in b as text.
func (f Field) Format(b []byte) (string, error) {
	switch {
	case fields[f].format == asText:
		text, err := f.Text(b)
		return "'" + Printable(text) + "'", err
	case f.IsArray():
		span, err := f.Bytes(b)
		return hex.EncodeToString(span), err
	}
	v, err := f.Get(b)
	return f.FormatValue(v), err
}

// FormatValue returns the text for a value of a numeric field. A capability
// mask takes a line for each bit.
func (f Field) FormatValue(v uint64) string {
	digits := (f.Bits() + 7) / 8 * 2
	switch how := fields[f].format; how {
	case asHex, asKey:
		return fmt.Sprintf("0x%0*x", digits, v)
	case asBareHex:
		return fmt.Sprintf("%0*x", digits, v)
	case asCaps:
		return capabilities.lines(v)
	case asCaps2:
		return capabilities2.lines(v)
	case asNodeType:
		return enumerated(valueNames[how], v, "?(%d)?")
	case asState, asPhysState, asDownState, asMtu, asVlCap, asOperVLs:
		return enumerated(valueNames[how], v, "?(%d)")
	case asWidth:
		return widths.one(v, undefined(0))
	case asWidths:
		return widths.any(v)
	case asWidthsSupported:
		// The standard sets have 1X, and 4X if they have anything wider.
		return widths.any(v) + widths.extension(v, v&1 == 0 || v&2 == 0 && v&12 != 0)
	case asSpeed:
		return speeds.one(v, "Extended speed")
	case asSpeeds:
		return speeds.any(v) + speeds.extension(v, v&1 == 0)
	case asExtSpeed:
		return extSpeeds.one(v, "No Extended Speed")
	case asExtSpeeds, asExtSpeedsEnabled:
		if how == asExtSpeedsEnabled && v == 30 {
			return "Extended link speeds disabled"
		}
		if v != 0 {
			return extSpeeds.any(v)
		}
	}
	return strconv.FormatUint(v, 10)
}

func undefined(v uint64) string { return fmt.Sprintf("undefined (%d)", v) }

func enumerated(names []string, v uint64, unknown string) string {
	if v < uint64(len(names)) && names[v] != "" {
		return names[v]
	}
	return fmt.Sprintf(unknown, v)
}

func (n bitNames) of(v uint64) (set []string) {
	for i, name := range n {
		if v>>i&1 != 0 && name != "" {
			set = append(set, name)
		}
	}
	return set
}

func (n bitNames) covers(v uint64) bool { return v>>len(n) == 0 }

func (n bitNames) one(v uint64, zero string) string {
	if v == 0 {
		return zero
	}
	if set := n.of(v); len(set) == 1 && n.covers(v) {
		return set[0]
	}
	return undefined(v)
}

func (n bitNames) any(v uint64) string {
	set := n.of(v)
	if v == 0 || !n.covers(v) {
		set = append(set, undefined(v))
	}
	return strings.Join(set, " or ")
}

func (n bitNames) extension(v uint64, irregular bool) string {
	if irregular && n.covers(v) {
		return " (IBA extension)"
	}
	return ""
}

func (n bitNames) lines(v uint64) string {
	return strings.Join(append([]string{fmt.Sprintf("0x%x", v)}, n.of(v)...), "\n\t\t\t\t")
}

// Printable makes text from the fabric safe to show. Each byte of a control
// character, a format character such as a change of direction, or invalid UTF-8
// becomes \xNN. Applying it again changes nothing.
func Printable(s string) string {
	var out []byte
	done := 0 // s[:done] is in out
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if !strconv.IsPrint(r) || r == utf8.RuneError && size == 1 {
			out = append(out, s[done:i]...)
			for _, c := range []byte(s[i : i+size]) {
				out = fmt.Appendf(out, `\x%02x`, c)
			}
			done = i + size
		}
		i += size
	}
	return string(out) + s[done:]
}
