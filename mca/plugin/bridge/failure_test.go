package bridge

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
)

func TestEachBadPluginIsNamedAndTheRestWork(t *testing.T) {
	dir := install(t, "good", "older", "newer", "alien", "misnamed", "panicky")
	script(t, dir, "dies", "seq 100; echo no licence >&2; exit 7")
	script(t, dir, "mute", "exec sleep 60 >&- 2>&-")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "mca_toy_text"), nil, 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "mca_toy_junk"), []byte("junk"), 0o755))
	require.NoError(t, os.Symlink("nowhere", filepath.Join(dir, "mca_toy_dangling")))

	r := registry(t, dir, mca.Set("toy_panicky_mood", "fatal"))
	lines, notices := verdicts(t, r), fmt.Sprint(r.Notices())
	assert.Contains(t, lines["good"], "chosen")
	assert.Contains(t, lines["older"], "outranked")
	for name, want := range map[string]string{
		"newer":    "built for toy API 1.2.0, but this program has 1.1.0",
		"alien":    "speaks another protocol.*Plugin version: 2",
		"misnamed": "its name must be mca_toy_other",
		"panicky":  `ended \(exit status 2\).*"panic: a fatal query`,
		"dies":     `mca_toy_dies: the plugin ended \(exit status 7\); its output ended with "96.*100\\nno licence"`,
		"mute":     "stopped serving",
		"text":     "not an executable file",
		"junk":     "exec format error",
		"dangling": "no such file",
	} {
		assert.Regexp(t, "^unavailable: .*"+want, lines[name])
		assert.Contains(t, notices, "toy "+name+": ")
	}
}

func TestPluginsStartTogetherAndOnlyWhenWanted(t *testing.T) {
	const count = 20
	dir, self := t.TempDir(), filepath.Join(install(t), "self")
	require.NoError(t, os.Mkdir(self, 0o700))
	// None serves before all have begun.
	for i := range count {
		name := fmt.Sprint("p", i)
		script(t, dir, name, fmt.Sprintf(`touch '%s/%s'; until [ "$(ls '%[1]s' | wc -l)" -ge %[3]d ]; do sleep 0.1; done; exec '%s/mca_toy_%[2]s'`,
			self, name, count, install(t, name)))
	}
	for _, name := range []string{"excluded", "p0.bak"} {
		script(t, dir, name, "touch '"+self+"/unwanted'")
	}

	r := registry(t, dir, mca.Set("toy", "^excluded"))
	_, err := r.Describe(t.Context(), "mca")
	require.NoError(t, err)
	started, _ := os.ReadDir(self)
	assert.Empty(t, started)

	s, err := toys.Query(t.Context(), r, "")
	require.NoError(t, err)
	assert.Len(t, s.Offers, count)
	assert.NoFileExists(t, self+"/unwanted")
	assert.Contains(t, fmt.Sprint(r.Notices()), `"p0.bak" is not a valid name`)
}

func TestAPluginThatNeverAnswersIsKilled(t *testing.T) {
	dir := install(t, "good", "slow")
	script(t, dir, "silent", "echo $$; exec sleep 60")
	// A longer limit is tried only if the host is too busy to start a sound plugin.
	for limit := 500 * time.Millisecond; ; limit *= 4 {
		lines := verdicts(t, registry(t, dir, mca.Set("mca_base_plugin_timeout", limit.String()), mca.Set("toy_slow_mood", "hung")))
		allStarted := !strings.Contains(lines["good"], "did not") && strings.Contains(lines["slow"], "RuntimeQuery") &&
			strings.Contains(lines["silent"], "ended with")
		if !allStarted && limit < 30*time.Second {
			continue
		}
		assert.Contains(t, lines["good"], "chosen")
		assert.Contains(t, lines["slow"], fmt.Sprintf("did not answer RuntimeQuery within %v (mca_base_plugin_timeout)", limit))
		require.Regexp(t, `mca_toy_silent: .*did not start within .*ended with "\d+"$`, lines["silent"])
		pid, _ := strconv.Atoi(strings.Split(lines["silent"], `"`)[1])
		requireEnds(t, pid)
		return
	}
}

func TestACrashFailsThatCallAndAllLaterOnes(t *testing.T) {
	c := remote(t, registry(t, install(t, "good")), "good")
	for _, method := range []string{"Exit", "Fail"} {
		_, err := c.Call(t.Context(), method, nil)
		require.EqualError(t, err, `the plugin ended (exit status 3); its output ended with "my last words"`)
	}
}

func TestCloseIsBoundedAndEndsTheProcessGroup(t *testing.T) {
	dir := install(t, "good")
	r := registry(t, dir)
	c := remote(t, r, "good")
	spawn := func(escape bool) (plugin, child int) {
		results, err := c.Call(t.Context(), "Spawn", msgbuf.New().PackBool(escape))
		require.NoError(t, err)
		return results.UnpackInt(), results.UnpackInt()
	}
	plugin, child := spawn(false)
	_, escaped := spawn(true)
	defer syscall.Kill(escaped, syscall.SIGKILL) //nolint:errcheck // it ends by itself
	_, err := c.Call(t.Context(), "Open", msgbuf.New().PackString(filepath.Join(dir, "stuck")))
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(plugin, syscall.SIGSTOP))

	require.NoError(t, r.Close())
	require.ErrorIs(t, syscall.Kill(plugin, 0), syscall.ESRCH)
	requireEnds(t, child)
	require.NoError(t, syscall.Kill(escaped, 0), "Close waited for it")
}

func startHost(t *testing.T, dir, tmp string) (*exec.Cmd, func(pids ...any)) {
	host := exec.CommandContext(t.Context(), "/proc/self/exe", "host", dir)
	host.Env, host.Stderr = append(os.Environ(), "TMPDIR="+tmp), os.Stderr
	output, err := host.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, host.Start())
	return host, func(pids ...any) {
		_, err := fmt.Fscan(output, pids...)
		require.NoError(t, err)
	}
}

func entries(t *testing.T, dir string) []os.DirEntry {
	list, err := os.ReadDir(dir)
	require.NoError(t, err)
	return list
}

func TestAPluginTidiesUpAfterAKilledHost(t *testing.T) {
	dir, tmp := install(t, "good"), filepath.Join(t.TempDir(), strings.Repeat("a long | name ", 15))
	require.NoError(t, os.Mkdir(tmp, 0o700))
	host, scan := startHost(t, dir, tmp)
	var plugin, child int
	scan(&plugin, &child)
	assert.Empty(t, entries(t, tmp), "once the host has connected, nobody else can")
	assert.FileExists(t, filepath.Join(dir, "held"))

	require.NoError(t, host.Process.Kill())
	_ = host.Wait()
	requireEnds(t, plugin)
	requireEnds(t, child)
	assert.NoFileExists(t, filepath.Join(dir, "held"))
}

func TestAKillDuringStartUpIsSweptByTheNextHost(t *testing.T) {
	dir, tmp := t.TempDir(), t.TempDir()
	script(t, dir, "good", "echo $$ >'"+dir+"/draft'; mv '"+dir+"/draft' '"+dir+"/pid'; exec sleep 60")
	starting, _ := startHost(t, dir, tmp)
	require.Eventually(t, func() bool { return len(entries(t, dir)) == 2 && entries(t, dir)[1].Name() == "pid" }, time.Minute, time.Millisecond)
	info, err := entries(t, tmp)[0].Info()
	require.NoError(t, err)
	assert.Equal(t, os.ModeDir|0o700, info.Mode())

	runAnother := func() {
		host, scan := startHost(t, install(t, "good"), tmp)
		var plugin int
		scan(&plugin)
		require.NoError(t, host.Process.Kill())
		_ = host.Wait()
		requireEnds(t, plugin)
	}
	runAnother()
	assert.Len(t, entries(t, tmp), 1, "a live host's directory stays")

	require.NoError(t, starting.Process.Kill())
	_ = starting.Wait()
	text, err := os.ReadFile(dir + "/pid")
	require.NoError(t, err)
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	requireEnds(t, pid)
	runAnother()
	assert.Empty(t, entries(t, tmp))
}

func TestAMissingDirectoryDrawsANoticeAndTheFirstPluginWins(t *testing.T) {
	first, second := install(t, "good"), t.TempDir()
	script(t, second, "good", "exit 1")
	r := registry(t, first+"/absent:"+first+":"+second)
	assert.Contains(t, verdicts(t, r)["good"], "chosen")
	assert.Equal(t, []mca.Notice{{Text: "mca_base_plugin_path: open " + first + "/absent: no such file or directory"}}, r.Notices())
}

func TestAPluginThatOthersCouldReplaceIsRefused(t *testing.T) {
	chmod := func(path string, mode os.FileMode) func(*testing.T) {
		return func(t *testing.T) { require.NoError(t, os.Chmod(path, mode)) }
	}
	chown := func(path string) func(*testing.T) {
		return func(t *testing.T) { testenv.Root(t); require.NoError(t, os.Lchown(path, 65534, 65534)) }
	}
	for name, c := range map[string]struct {
		change func(*testing.T)
		want   string
	}{
		"sound":                 {func(*testing.T) {}, ""},
		"writable file":         {chmod("real/exe", 0o757), "other users can write to .*/real/exe,"},
		"group's directory":     {chmod("plugins", 0o775), "other users can write to .*/plugins,"},
		"directory on the way":  {chmod("links", 0o777), "other users can write to .*/links,"},
		"sticky directory":      {chmod("real", os.ModeSticky|0o777), ""},
		"inside a private one":  {func(t *testing.T) { chmod("real", 0o700)(t); chmod("real/exe", 0o775)(t) }, ""},
		"another user's file":   {chown("real/exe"), "real/exe belongs to user 65534"},
		"another user's link":   {chown("links/next"), "links/next belongs to user 65534"},
		"another user's parent": {chown("."), "belongs to user 65534"},
	} {
		t.Run(name, func(t *testing.T) {
			top, err := os.MkdirTemp("/tmp", "") //nolint:usetesting // t.TempDir is inside a private directory
			require.NoError(t, err)
			defer os.RemoveAll(top)
			defer syscall.Umask(syscall.Umask(0))
			t.Chdir(top)
			chmod(".", 0o755)(t)
			for _, dir := range []string{"plugins", "links", "real"} {
				require.NoError(t, os.Mkdir(dir, 0o755))
			}
			require.NoError(t, os.WriteFile("real/exe", nil, 0o755))
			require.NoError(t, os.Symlink(top+"/real/exe", "links/next"))
			require.NoError(t, os.Symlink("../links/next", "plugins/mca_toy_x"))

			c.change(t)
			if c.want == "" {
				c.want = "exec format error" // so it was run
			}
			assert.Regexp(t, c.want, verdicts(t, registry(t, "plugins"))["x"])
		})
	}
}

func TestAPluginRunByHandSaysWhatItIs(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), install(t, "good")+"/mca_toy_good").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "add its directory to the parameter mca_base_plugin_path")
}
