package base

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

var formats = []string{"conf", "yaml", "toml", "json"}

// parsed returns the settings of a file's text as "name=text".
func parsed(format, text string) ([]string, error) {
	d := newDocument("f."+format, FromFile, DefaultPrefix)
	err := d.parse([]byte(text))
	var pairs []string
	for _, s := range d.settings {
		pairs = append(pairs, s.Name+"="+s.Text)
	}
	return pairs, err
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func TestFirstReleaseFilesHoweverSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			require.NoError(t, err)
			return text
		}
	}
	savings := map[string]func(string) string{
		"clean":            func(text string) string { return text },
		"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
		"CR":               strings.NewReplacer("\n", "\r").Replace,
		"trailing blanks":  strings.NewReplacer("\n", "  \n").Replace,
		"blank lines":      strings.NewReplacer("\n", "\n\n").Replace,
		"no final newline": strings.TrimSpace,
		"byte order mark":  func(text string) string { return "\uFEFF" + text },
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
	}
	for _, format := range formats {
		golden, err := os.ReadFile("testdata/v1/mca-params." + format)
		require.NoError(t, err)
		for name, save := range savings {
			t.Run(format+"/"+name, func(t *testing.T) {
				path := writeFile(t, filepath.Join(t.TempDir(), "p."+format), save(string(golden)))
				store, err := Load(Config{Prefix: DefaultPrefix, Files: []string{path}, NoOverrideFile: true})
				require.NoError(t, err)
				s := store.Scope("net")
				assert.Equal(t, "^slow", s.String("", "", "").Get())
				assert.Equal(t, 1572864, s.Size("fast_limit", 0, "").Get())
				assert.Equal(t, []string{"eth0", "eth1"}, s.List("fast_devices", nil, "").Get())
				assert.Equal(t, 8, s.Int("fast_retries", 0, "").Get())
				assert.False(t, s.Bool("fast_enable", true, "").Get())
				assert.Equal(t, "/srv/café", s.String("fast_dir", "", "").Get())
				assert.Equal(t, "1.10", s.String("fast_version", "", "").Get())
				require.NoError(t, s.Err())
				assert.Empty(t, store.Unused())
			})
		}
	}
}

func TestSettingsKnowTheirLines(t *testing.T) {
	for format, want := range map[string]int{"conf": 8, "yaml": 6, "toml": 8, "json": 6} {
		path := "testdata/v1/mca-params." + format
		store, err := Load(Config{Prefix: DefaultPrefix, Files: []string{path}, NoOverrideFile: true})
		require.NoError(t, err)
		assert.Equal(t, Source{FromFile, path, want}, store.Scope("net_fast").Int("retries", 0, "").Source())
	}
}

func TestAcceptedSyntax(t *testing.T) {
	for format, cases := range map[string]map[string]string{
		"conf": {
			"":                                    "",
			"#a = 1":                              "",
			"# caf\xe9\na=1":                      "a=1",
			"\ta\t=\t1\t":                         "a=1",
			"a\u00a0=\u00a01\u00a0":               "a=1",
			"a = 1\n\uFEFFb = 2":                  "a=1|b=2",
			"a =":                                 "a=",
			"a = # nothing":                       "a=",
			"a=#1":                                "a=#1",
			"a = x y=z":                           "a=x y=z",
			"a = /r#1//b/* // c":                  "a=/r#1//b/*",
			"a = 1 /* c\nb = 2 */ c = 3":          "a=1|c=3",
			"/**/a = 1":                           "a=1",
			`a = " x # y " # c`:                   "a= x # y ",
			`a = '^tcp'`:                          "a=^tcp",
			`a = it's`:                            "a=it's",
			"a = verbs;ofi_rxm":                   "a=verbs;ofi_rxm",
			`OMPI_MCA_a="tcp"`:                    "a=tcp",
			"export  GOMCA_MCA_a=1 # c":           "a=1",
			"export = 1":                          "export=1",
			`-mca a "1 2" --mca b '' --mca c -1 `: "a=1 2|b=|c=-1",
			"-x A=b -x C -x D= --mca a 1":         "a=1",
			"-x OMPI_MCA_a=1":                     "a=1",
		},
		"yaml": {
			"":                         "",
			"# only\n---\n":            "",
			"a:":                       "a=",
			"a: []":                    "a=",
			"a: 089\nb: 0755\nc: no":   "a=089|b=0755|c=no",
			"a: 18446744073709551616":  "a=18446744073709551616",
			"a: 2026-01-02":            "a=2026-01-02",
			"a: ~/x":                   "a=~/x",
			"a: x\na.b: y":             "a=x|a_b=y",
			"a:\n  - x\n  - y":         "a=x,y",
			"a: >\n  x\n":              "a=x",
			"a: 1\n---\nOMPI_MCA_b: 2": "a=1|b=2",
		},
		"toml": {
			"a = 1_000\nb.c = true":       "a=1000|b_c=true",
			"[a.b]\nc = {d = 1, e = 'x'}": "a_b_c_d=1|a_b_c_e=x",
			"a = [\n1, # c\n2,\n]":        "a=1,2",
		},
		"json": {
			" \n":                             "",
			`{"a": 9007199254740993}`:         "a=9007199254740993",
			`{"a": {"b": {}, "c": "\u00e9"}}`: "a_c=é",
		},
	} {
		for text, want := range cases {
			got, err := parsed(format, text)
			if assert.NoError(t, err, "%s %q", format, text) {
				assert.Equal(t, want, strings.Join(got, "|"), "%s %q", format, text)
			}
		}
	}
}

func TestRefusedSyntaxNamesTheCause(t *testing.T) {
	for format, cases := range map[string]map[string]string{
		"conf": {
			"\n/* a\nb = 1":             ":2: the comment opened with /* is never closed",
			"a 1":                       `:1: want name = value, found "a 1"`,
			"a: 1":                      ":1: want name = value",
			"= 1":                       ":1: want name = value",
			"[btl]":                     ":1: want name = value",
			"a == 1":                    ":1: a: two equals signs",
			`a = "x`:                    `:1: a: the quote " is never closed`,
			`a = x"`:                    `:1: a: the quote " is never opened`,
			`a = "x","y"`:               ":1: a: unexpected",
			"a = “x”":                   ":1: a: \"“x”\" starts with a typographic quote",
			"a = x,\\\n y":              ":1: a: a backslash",
			"a = x;":                    ":1: a: a line needs no semicolon",
			"a = x\u200b":               `:1: a: "x\u200b" holds an invisible character`,
			"a = caf\xe9":               `:1: a: "caf\xe9" is not UTF-8`,
			"a\x00=\x001\x00":           ": the file holds NUL bytes",
			"BTL = tcp":                 ":1: names are case-sensitive: write btl, not BTL",
			"OMPI_MCA_a=1 OMPI_MCA_b=2": ":1: OMPI_MCA_a: unexpected",
			"--mca a":                   ":1: --mca needs a name and a value",
			"--mca a --mca b 1":         ":1: --mca needs a name and a value",
			"--mca a 1 2":               ":1: want --mca NAME VALUE or -x VARIABLE",
			"--mca a=1 b":               `:1: "a=1" is not a parameter name`,
			"-x":                        ":1: -x needs the name",
		},
		"yaml": {
			"Foo: 1\nFOO: 2":     ":2: FOO collides with Foo on line 1",
			"a_b: 1\na:\n  b: 2": ":3: a_b collides with a_b on line 1",
			"a:\n\tb: 1":         ": yaml: line 2: found character that cannot start any token (line 2 is indented with a tab)",
			"BTL: tcp":           ":1: names are case-sensitive",
			"a = 1":              ":1: want a table",
			"a: 1\n b: 2":        ": yaml: line 2",
			"```yaml\na: 1\n```": ": yaml: found character that cannot start any token (line 1 is a Markdown fence)",
			"a: ~":               ":1: a: want a text",
			"a: [[1]]":           ":1: a: want a text",
			"a: ['x,y', z]":      ":1: a: an item of a list cannot hold a comma",
			"a: &x 1\nb: *x":     ":2: b: aliases",
			"a: !tcp":            ":1: a: YAML reads !tcp as a tag",
			"a b: 1":             `:1: "a b" is not a parameter name`,
			"a: |\n  x\n  y\n":   ":1: a: \"x\\ny\" holds an invisible character",
		},
		"toml": {
			"a =\u00a01":     ":1: invalid TOML: incomplete number (line 1 holds a no-break space)",
			"a = 1\na = 2":   ":2: a collides with a on line 1",
			"a = 1\nb = 64k": ":2: invalid TOML",
			"\n\na =":        ":3: invalid TOML",
			"[[a]]":          ":1: a: want a text",
			"a = [[1]]":      ":1: a: want a text",
		},
		"json": {
			"{\"a\": 1,\n\"a\": 2}": ":2: a collides with a on line 1",
			"{\"a\": 1,\n}":         ":2: invalid JSON",
			`{"a": 1} {"b": 2}`:     ":1: invalid JSON",
			`{"a": null}`:           ":1: a: want a text",
			`{"a": [{"b": 1}]}`:     ":1: a: want a text",
			"{\"a\": \"\xe9\"}":     ": the file is not UTF-8",
			`[1]`:                   ":1: want a table",
		},
	} {
		for text, want := range cases {
			_, err := parsed(format, text)
			assert.ErrorContains(t, err, "f."+format+want, "%q", text)
		}
	}
}

func TestLimits(t *testing.T) {
	_, err := parsed("conf", strings.Repeat("#", MaxFileSize))
	require.NoError(t, err)
	_, err = readDocument("/dev/zero", FromFile, DefaultPrefix)
	require.ErrorContains(t, err, "/dev/zero: the file is over 1 MiB")
	_, err = parsed("conf", strings.Repeat("a=1\n", MaxFileSettings+1))
	require.ErrorIs(t, err, errTooMany)
	for format, text := range map[string]string{
		"yaml": strings.Repeat("{a: ", 1<<17),
		"toml": "a = " + strings.Repeat("[", 1<<19),
		"json": strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000),
	} {
		_, err = parsed(format, text)
		require.Error(t, err, format)
	}
}

func TestUnreadableFiles(t *testing.T) {
	home := t.TempDir()
	load := func(environ ...string) error {
		_, err := Load(Config{Prefix: DefaultPrefix, Environ: append([]string{"HOME=" + home, "GOMCA_SYSCONFDIR=" + home}, environ...)})
		return err
	}
	require.NoError(t, load("HOME=/dev/null"))
	require.ErrorIs(t, load("OMPI_MCA_mca_base_param_files="+home+"/none.conf"), fs.ErrNotExist)
	require.ErrorIs(t, load("OMPI_MCA_mca_base_envar_file_prefix=none.conf"), fs.ErrNotExist)
	require.ErrorContains(t, load("OMPI_MCA_mca_base_param_files=/a:/b"), "commas, not colons")
	require.ErrorContains(t, load("OMPI_MCA_mca_base_param_files="+home), "is a directory")

	require.NoError(t, os.Symlink("gone", home+"/mca-params.conf"))
	var failed *LoadError
	require.ErrorAs(t, load(), &failed, "a dangling link is not an absent file")
	assert.Len(t, failed.Files, 16)
}

func TestAPipeServesOneReaderAndFailsTheNext(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	go func() {
		defer w.Close()
		fmt.Fprintln(w, "a_p = piped")
	}()
	c := Config{Prefix: DefaultPrefix, Files: []string{}, NoOverrideFile: true, Args: Args{Tune: []string{fmt.Sprint("/dev/fd/", r.Fd())}}}
	_, err = c.Args.Environ(DefaultPrefix)
	require.ErrorIs(t, err, errReadOnce, "a launcher cannot pass it on")

	store, err := Load(c)
	require.NoError(t, err)
	assert.Equal(t, "piped", store.Scope("a").String("p", "", "").Get())
	_, err = Load(c)
	require.ErrorIs(t, err, errReadOnce)

	c.Args.Tune = []string{t.TempDir() + "/fifo"}
	require.NoError(t, syscall.Mkfifo(c.Args.Tune[0], 0o600))
	_, err = Load(c)
	require.ErrorIs(t, err, errReadOnce, "nobody will ever write to it")
}

func TestQuotedValuesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune(`a é#/*"=\;“`))).Draw(t, "text")
		quoted, ok := QuoteValue(text)
		require.True(t, ok)
		got, err := parsed("conf", "a = "+quoted+" # c")
		require.NoError(t, err)
		require.Equal(t, []string{"a=" + text}, got)
	})
}

// FuzzFile checks that any text is refused with its path, or gives sound settings.
func FuzzFile(f *testing.F) {
	for _, format := range formats {
		golden, err := os.ReadFile("testdata/v1/mca-params." + format)
		require.NoError(f, err)
		f.Add(golden)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range formats {
			d := newDocument("f."+format, FromFile, DefaultPrefix)
			if err := d.parse(data); err != nil {
				var fileErr *FileError
				require.ErrorAs(t, err, &fileErr)
				continue
			}
			for _, s := range d.settings {
				require.True(t, validName(s.Name))
				require.Positive(t, s.Source.Line)
				require.NotContains(t, s.Text, "\n")
			}
		}
	})
}
