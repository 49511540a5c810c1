package info_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/info"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

var program = info.Program{
	Name: "acme_info", Package: "acme", Version: mca.Version{Major: 1, Minor: 2, Release: 3},
	Options: []mca.Option{mca.WithPrefix("ACME")},
}

type store struct {
	priority int
	full     *mca.Param[bool]
}

func (s store) RuntimeQuery(ctx context.Context, _ string) (int, error) {
	if s.priority == 0 {
		return 0, mca.Decline("no drive")
	}
	mca.Detail(ctx, "unit %d", s.priority/10)
	return s.priority, nil
}

func (s store) CheckHost(context.Context) []mca.Finding {
	switch {
	case s.full == nil:
		return nil
	case s.full.Get():
		return []mca.Finding{{Severity: mca.Fault, Text: "no room"}}
	}
	return []mca.Finding{{Severity: mca.OK, Text: "room enough"}}
}

func init() {
	api := mca.Version{Major: 1}
	own := mca.ComponentVersion(mca.Version{Major: 4, Minor: 5, Release: 6})
	f := mca.NewFramework[store]("store", api, "Keeps bytes")
	f.Register("disk", func(p *mca.Params) store {
		p.String("dir", "/var/my #1", "Where to keep them", mca.Level(1))
		p.Size("block", 4096, "Size of a block", mca.Level(5), mca.Range(512, 1<<20), mca.OldName("store_block"))
		return store{50, p.Bool("full", false, "Whether the disk is full", mca.Level(9))}
	}, mca.DefaultPriority(50), own)
	f.Register("ram", func(*mca.Params) store { return store{priority: 20} }, mca.Alias("core"), own)
	f.Register("tape", func(*mca.Params) store { return store{} }, own)
	f.Register("drum", func(*mca.Params) store { return store{} }, mca.BuiltFor(mca.ArchitectureVersion(), mca.Version{}))

	mca.NewGroup("app", func(p *mca.Params) struct{} {
		p.Enum("idle", "spin", "How to wait", mca.Choices("spin", "sleep"))
		p.Flags("ops", 0b01, "What to allow", mca.Choices("put", "get"))
		p.Duration("wait", time.Second, "How long to wait")
		p.List("hosts", nil, "Where to run")
		p.Bool("built_with_tape", true, "Whether tape is built in", mca.Constant())
		p.Int("secret", 0, "A detail", mca.Internal())
		return struct{}{}
	})
}

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){program.Name: program.Main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("ACME_SYSCONFDIR", env.WorkDir+"/etc")
			// The race detector would otherwise linger for a second in each process.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
	})
}

func isolated() info.Program {
	p := program
	p.Options = []mca.Option{mca.Isolated()}
	return p
}

func TestJSON(t *testing.T) {
	var stdout, stderr strings.Builder
	args := strings.Fields("--json --all --why --changed --check --mca store_block 1k")
	require.Zero(t, isolated().Run(t.Context(), args, &stdout, &stderr), stderr.String())
	var got struct {
		Facts      map[string]string
		Frameworks []struct {
			Name       string
			Components []struct{ Name, Version string }
		}
		Why []struct {
			Verdicts []struct{ Component, Outcome string }
		}
		Changed []struct{ Name, Type, Value, Default, Source string }
		Check   []struct{ Status string }
	}
	require.NoError(t, json.Unmarshal([]byte(stdout.String()), &got))
	assert.Equal(t, "1.2.3", got.Facts["acme:version:full"])
	assert.Equal(t, "4.5.6", got.Frameworks[2].Components[0].Version)
	assert.Equal(t, "chosen", got.Why[0].Verdicts[0].Outcome)
	assert.Equal(t, []struct{ Name, Type, Value, Default, Source string }{{"store_disk_block", "size", "1024", "4096", "command line"}}, got.Changed)
	assert.NotEmpty(t, got.Check)
}

func TestUserTextCannotForgeALine(t *testing.T) {
	for _, format := range []string{"--parsable", "--pretty-print"} {
		var stdout, stderr strings.Builder
		args := []string{format, "--all", "--changed", "--mca", "store_disk_dir", "a\nforged\x1b"}
		require.Zero(t, isolated().Run(t.Context(), args, &stdout, &stderr))
		assert.Contains(t, stdout.String(), `a\nforged\x1b`)
		assert.NotContains(t, stdout.String(), "\nforged")
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestFailedWriteIsAnError(t *testing.T) {
	var stderr strings.Builder
	assert.Equal(t, 1, isolated().Run(t.Context(), []string{"--template"}, fullDisk{}, &stderr))
	assert.Equal(t, 1, strings.Count(stderr.String(), "no space left"))
}

func ExampleProgram() {
	// As main, this gives the program's own frameworks the options of ompi_info.
	info.Program{Name: "acme_info", Package: "acme", Options: []mca.Option{mca.WithPrefix("ACME")}}.Main()
}
