package launch

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestSink(t *testing.T) {
	type write struct {
		rank int
		text string
	}
	for name, tc := range map[string]struct {
		live   bool
		writes []write
		want   string
	}{
		"every line is tagged":        {false, []write{{0, "a\n\nb\r\n"}, {1, "c\n"}}, "0:a\n0:\n0:b\r\n1:c\n"},
		"a long line goes on":         {false, []write{{0, "a"}, {0, "b\n"}}, "0:ab\n"},
		"last words stay apart":       {false, []write{{0, "a"}, {1, "b"}}, "0:a\n1:b"},
		"a restarted line is tagged":  {true, []write{{0, "1%\r"}, {0, "2%\r\n"}}, "0:1%\r0:2%\r\n"},
		"a prompt moves down":         {true, []write{{0, "n? "}, {1, "c\n"}, {0, "ok\n"}}, "0:n? " + eraseLine + "1:c\n0:n? ok\n"},
		"only the last state is kept": {true, []write{{0, "1%\r2%\r"}, {1, "c"}}, "0:1%\r0:2%\r" + eraseLine + "1:c\n0:2%\r"},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := os.Create(filepath.Join(t.TempDir(), "out"))
			require.NoError(t, err)
			defer file.Close()
			k := &sink{file: file}
			streams := []*stream{{tag: []byte("0:"), live: tc.live}, {tag: []byte("1:")}}
			for _, w := range tc.writes {
				require.NoError(t, k.write(streams[w.rank], []byte(w.text)))
			}
			got, err := os.ReadFile(file.Name())
			require.NoError(t, err)
			assert.Equal(t, tc.want, string(got))
		})
	}
}

func shellJob(ranks int, script string, stdin, stdout *os.File) *Job {
	return &Job{
		Path: "/bin/sh", Args: []string{"sh", "-c", script}, Env: os.Environ(), Ranks: ranks,
		Stdin: stdin, Stdout: stdout, Stderr: stdout, Timeout: 2 * time.Minute,
	}
}

func TestRankZeroConversesWithATerminal(t *testing.T) {
	master, slave, err := openTerminal()
	require.NoError(t, err)
	user, terminal := pollable(master, "master"), os.NewFile(uintptr(slave), "slave")
	defer user.Close()
	defer terminal.Close()
	require.NoError(t, unix.IoctlSetWinsize(slave, unix.TIOCSWINSZ, &unix.Winsize{Row: 31, Col: 97}))
	require.NoError(t, user.SetDeadline(time.Now().Add(2*time.Minute)))

	done := make(chan error)
	go func() {
		done <- shellJob(2, `[ -t 1 ] || exit 0; printf '%s?' "$(stty size <&2)"; read -r x; echo "got $x"`, terminal, terminal).Run(nil)
	}()
	screen := bufio.NewReader(user)
	prompt, err := screen.ReadString('?')
	require.NoError(t, err, "an unfinished line must show")
	assert.Equal(t, "31 97?", prompt)
	fmt.Fprintln(user, "42")
	answer, err := screen.ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, "got 42\n", answer)
	require.NoError(t, <-done)
}

// The rank's output fills the pipes and it exits, while its child holds on to them.
func TestASlowReaderLosesNothingAndADaemonDelaysNothing(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	done := make(chan error)
	go func() {
		defer w.Close()
		done <- shellJob(1, "sleep 600 & seq 20000", os.Stdin, w).Run(nil)
	}()
	time.Sleep(linger + linger/4)
	go func() { assert.NoError(t, <-done) }()
	out, err := io.ReadAll(r)
	require.NoError(t, err)
	assert.Equal(t, 20000, strings.Count(string(out), "\n"))
}
