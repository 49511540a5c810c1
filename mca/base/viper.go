package base

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/viper"
)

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

// viperSettings returns the values of an instance as text.
func viperSettings(v *viper.Viper) []Setting {
	var settings []Setting
	for _, key := range v.AllKeys() {
		switch value := v.Get(key).(type) {
		case nil:
		case Setting:
			settings = append(settings, value)
		default:
			settings = append(settings, Setting{strings.ReplaceAll(key, ".", "_"), spell(value), Source{Origin: FromViper}})
		}
	}
	slices.SortFunc(settings, func(a, b Setting) int {
		return cmp.Or(cmp.Compare(a.Source.Line, b.Source.Line), strings.Compare(a.Name, b.Name))
	})
	return settings
}

// spell turns a value that the host program's viper has decoded back into text.
func spell(value any) string {
	switch value := value.(type) {
	case float64:
		// Beyond 2^53 an integer may have been rounded. With an exponent it is
		// refused as a number.
		if math.Abs(value) < 1<<53 {
			return strconv.FormatFloat(value, 'f', -1, 64)
		}
	case []string:
		return spellList(value)
	case []int:
		return spellList(value)
	case []any:
		return spellList(value)
	}
	return fmt.Sprint(value)
}

func spellList[T any](values []T) string {
	items := make([]string, len(values))
	for i, value := range values {
		items[i] = spell(value)
	}
	return strings.Join(items, ",")
}
