package topofile

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gomca/gomca/internal/subnet"
)

// golden returns a file as a release wrote it. These files never change.
func golden(tb testing.TB, name string) string {
	b, err := os.ReadFile("testdata/" + name)
	require.NoError(tb, err)
	return string(b)
}

func convert(t *testing.T, text string, write func(io.Writer, *subnet.Topology) error) string {
	t.Helper()
	topology, err := Read(strings.NewReader(text))
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, write(&out, topology))
	return out.String()
}

func TestVersion1StillOpens(t *testing.T) {
	json, net := golden(t, "v1.json"), golden(t, "v1.net")
	assert.JSONEq(t, json, convert(t, json, WriteJSON))
	assert.Equal(t, net, convert(t, json, WriteNetDiscover))
	assert.Equal(t, net, convert(t, net, WriteNetDiscover))
	assert.Equal(t, net, convert(t, strings.Replace(json, `"complete"`, `"added_later": [1], "complete"`, 1), WriteNetDiscover))
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for _, name := range []string{"v1.json", "v1.net"} {
		text := golden(t, name)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for _, variant := range []string{
			"\ufeff" + text, utf16, "\n\n" + text, strings.TrimSpace(text),
			strings.ReplaceAll(text, "\n", " \r\n"), strings.ReplaceAll(text, "\n", "\r"), strings.ReplaceAll(text, "\t", "  "),
		} {
			assert.Equal(t, golden(t, "v1.net"), convert(t, variant, WriteNetDiscover))
		}
	}
}

func TestBadFilesAreRefusedWithTheirCause(t *testing.T) {
	for _, c := range []struct{ file, old, changed, want string }{
		{"v1.json", `"version": 1`, `"version": 2`, "has version 2, and this release reads version 1"},
		{"v1.json", "mcafabric-topology", "other", `its format is "other"`},
		{"v1.json", `"num_ports": 4`, `"num_ports": 400`, `line 14: "num_ports" cannot be this number 400`},
		{"v1.json", `"version": 1`, `"version": "1"`, `line 3: "version" cannot be this string`},
		{"v1.json", `"num_ports": 4`, `"num_ports": 3`, "has no port 4"},
		{"v1.json", `"links"`, `"lynx"`, `no "links"`},
		{"v1.json", `"ca"`, `"host"`, `nodes[2]: type "host"`},
		{"v1.json", `"2xHDR"`, `"100G"`, `rate "100G"`},
		{"v1.net", `"S-0002c90300000200"[2]`, `"S-0002c90300000300"[2]`, `line 12: node "S-0002c90300000300" is not defined`},
		{"v1.net", `"S-0002c90300000100"[4]`, `"S-0002c90300000100"[3]`, "already has another cable"},
		{"v1.net", "lid 2 4xHDR", "lid 2 4xEDR", "4xEDR at its other end"},
		{"v1.net", "lid 2 4xHDR", "lid 2 4xHRD", `line 12: rate "4xHRD"`},
		{"v1.net", "caguid=0x2c90300000010\n", "", "has no caguid= line"},
		{"v1.net", "Switch\t2 \"S-0002c90300000200\"", "Switch\t2 \"S-0002c90300000100\"", "defined twice"},
		{"v1.json", `"description": "`, `"description": "` + strings.Repeat(`\u0013`, 129), "longer than 512 bytes"},
		{"v1.net", "vendid=0x2c9", "Rack one", `line 5: "Rack one" is not`},
	} {
		_, err := Read(strings.NewReader(strings.Replace(golden(t, c.file), c.old, c.changed, 1)))
		require.ErrorContains(t, err, c.want)
	}
	_, err := Read(strings.NewReader(""))
	require.ErrorContains(t, err, "no nodes")
}

func TestEndlessFileIsRefused(t *testing.T) {
	zeros, err := os.Open("/dev/zero")
	require.NoError(t, err)
	defer zeros.Close()
	_, err = Read(zeros)
	require.ErrorContains(t, err, "larger than")
}

// Whatever is read can be written in every format, and read back the same.
func FuzzRead(f *testing.F) {
	f.Add(golden(f, "v1.json"))
	f.Add(golden(f, "v1.net"))
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Read(strings.NewReader(text)); err != nil {
			return
		}
		convert(t, text, WriteDot)
		convert(t, text, WriteText)
		json := convert(t, text, WriteJSON)
		require.Equal(t, json, convert(t, json, WriteJSON)) //nolint:testifylint // the very bytes must repeat
		net := convert(t, text, WriteNetDiscover)
		require.Equal(t, strings.Count(net, "\n"), strings.Count(convert(t, net, WriteNetDiscover), "\n"))
	})
}
