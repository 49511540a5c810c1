package base

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/viper"
)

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
