package bridge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	goplugin "github.com/hashicorp/go-plugin"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
)

// The test binary is also its own plugins, by links with their names, and a host
// to be killed. Only a plugin registers components.

var (
	toys      = mca.NewFramework[mca.Component]("toy", toyAPI(), "For tests")
	errBroken = errors.New("the toy is broken")
)

func toyAPI() mca.Version {
	return mca.Version{Major: 1, Minor: map[string]int{"mca_toy_older": -1, "mca_toy_newer": 1}[filepath.Base(os.Args[0])] + 1}
}

func init() {
	Register(Bridge[mca.Component]{
		Framework: toys,
		Proxy:     func(r *Remote) mca.Component { return r },
		Methods:   func(c mca.Component) Methods { return c.(*toy).methods() },
		Errors:    []error{errBroken},
	})
}

func TestMain(m *testing.M) {
	if name, ok := strings.CutPrefix(filepath.Base(os.Args[0]), "mca_toy_"); ok {
		playPlugin(name)
	}
	if len(os.Args) == 3 && os.Args[1] == "host" {
		playHost(os.Args[2])
	}
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	goleak.VerifyTestMain(m)
}

func playPlugin(name string) {
	opts := []mca.ComponentOption{mca.DefaultPriority(7), mca.ComponentVersion(mca.Version{Major: 3, Minor: 2, Release: 1})}
	switch name {
	case "good":
		opts = append(opts, mca.Alias("fine"))
	case "chatty":
		fmt.Print("a line\nand half a line")
	case "misnamed":
		name = "other"
	case "alien":
		alien := handshake
		alien.ProtocolVersion++
		goplugin.Serve(&goplugin.ServeConfig{HandshakeConfig: alien, Plugins: goplugin.PluginSet{}, GRPCServer: goplugin.DefaultGRPCServer})
	}
	toys.Register(name, newToy, opts...)
	Serve("toy", name)
}

// playHost starts the plugins in dir, has "good" open things, and waits to be killed.
func playHost(dir string) {
	ctx := context.Background()
	r, _ := mca.New(mca.Isolated(), mca.Set("mca_base_plugin_path", dir), mca.Set("mca_base_plugin_timeout", "1m"))
	c, err := toys.Component(ctx, r, "good")
	if err == nil {
		_, err = c.(*Remote).Call(ctx, "Open", msgbuf.New().PackString(filepath.Join(dir, "held")))
	}
	if err != nil {
		panic(err)
	}
	results, _ := c.(*Remote).Call(ctx, "Spawn", msgbuf.New().PackBool(false))
	fmt.Println(results.UnpackInt(), results.UnpackInt())
	time.Sleep(time.Minute)
	os.Exit(1)
}

type toy struct {
	params *mca.Params
	mood   *mca.Param[string]
	size   *mca.Param[int]
}

func newToy(p *mca.Params) mca.Component {
	t := &toy{
		params: p,
		mood:   p.Enum("mood", "willing", "How the query goes", mca.Choices("willing", "shy", "fussy", "hung", "fatal")),
		size:   p.Size("size", 4096, "Any size", mca.Range(1, 1<<20), mca.Level(4)),
	}
	p.Bool("flag", true, "Any flag", mca.Internal())
	p.Duration("time", time.Second, "Any time", mca.MustAgree())
	p.List("list", []string{"a", "b"}, "Any list", mca.Deprecated("do without"))
	p.Flags("bits", 1, "Any bits", mca.Choices("x", "y"))
	p.Int("auto", 5, "Any number", mca.Auto())
	return t
}

func (t *toy) RuntimeQuery(ctx context.Context, hint string) (int, error) {
	switch t.mood.Get() {
	case "shy":
		return 0, mca.Decline("too shy")
	case "fussy":
		return 0, t.size.Errorf("too odd")
	case "hung":
		time.Sleep(time.Minute)
	case "fatal":
		panic("a fatal query")
	}
	mca.Detail(ctx, "hint %q, requested %t, %v", hint, mca.Requested(ctx), t.size.Setting())
	return 7, nil
}

func (t *toy) CheckHost(context.Context) []mca.Finding {
	t.params.Warnf("the toy squeaks")
	return []mca.Finding{{Severity: mca.Warning, Text: "worn"}}
}

func (t *toy) methods() Methods {
	return Methods{
		"Echo": func(_ context.Context, args, results *msgbuf.Buffer) error {
			data := args.UnpackBytes()
			for range args.UnpackInt() {
				results.PackRef(data)
			}
			return args.End()
		},
		"Fail": func(context.Context, *msgbuf.Buffer, *msgbuf.Buffer) error {
			return fmt.Errorf("%w: %w", errBroken, syscall.ENOENT)
		},
		"Exit": func(context.Context, *msgbuf.Buffer, *msgbuf.Buffer) error {
			fmt.Fprintln(os.Stderr, "my last words")
			os.Exit(3)
			return nil
		},
		"Wait": func(ctx context.Context, _, _ *msgbuf.Buffer) error {
			<-ctx.Done()
			return ctx.Err()
		},
		// Open makes a file that lasts as long as the object, and closes slowly if it is "stuck".
		"Open": func(ctx context.Context, args, results *msgbuf.Buffer) error {
			path := args.UnpackString()
			remove := func(context.Context, *msgbuf.Buffer, *msgbuf.Buffer) error { return os.Remove(path) }
			Export(ctx, results, Methods{"Close": remove}, func() {
				if filepath.Base(path) == "stuck" {
					time.Sleep(time.Minute)
				}
				_ = os.Remove(path)
			})
			return os.WriteFile(path, nil, 0o600)
		},
		// Spawn starts a long sleep that shares the plugin's output, and returns both pids.
		"Spawn": func(_ context.Context, args, results *msgbuf.Buffer) error {
			cmd := exec.Command("sleep", "60")
			cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setsid: args.UnpackBool()}
			if err := cmd.Start(); err != nil {
				return err
			}
			results.PackInt(os.Getpid()).PackInt(cmd.Process.Pid)
			return nil
		},
	}
}

// install returns a directory with the named plugins of the framework toy.
func install(tb testing.TB, names ...string) string {
	tb.Helper()
	self, err := os.Executable()
	require.NoError(tb, err)
	dir := tb.TempDir()
	for _, name := range names {
		require.NoError(tb, os.Symlink(self, filepath.Join(dir, "mca_toy_"+name)))
	}
	return dir
}

func script(t *testing.T, dir, name, text string) {
	t.Helper()
	// A process that another goroutine forks meanwhile would keep the file busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "mca_toy_"+name), []byte("#!/bin/sh\n"+text+"\n"), 0o755))
}

// registry is patient, unless the options say otherwise.
func registry(tb testing.TB, dir string, opts ...mca.Option) *mca.Registry {
	tb.Helper()
	r, err := mca.New(append([]mca.Option{mca.Isolated(), mca.Set("mca_base_plugin_path", dir), mca.Set("mca_base_plugin_timeout", "1m")}, opts...)...)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, r.Close()) })
	return r
}

func remote(tb testing.TB, r *mca.Registry, name string) *Remote {
	tb.Helper()
	c, err := toys.Component(tb.Context(), r, name)
	require.NoError(tb, err)
	return c.(*Remote)
}

func verdicts(t *testing.T, r *mca.Registry) map[string]string {
	t.Helper()
	list, _ := r.Explain(t.Context(), "toy")
	lines := map[string]string{}
	for _, v := range list {
		lines[v.Name] = fmt.Sprintf("%s: %s", v.Outcome, v.Reason)
	}
	return lines
}

// requireEnds waits for a process to end. An orphan may stay a zombie where
// nothing reaps it.
func requireEnds(t *testing.T, pid int) {
	t.Helper()
	require.Eventually(t, func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(stat), ") Z ")
	}, 30*time.Second, time.Millisecond, "process %d lives on", pid)
}
