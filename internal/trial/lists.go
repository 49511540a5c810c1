package trial

import (
	"fmt"
	"strconv"
	"strings"
)

// Size is a number of bytes.
type Size int

// MaxSize is the largest block that a case may have.
const MaxSize Size = 1 << 30

// Sizes runs from 8 B to 16 MiB. Half of them are not powers of two, on which
// protocols tend to switch and buffers to fit exactly.
var Sizes = []Size{8, 40, 256, 1000, 3000, 8 << 10, 20000, 50000, 128 << 10, 300000, 1 << 20, 5000000, 16 << 20}

var units = []struct {
	letter string
	size   Size
}{{"g", 1 << 30}, {"m", 1 << 20}, {"k", 1 << 10}}

// String returns the exact size, in the largest unit that divides it.
func (s Size) String() string {
	for _, u := range units {
		if s > 0 && s%u.size == 0 {
			return fmt.Sprintf("%d %siB", s/u.size, strings.ToUpper(u.letter))
		}
	}
	return fmt.Sprintf("%d B", s)
}

// parseSize reads a count of bytes with an optional k, m or g, for powers of 1024.
func parseSize(text string) (Size, error) {
	digits, unit := strings.ToLower(text), Size(1)
	for _, u := range units {
		if rest, ok := strings.CutSuffix(digits, u.letter); ok {
			digits, unit = rest, u.size
			break
		}
	}
	n, err := strconv.Atoi(digits)
	if err != nil || n < 0 || Size(n) > MaxSize/unit {
		return 0, fmt.Errorf("%.40q is not a size from 0 to 1g, such as 3000, 64k or 16m", text)
	}
	return Size(n) * unit, nil
}

// List is a command-line flag, for flag or pflag, that holds values separated by
// commas.
type List[T any] struct {
	Values []T
	parse  func(string) (T, error)
}

// SizeList returns a flag for sizes such as "8,3000,64k".
func SizeList() *List[Size] { return &List[Size]{parse: parseSize} }

// BuffersList returns a flag for treatments such as "plain,alloc+rewrite".
func BuffersList() *List[Buffers] {
	return &List[Buffers]{parse: func(text string) (b Buffers, err error) {
		err = b.UnmarshalText([]byte(text))
		return b, err
	}}
}

// NameList returns a flag for names.
func NameList() *List[string] {
	return &List[string]{parse: func(text string) (string, error) { return text, nil }}
}

// Set adds the values in text.
func (l *List[T]) Set(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		v, err := l.parse(strings.TrimSpace(item))
		if err != nil {
			return err
		}
		l.Values = append(l.Values, v)
	}
	return nil
}

// Or returns the values, or fallback if the flag was not given.
func (l *List[T]) Or(fallback ...T) []T {
	if l.Values == nil {
		return fallback
	}
	return l.Values
}

// String returns nothing: the default is the caller's, through Or.
func (*List[T]) String() string { return "" }

// Type names the flag's value in pflag's help.
func (*List[T]) Type() string { return "LIST" }
