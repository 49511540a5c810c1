package mad

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseTarget(t *testing.T) {
	const guid = 0x0002c903000a1b2c
	for text, want := range map[string]Target{
		"17":                  {LID: 17},
		" 0x11 ":              {LID: 17},
		"0":                   {},
		"0,1,200":             {Route: NewRoute(1, 200)},
		"0, 1, 5":             {Route: NewRoute(1, 5)},
		"17/0,3":              {LID: 17, Route: NewRoute(3)},
		"0x0002c903000a1b2c":  {GUID: guid},
		"0X2C903000A1B2C":     {GUID: guid},
		"0002c903000a1b2c":    {GUID: guid},
		"0002:c903:000a:1b2c": {GUID: guid},
		"fe80::2:c903:a:1b2c": {GID: NewGID(DefaultPrefix, guid)},
	} {
		got, err := ParseTarget(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]string{
		"":                             "not a number",
		"host3":                        "not of the form of a LID (17), a directed route",
		"1_7":                          "not of the form",
		"017":                          "ambiguous",
		"49152":                        "from 1 to 49151",
		"1,5":                          "does not start with 0",
		"0,256":                        "not a port number",
		"0,1,":                         "not a port number",
		"1234567":                      "not of the form",
		"0x0000000000000000":           "no port has",
		"::":                           "no port has",
		"fe80::1%eth0":                 "not of the form",
		"0" + strings.Repeat(",1", 64): "more than 63 hops",
		strings.Repeat("1", 513):       "longer than",
	} {
		_, err := ParseTarget(text)
		require.ErrorContains(t, err, want, text)
	}
}

func FuzzParseTarget(f *testing.F) {
	for _, seed := range []string{"17", "0,1,5", "17/0,3", "0002:c903:000a:1b2c", "fe80::1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		target, err := ParseTarget(s)
		if err != nil {
			return
		}
		route, err := ParseRoute(target.Route.String())
		require.NoError(t, err)
		guid, err := ParseGUID(target.GUID.String())
		require.NoError(t, err)
		gid, err := ParseGID(target.GID.String())
		require.NoError(t, err)
		require.Equal(t, Target{target.LID, route, guid, gid}, target)
	})
}
