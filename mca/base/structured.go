package base

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/viper"
)

var errNotTable = errors.New("want a table of names and values")

// parseStructured reads YAML, TOML or JSON with a private viper instance.
//
// viper's stock codecs turn 1.10 into 1.1, round 2^53+1, let one of Foo and FOO
// win at random and forget lines. So the instance gets a codec that keeps each
// value as it was spelt, for this package's parser to judge.
func parseStructured(d *document, format, text string) error {
	v := viper.NewWithOptions(viper.WithDecoderRegistry(&flattener{document: d}))
	v.SetConfigType(format)
	if err := v.ReadConfig(strings.NewReader(text)); err != nil {
		var fileErr *FileError
		if !errors.As(err, &fileErr) {
			return d.errorAt(0, err)
		}
		return fmt.Errorf("%w%s", fileErr, unseenCause(format, text))
	}
	for _, setting := range viperSettings(v) {
		if err := d.add(setting.Name, setting.Text, setting.Source.Line); err != nil {
			return d.errorAt(setting.Source.Line, err)
		}
	}
	return nil
}

// unseenCause points at a likely cause of a syntax error that is easy to overlook.
func unseenCause(format, text string) string {
	for i, line := range strings.Split(text, "\n") {
		switch {
		case strings.ContainsRune(line, '\u00A0'):
			return fmt.Sprintf(" (line %d holds a no-break space)", i+1)
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf(" (line %d is a Markdown fence)", i+1)
		case format[0] == 'y' && strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Sprintf(" (line %d is indented with a tab)", i+1)
		}
	}
	return ""
}

// flattener is a viper codec that joins nested keys with underscores and
// stores a Setting under each.
type flattener struct {
	*document
	walk func(f *flattener, data []byte) error
	into map[string]any
}

func (f *flattener) Decoder(format string) (viper.Decoder, error) {
	switch format {
	case "toml":
		f.walk = walkTOML
	case "json":
		f.walk = walkJSON
	default:
		f.walk = walkYAML
	}
	return f, nil
}

func (f *flattener) Decode(data []byte, into map[string]any) error {
	f.into = into
	return f.walk(f, data)
}

// nest gives the name of a key inside the table named parent. The limit on
// names also bounds the nesting.
func (f *flattener) nest(parent, key string, line int) (string, error) {
	name := strings.ReplaceAll(key, ".", "_")
	if parent != "" {
		name = parent + "_" + name
	}
	if key == "" || !validName(name) {
		return "", f.errorAt(line, fmt.Errorf("%s is not a parameter name", quote(name)))
	}
	return name, nil
}

// leaf stores a scalar, or the items of a list.
func (f *flattener) leaf(name string, line int, items ...string) error {
	if len(items) > 1 && strings.Contains(strings.Join(items, ""), ",") {
		return f.errorAt(line, fmt.Errorf("%s: an item of a list cannot hold a comma", name))
	}
	key := strings.ToLower(f.unprefixed(name))
	if first, taken := f.into[key].(Setting); taken {
		return f.errorAt(line, fmt.Errorf("%s collides with %s on line %d", name, first.Name, first.Source.Line))
	}
	if len(f.into) == MaxFileSettings {
		return f.errorAt(line, errTooMany)
	}
	f.into[key] = Setting{name, strings.Join(items, ","), f.sourceAt(line)}
	return nil
}

func (f *flattener) notScalar(name string, line int) error {
	return f.errorAt(line, fmt.Errorf(`%s: want a text, a number, a truth value or a list of those; "" is the empty value`, name))
}

// lineIndex holds the offsets of a text's line ends.
type lineIndex []int

func indexLines(data []byte) lineIndex {
	var index lineIndex
	for i, b := range data {
		if b == '\n' {
			index = append(index, i)
		}
	}
	return index
}

func (x lineIndex) at(offset int) int {
	i, _ := slices.BinarySearch(x, offset)
	return i + 1
}
