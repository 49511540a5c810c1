package base

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/spf13/viper"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func noticeTexts(s *Store) string {
	var lines []string
	for _, n := range s.Notices() {
		lines = append(lines, n.Text)
	}
	return strings.Join(lines, "\n")
}

// Each source gives the value that is its place in the order. Taking them away
// from the top must show each in turn, and under a synonym as under the name.
func TestPrecedence(t *testing.T) {
	type source func(c *Config, dir, name, value string)
	file := func(path, format string) source {
		return func(_ *Config, dir, name, value string) {
			writeFile(t, filepath.Join(dir, path), strings.NewReplacer("N", name, "V", value).Replace(format))
		}
	}
	variable := func(prefix string) source {
		return func(c *Config, _, name, value string) { c.Environ = append(c.Environ, prefix+name+"="+value) }
	}
	tune := func(path string) source {
		return func(c *Config, dir, name, value string) {
			c.Args.Tune = append(c.Args.Tune, writeFile(t, filepath.Join(dir, path), name+"="+value))
		}
	}
	sources := []source{
		file("etc/mca-params-override.conf", "N=V"),
		func(c *Config, _, name, value string) {
			c.Settings = []Setting{{name, value, Source{Origin: FromProgram}}}
		},
		func(c *Config, _, name, value string) { require.NoError(t, c.Args.Add(name, value)) },
		variable("GOMCA_MCA_"),
		variable("OMPI_MCA_"),
		tune("first"),
		tune("second"),
		func(c *Config, _, name, value string) { c.Viper = viper.New(); c.Viper.Set(name, value) },
		file(".gomca/mca-params.conf", "N=V"),
		file(".gomca/mca-params.yaml", "N: V"),
		file(".gomca/mca-params.toml", "N=V"),
		file(".gomca/mca-params.json", `{"N": V}`),
		file(".openmpi/mca-params.conf", "N=V"),
		file("etc/mca-params.conf", "N=V"),
	}
	names := []string{"btl_sm_p", "btl_vader_p", "opal_btl_sm_p"}
	for top := range sources {
		for _, launched := range []bool{false, true} {
			dir := t.TempDir()
			c := Config{Prefix: DefaultPrefix, Environ: []string{"HOME=" + dir, "GOMCA_SYSCONFDIR=" + dir + "/etc"}}
			var want []string
			for i := top; i < len(sources); i++ {
				sources[i](&c, dir, names[i%len(names)], strconv.Itoa(i))
				want = append(want, strconv.Itoa(i))
			}
			if launched {
				passed, err := c.Args.Environ(DefaultPrefix)
				require.NoError(t, err)
				c.Environ, c.Args = append(c.Environ, passed...), Args{}
			}
			store, err := Load(c)
			require.NoError(t, err)
			scope := store.Scope("btl_sm", "btl_vader")
			p := scope.Int("p", -1, "")
			require.NoError(t, scope.Err())
			got := []string{strconv.Itoa(p.Get())}
			for _, hidden := range scope.Params()[0].Hidden {
				got = append(got, hidden.Text)
			}
			assert.Equal(t, want, got)
			assert.Equal(t, top == 2, p.Source().Origin == FromCommandLine)
		}
	}
}

func TestOwnPrefixReadsOnlyItsOwnSources(t *testing.T) {
	home := t.TempDir()
	for _, path := range []string{".gomca", ".openmpi"} {
		writeFile(t, filepath.Join(home, path, "mca-params.conf"), "a_p = theirs")
	}
	writeFile(t, home+"/.acme/mca-params.conf", "ACME_MCA_a_q = ours")
	store, err := Load(Config{Prefix: "ACME", Environ: []string{"HOME=" + home, "OMPI_MCA_a_p=x", "GOMCA_MCA_a_p=x", "ACME_MCA_a_r=ours"}})
	require.NoError(t, err)
	s := store.Scope("a")
	assert.Equal(t, []string{"", "ours", "ours"}, []string{s.String("p", "", "").Get(), s.String("q", "", "").Get(), s.String("r", "", "").Get()})
	assert.Equal(t, "/etc/acme", store.SystemDir())
}

func TestEmptyDiffersFromUnset(t *testing.T) {
	s := isolated(t, "OMPI_MCA_a_empty=", "OMPI_MCA_A_UPPER=x").Scope("a")
	assert.Empty(t, s.String("empty", "default", "").Get())
	assert.Equal(t, "default", s.String("upper", "default", "").Get())
}

func TestSynonymsInOneSourceMustNotDisagree(t *testing.T) {
	s := isolated(t, "OMPI_MCA_a_p=1k", "OMPI_MCA_b_p=1024", "OMPI_MCA_a_q=1", "OMPI_MCA_b_q=2").Scope("a", "b")
	s.Int("p", 0, "")
	require.NoError(t, s.Err())
	s.Int("q", 0, "")
	require.ErrorContains(t, s.Err(), `conflicts with b_q = "2" from environment (OMPI_MCA_b_q)`)
}

func TestParamFilesReplacesAllButTheOverrideFile(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir+"/.gomca/mca-params.conf", "a_p = user\nmca_base_param_files = x")
	writeFile(t, dir+"/mca-params-override.conf", "a_q = fixed")
	named := writeFile(t, dir+"/one", "a_p = one") + "," + writeFile(t, dir+"/two", "a_p = two")
	for list, want := range map[string]string{"": "user", "none": "", named: "one"} {
		store, err := Load(Config{Prefix: DefaultPrefix, Environ: []string{"HOME=" + dir, "GOMCA_SYSCONFDIR=" + dir, "OMPI_MCA_mca_base_param_files=" + list}})
		require.NoError(t, err)
		assert.Equal(t, want, store.Scope("a").String("p", "", "").Get())
		assert.Equal(t, "fixed", store.Scope("a").String("q", "", "").Get())
		assert.Equal(t, list == "", strings.Contains(noticeTexts(store), "a file cannot choose the files to read"))
	}
}

func TestAFileThatChoosesFilesIsAFault(t *testing.T) {
	for _, name := range []string{"mca_base_param_files", "mca_param_files", "mca_base_envar_file_prefix", "opal_mca_base_param_file_prefix"} {
		for _, file := range []string{"mca-params.conf", "mca-params-override.conf"} {
			dir := t.TempDir()
			path := writeFile(t, filepath.Join(dir, file), name+" = other.conf")
			store, err := Load(Config{Prefix: DefaultPrefix, Environ: []string{"GOMCA_SYSCONFDIR=" + dir}})
			require.NoError(t, err)
			notices := store.Notices()
			require.Len(t, notices, 1)
			assert.True(t, notices[0].Fault)
			assert.Contains(t, notices[0].Text, path+":1) is ignored: a file cannot choose the files to read; set GOMCA_MCA_mca_base_")
		}
	}
}

func TestOverriddenUserIsTold(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir+"/mca-params-override.conf", "a_p = 1")
	for environ, told := range map[string]bool{
		"OMPI_MCA_a_p=2": true,
		"OMPI_MCA_a_p=1": false,
		"OMPI_MCA_a_p=2 OMPI_MCA_mca_base_suppress_override_warning=1": false,
	} {
		store, err := Load(Config{Prefix: DefaultPrefix, Environ: append(strings.Fields(environ), "GOMCA_SYSCONFDIR="+dir)})
		require.NoError(t, err)
		assert.Equal(t, 1, store.Scope("a").Int("p", 0, "").Get())
		assert.Equal(t, told, strings.Contains(noticeTexts(store), "the administrator has fixed"), environ)
	}
}

func TestOldNamesAndConstants(t *testing.T) {
	store := isolated(t, "OMPI_MCA_a_old=1", "OMPI_MCA_a_gone=2", "OMPI_MCA_a_fact=3")
	s := store.Scope("a")
	assert.Equal(t, 1, s.Int("new", 0, "", OldName("a_old")).Get())
	assert.Equal(t, 2, s.Int("gone", 0, "", Deprecated("it will go")).Get())
	assert.Equal(t, 0, s.Int("fact", 0, "", Constant()).Get())
	assert.Equal(t, `a_old = "1" from environment (OMPI_MCA_a_old): the name is deprecated: use a_new
a_gone = "2" from environment (OMPI_MCA_a_gone): the parameter is deprecated: it will go
a_fact = "3" from environment (OMPI_MCA_a_fact) is ignored: a_fact is a constant`, noticeTexts(store))
	assert.Empty(t, store.Notices())
}

func TestHostViperPassesThroughOurParser(t *testing.T) {
	v := viper.New()
	v.SetConfigType("json")
	require.NoError(t, v.ReadConfig(strings.NewReader(
		`{"a": {"size": "64k", "big": 1e9, "on": "yes", "list": ["x", 2], "half": 1.9, "rounded": 9007199254740993, "null": null}}`)))
	v.Set("a_wait", 90*time.Second)
	store, err := Load(Config{Prefix: DefaultPrefix, Viper: v, Files: []string{}, NoOverrideFile: true})
	require.NoError(t, err)
	s := store.Scope("a")
	assert.Equal(t, 65536, s.Size("size", 0, "").Get())
	assert.Equal(t, 1_000_000_000, s.Size("big", 0, "").Get())
	assert.True(t, s.Bool("on", false, "").Get())
	assert.Equal(t, []string{"x", "2"}, s.List("list", nil, "").Get())
	assert.Equal(t, 90*time.Second, s.Duration("wait", 0, "").Get())
	assert.False(t, s.Int("null", 0, "").IsSet())
	require.NoError(t, s.Err())
	s.Int("half", 0, "")
	s.Size("rounded", 0, "")
	require.ErrorContains(t, s.Err(), `a_half = "1.9" from program configuration`)
	require.ErrorContains(t, s.Err(), "a_rounded")
}

func TestUnusedTellsMistakesFromForeignNames(t *testing.T) {
	for name, want := range map[string]string{
		"btl_tcp_if_inclde":           "did you mean btl_tcp_if_include?",
		"btl_tpc_if_include":          "did you mean btl_tcp_if_include?",
		"BTL_TCP_IF_INCLUDE":          "did you mean btl_tcp_if_include?",
		"btl-tcp-if-include":          "did you mean btl_tcp_if_include?",
		"OMPI_MCA_btl_tcp_if_include": "did you mean btl_tcp_if_include?",
		"mca_btl":                     "did you mean btl?",
		"btl_abp_if_include":          "",
		"blt":                         "did you mean btl?",
		"btl_tcp_frobnicate":          "the tcp component of btl has no such parameter",
		"pml":                         "",
		"mtl":                         "",
		"pmix":                        "",
		"port":                        "",
		"btl_uct_if_include":          "",
		"btl_tcp_port_min_v6":         "",
		"coll_hcoll_enable":           "",
	} {
		store := isolated(t, "OMPI_MCA_"+name+"=1")
		store.Scope("btl").String("", "", "")
		store.Scope("pmi").String("", "", "")
		store.Scope("btl_tcp").String("if_include", "", "")
		store.Scope("btl_tcp").Int("port_min_v4", 0, "")
		if unused := store.Unused(); assert.Len(t, unused, 1, name) {
			assert.Equal(t, want, unused[0].Mistake, name)
		}
	}
}

func TestExportLines(t *testing.T) {
	dir := t.TempDir()
	args := Args{Tune: []string{writeFile(t, dir+"/a", "-x A='1 2' -x PATH"), writeFile(t, dir+"/b", "-x A=3")}}
	environ, err := args.Environ("P")
	require.NoError(t, err)
	assert.Equal(t, "1 2", (&Config{Environ: environ}).getenv("A"))
	assert.False(t, slices.Contains(environ, "PATH="))

	store, err := Load(Config{Prefix: DefaultPrefix, Files: args.Tune[1:], NoOverrideFile: true})
	require.NoError(t, err)
	assert.Equal(t, []Unused{{Setting: Setting{"-x A", "3", Source{FromFile, dir + "/b", 1}}}}, store.Unused())
}
