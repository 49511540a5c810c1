package base

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A codec converts between the text and the value of one type. Every value
// from every source passes through one of these.
type codec[T any] struct {
	typ    Type
	parse  func(d *Decl, text string) (T, error)
	format func(d *Decl, value T) string
}

var (
	intCodec       = codec[int]{TypeInt, parseInt, plain(strconv.Itoa)}
	sizeCodec      = codec[int]{TypeSize, parseInt, plain(strconv.Itoa)}
	boolCodec      = codec[bool]{TypeBool, parseBool, plain(strconv.FormatBool)}
	stringCodec    = codec[string]{TypeString, parseString, verbatim}
	durationCodec  = codec[time.Duration]{TypeDuration, parseDuration, plain(time.Duration.String)}
	enumCodec      = codec[string]{TypeEnum, parseEnum, verbatim}
	flagsCodec     = codec[uint64]{TypeFlags, parseFlags, formatFlags}
	listCodec      = codec[[]string]{TypeList, parseList, formatList}
	verbosityCodec = codec[int]{TypeVerbosity, parseVerbosity, formatVerbosity}
)

func plain[T any](format func(T) string) func(*Decl, T) string {
	return func(_ *Decl, value T) string { return format(value) }
}

func verbatim(_ *Decl, value string) string { return value }

// Allowed says in words which values the parameter accepts.
func (d *Decl) Allowed() string {
	lo, hi := d.bounds()
	var allowed string
	switch d.Type {
	case TypeInt:
		allowed = fmt.Sprintf("an integer from %d to %d", lo, hi)
	case TypeSize:
		allowed = "a size such as 4096, 64k or 1.5m" + span(lo, hi)
	case TypeDuration:
		allowed = "a duration with its unit, such as 50us or 1.5s" + span(time.Duration(lo), time.Duration(hi))
	case TypeBool:
		allowed = "true, yes, on, enabled or 1; false, no, off, disabled or 0"
	case TypeEnum:
		allowed = "one of " + strings.Join(d.Choices, ", ")
	case TypeFlags:
		allowed = "a comma-separated set of " + strings.Join(d.Choices, ", ")
	case TypeVerbosity:
		allowed = "none, error, component, warn, info, trace, debug, max, or a number from -1 to 100"
	case TypeList:
		allowed = "a comma-separated list"
	default:
		allowed = "any text"
	}
	if d.Auto {
		return "auto, or " + allowed
	}
	return allowed
}

func span[T ~int64](lo, hi T) string {
	if hi == math.MaxInt64 {
		return fmt.Sprintf(", from %v up", lo)
	}
	return fmt.Sprintf(", from %v to %v", lo, hi)
}

func (d *Decl) bounds() (lo, hi int64) {
	switch {
	case d.Bounded:
		return d.Min, d.Max
	case d.Type == TypeInt:
		return math.MinInt32, math.MaxInt32
	default:
		return 0, math.MaxInt64
	}
}

func (d *Decl) checkRange(n int64) error {
	if lo, hi := d.bounds(); n < lo || n > hi {
		return errOverflow
	}
	return nil
}

func parseInt(d *Decl, text string) (int, error) {
	n, err := parseNumber(text)
	if err != nil {
		return 0, err
	}
	return int(n), d.checkRange(n)
}

func parseBool(_ *Decl, text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on", "enabled":
		return true, nil
	case "false", "f", "no", "n", "off", "disabled":
		return false, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return false, errors.New("not a truth value")
	}
	return n != 0, nil
}

func parseString(_ *Decl, text string) (string, error) { return text, nil }

func parseDuration(d *Decl, text string) (time.Duration, error) {
	if words := strings.Fields(text); len(words) == 2 && !strings.ContainsAny(words[1], ".0123456789") {
		text = words[0] + words[1] // a blank before the unit
	}
	value, err := time.ParseDuration(text)
	if err != nil {
		return 0, errors.New("not a duration")
	}
	return value, d.checkRange(int64(value))
}

// choice finds a name among the choices, in any case.
func (d *Decl) choice(name string) int {
	return slices.IndexFunc(d.Choices, func(c string) bool { return strings.EqualFold(c, name) })
}

func parseEnum(d *Decl, text string) (string, error) {
	if i := d.choice(text); i >= 0 {
		return d.Choices[i], nil
	}
	if i, err := parseNumber(text); err == nil && i >= 0 && i < int64(len(d.Choices)) {
		return d.Choices[i], nil
	}
	return "", errors.New("no such choice")
}

func parseFlags(d *Decl, text string) (uint64, error) {
	var set uint64
	for _, item := range SplitList(text) {
		if i := d.choice(item); i >= 0 {
			set |= 1 << i
		} else if mask, err := parseNumber(item); err == nil && mask>>len(d.Choices) == 0 {
			set |= uint64(mask)
		} else {
			return 0, fmt.Errorf("no flag %s", quote(item))
		}
	}
	return set, nil
}

func formatFlags(d *Decl, set uint64) string {
	var names []string
	for i, name := range d.Choices {
		if set&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// SplitList splits a list at its commas. It drops empty items and the blanks
// around each item.
func SplitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func parseList(_ *Decl, text string) ([]string, error) { return SplitList(text), nil }

func formatList(_ *Decl, items []string) string { return strings.Join(items, ",") }

// Enumerator is a named value of a parameter.
type Enumerator struct {
	Value int64
	Name  string
}

var verbosities = []Enumerator{
	{-1, "none"}, {0, "error"}, {10, "component"}, {20, "warn"},
	{40, "info"}, {60, "trace"}, {80, "debug"}, {100, "max"},
}

// Enumerators lists the named values of a bool, an enumeration, a flag set or
// a verbosity.
func (d *Decl) Enumerators() []Enumerator {
	switch d.Type {
	case TypeBool:
		return []Enumerator{{0, "false"}, {1, "true"}}
	case TypeVerbosity:
		return slices.Clone(verbosities)
	}
	var list []Enumerator
	for i, name := range d.Choices {
		value := int64(i)
		if d.Type == TypeFlags {
			value = 1 << i
		}
		list = append(list, Enumerator{value, name})
	}
	return list
}

func parseVerbosity(_ *Decl, text string) (int, error) {
	for _, v := range verbosities {
		if strings.EqualFold(v.Name, text) {
			return int(v.Value), nil
		}
	}
	n, err := parseNumber(text)
	if err != nil {
		return 0, errors.New("not a verbosity")
	}
	return int(min(max(n, -1), 100)), nil
}

func formatVerbosity(_ *Decl, level int) string {
	for _, v := range verbosities {
		if v.Value == int64(level) {
			return v.Name
		}
	}
	return strconv.Itoa(level)
}
