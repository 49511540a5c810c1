package base

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// isolated returns a store that reads nothing but the variables given.
func isolated(tb require.TestingT, environ ...string) *Store {
	s, err := Load(Config{Prefix: DefaultPrefix, Environ: environ, Files: []string{}, NoOverrideFile: true})
	require.NoError(tb, err)
	return s
}

var decls = map[Type]Decl{
	TypeInt:       {Default: "0"},
	TypeSize:      {Default: "0"},
	TypeBool:      {Default: "true"},
	TypeString:    {Default: "x"},
	TypeDuration:  {Default: "1s"},
	TypeEnum:      {Default: "spin", Choices: []string{"spin", "Yield", "sleep"}},
	TypeFlags:     {Choices: []string{"send", "put", "get"}},
	TypeList:      {Default: "x"},
	TypeVerbosity: {Default: "0"},
}

// canonical gives a parameter of a type the text, and returns its value as text.
func canonical(tb require.TestingT, typ Type, text string) (string, error) {
	d := decls[typ]
	d.Name, d.Type, d.Level = "p", typ, 1
	scope := isolated(tb, "HOME=/home/u", "OMPI_MCA_a_p="+text).Scope("a")
	info := scope.Declare(d)
	return info.Value, scope.Err()
}

func TestAcceptedValues(t *testing.T) {
	for typ, cases := range map[Type]map[string]string{
		TypeInt: {
			"7": "7", "  7\t": "7", "+7": "7", "-5": "-5", "0": "0", "0x1F": "31", "0X1b": "27", "010": "8", "2k": "2048",
			"-1k": "-1024", "77.0": "77", "2147483647": "2147483647", "-2147483648": "-2147483648",
		},
		TypeSize: {
			"64k": "65536", "8KB": "8192", "8KiB": "8192", "8 k": "8192", "8\u00a0kB": "8192", "512B": "512", "1.5m": "1572864",
			".5k": "512", "0.25G": "268435456", "1t": "1099511627776", "0x10k": "16384", "9223372036854775807": "9223372036854775807",
		},
		TypeBool: {
			"1": "true", "2": "true", "-1": "true", "t": "true", "Yes": "true", "ON": "true", "enabled": "true",
			"0": "false", "False": "false", "n": "false", "off": "false", "disabled": "false",
		},
		TypeString: {
			"": "", "  a  ": "  a  ", `"q"`: `"q"`, "$X": "$X", "~/a": "/home/u/a", "/a:~/b": "/a:/home/u/b", "a~/b": "a~/b", "~x": "~x",
		},
		TypeDuration:  {"0": "0s", "50us": "50µs", "50µs": "50µs", "1.5 s": "1.5s", "1h30m": "1h30m0s"},
		TypeEnum:      {"spin": "spin", "yield": "Yield", "SLEEP": "sleep", "2": "sleep"},
		TypeFlags:     {"": "", "0": "", "get, SEND": "send,get", "3": "send,put", "0x4,put": "put,get"},
		TypeList:      {"": "", " a , b c,,": "a,b c", "verbs;ofi_rxm,cxi": "verbs;ofi_rxm,cxi", "~/a, ~/b": "/home/u/a,/home/u/b"},
		TypeVerbosity: {"none": "none", "Debug": "debug", "10": "component", "5": "5", "1000": "max", "-7": "none"},
	} {
		for text, want := range cases {
			got, err := canonical(t, typ, text)
			if assert.NoError(t, err, "%s %q", typ, text) {
				assert.Equal(t, want, got, "%s %q", typ, text)
			}
		}
	}
}

func TestRefusedValuesNameEverything(t *testing.T) {
	for typ, texts := range map[Type][]string{
		TypeInt: {
			"", "abc", "true", "12abc", "08", "089", "1.9", "65.000", "1e3", "65,536", "65.536", "1_000", "1 000", `"77"`, "--1", "+-1",
			"0x", "k", "2147483648", "2g", "9223372036854775808", "٣",
		},
		TypeSize:      {"-1", "8kittens", "1.1k", "1..5k", "1.5.0k", "1,5m", "8388608t", "17179869184g", "18446744073709551615"},
		TypeBool:      {"", "maybe", "1.0", "0x1"},
		TypeDuration:  {"", "30", "-1s", "1 fortnight", "1 0s"},
		TypeEnum:      {"", "3", "-1", "spin,sleep"},
		TypeFlags:     {"8", "-1", "send put"},
		TypeVerbosity: {"", "loud"},
	} {
		for _, text := range texts {
			_, err := canonical(t, typ, text)
			var refused *ValueError
			if assert.ErrorAs(t, err, &refused, "%s %q", typ, text) {
				assert.Contains(t, err.Error(), fmt.Sprintf("a_p = %q from environment (OMPI_MCA_a_p): ", text))
				assert.Contains(t, err.Error(), "; want ")
			}
		}
	}
}

func TestHugeValueGivesAShortError(t *testing.T) {
	_, err := canonical(t, TypeSize, strings.Repeat("9", 1<<20))
	require.Error(t, err)
	assert.Less(t, len(err.Error()), 400)
}

func TestRanges(t *testing.T) {
	scope := isolated(t, "OMPI_MCA_a_low=0", "OMPI_MCA_a_edge=4k", "OMPI_MCA_a_wide=8g", "OMPI_MCA_a_wait=2m").Scope("a")
	assert.Equal(t, 4096, scope.Size("edge", 1, "", Range(1, 4096)).Get())
	assert.Equal(t, 8<<30, scope.Int("wide", 1, "", Range(0, math.MaxInt64)).Get())
	require.NoError(t, scope.Err())
	scope.Int("low", 1, "", Range(1, 9))
	scope.Duration("wait", time.Second, "", Range(0, time.Minute))
	require.ErrorContains(t, scope.Err(), "out of range; want an integer from 1 to 9")
	require.ErrorContains(t, scope.Err(), "from 0s to 1m0s")
}

func TestTildeWithoutHome(t *testing.T) {
	scope := isolated(t, "OMPI_MCA_a_dir=~/x").Scope("a")
	scope.String("dir", "", "")
	require.ErrorContains(t, scope.Err(), "$HOME")
}

func TestAutoYieldsOnlyToARealValue(t *testing.T) {
	scope := isolated(t, "OMPI_MCA_a_set=0", "OMPI_MCA_a_reset=5", "GOMCA_MCA_a_reset=Auto").Scope("a")
	unset, set, reset := scope.Int("unset", 3, "", Auto()), scope.Int("set", 3, "", Auto()), scope.Int("reset", 3, "", Auto())
	require.NoError(t, scope.Err())
	assert.Equal(t, []bool{false, true, false}, []bool{unset.IsSet(), set.IsSet(), reset.IsSet()})
	assert.Equal(t, []int{3, 0, 3}, []int{unset.Get(), set.Get(), reset.Get()})
	assert.Equal(t, "auto", unset.Setting().Text)
}

func TestFaultyDeclarations(t *testing.T) {
	for want, declare := range map[string]func(*Scope){
		"is taken":         func(s *Scope) { s.Int("p", 0, ""); s.Bool("q", false, "", Synonym("a_p")) },
		"not a valid name": func(s *Scope) { s.Int("p q", 0, "") },
		"level 0":          func(s *Scope) { s.Int("p", 0, "", Level(0)) },
		"out of range":     func(s *Scope) { s.Int("p", 0, "", Range(1, 2)) },
		"no such choice":   func(s *Scope) { s.Enum("p", "x", "") },
		`no type "float"`:  func(s *Scope) { s.Declare(Decl{Name: "p", Type: "float", Level: 1}) },
		`default "x"`:      func(s *Scope) { s.Declare(Decl{Name: "p", Type: TypeInt, Default: "x", Level: 1}) },
	} {
		scope := isolated(t).Scope("a")
		declare(scope)
		assert.ErrorContains(t, scope.Err(), want)
	}
}

func TestNumbersReadBackInEverySpelling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(0, 1<<22).Draw(t, "n")
		format := rapid.SampledFrom([]string{"%d", "%#x", "%#o", "+%d"}).Draw(t, "format")
		power := rapid.IntRange(1, 4).Draw(t, "power")
		unit := rapid.SampledFrom([]string{"%c", " %cB", "%ciB"}).Draw(t, "unit")
		got, err := parseNumber(fmt.Sprintf(format+unit, n, " KMGT"[power]))
		require.NoError(t, err)
		require.Equal(t, n<<(10*power), got)
	})
}

// FuzzValue checks that the listed form of any accepted value reads back as itself.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{"1.5m", "0x10k", "-010", "yes", "1h 3s", "send,4", "a, b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for typ := range decls {
			if first, err := canonical(t, typ, text); err == nil {
				second, err := canonical(t, typ, first)
				require.NoError(t, err, typ)
				require.Equal(t, first, second, typ)
			}
		}
	})
}

func TestGetAllocatesNothing(t *testing.T) {
	p := isolated(t, "OMPI_MCA_a_p=x,y").Scope("a").List("p", nil, "")
	assert.Zero(t, testing.AllocsPerRun(10, func() { _ = p.Get() }))
}
