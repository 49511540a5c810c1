package field

import (
	"iter"
	"strings"
)

// Layout names a header or an attribute. Only this package's constants are
// valid.
type Layout uint8

type layoutSpec struct {
	name        string
	size        int
	first, last Field
}

// Layouts yields every layout.
func Layouts() iter.Seq[Layout] { return through(1, Layout(len(layouts)-1)) }

// String returns the layout's name, such as "PortInfo".
func (l Layout) String() string { return layouts[l].name }

// Size returns the layout's length in bytes.
func (l Layout) Size() int { return layouts[l].size }

// Fields yields the layout's fields in the order of a dump.
func (l Layout) Fields() iter.Seq[Field] { return through(layouts[l].first, layouts[l].last) }

func through[T Field | Layout](first, last T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for v := first; v <= last && yield(v); {
			v++
		}
	}
}

// Lookup finds a field by its display name, in any case.
func (l Layout) Lookup(name string) (Field, bool) {
	for f := range l.Fields() {
		if strings.EqualFold(f.String(), name) {
			return f, true
		}
	}
	return 0, false
}

// Dump returns a line for each field, as smpquery and perfquery print them.
// Keys are not displayed; [Field.Format] shows one.
func (l Layout) Dump(b []byte) (string, error) {
	const valueColumn = 33
	var out strings.Builder
	for f := range l.Fields() {
		value, err := f.Format(b)
		if err != nil {
			return "", err
		}
		if f.IsKey() {
			value = "<not displayed>"
		}
		label := f.String() + ":"
		out.WriteString(label + strings.Repeat(".", max(0, valueColumn-len(label))) + value + "\n")
	}
	return out.String(), nil
}
