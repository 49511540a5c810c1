package base

import (
	"io"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// launcherFlags parses words as a launcher does, and returns what is left.
func launcherFlags(words []string) (Args, []string, error) {
	var args Args
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	fs.SetOutput(io.Discard)
	fs.SetInterspersed(false)
	fs.IntP("np", "n", 1, "")
	fs.BoolP("verbose", "v", false, "")
	args.Bind(fs)
	err := fs.Parse(JoinLeadingArgs(fs, words))
	return args, fs.Args(), err
}

func TestLauncherLeavesTheProgramItsArguments(t *testing.T) {
	args, rest, err := launcherFlags([]string{
		"-vn", "2", "--mca", "a", "-5", "--np", "3", "-mca", "b", "", "--mca", "c=d", "--gmca", "e", "f=g h",
		"--tune", "t,u", "-tune", "v", "prog", "--mca", "x", "y",
	})
	require.NoError(t, err)
	var pairs []string
	for _, v := range args.Values {
		pairs = append(pairs, v.Name+":"+v.Text)
	}
	assert.Equal(t, []string{"a:-5", "b:", "c:d", "e:f=g h"}, pairs)
	assert.Equal(t, []string{"t", "u", "v"}, args.Tune)
	assert.Equal(t, []string{"prog", "--mca", "x", "y"}, rest)
}

func TestJoinArgsPassesSubcommands(t *testing.T) {
	assert.Equal(t, strings.Fields("sub --mca=a=1 -- --mca b 2"), JoinArgs(strings.Fields("sub --mca a 1 -- --mca b 2")))
}

func TestBadOptions(t *testing.T) {
	for line, want := range map[string]string{
		"--mca":               "needs an argument",
		"--mca a":             "a name and a value are needed",
		"--mca a --verbose":   "a name and a value are needed",
		"--mca a 1 --mca a 2": `a is given both "1" and "2"`,
		"--mca a,b 1":         "not a parameter name",
		"--tune ,":            "a file name is needed",
	} {
		_, _, err := launcherFlags(strings.Fields(line))
		assert.ErrorContains(t, err, want, line)
	}
}

// FuzzArgs checks that the words from the program's name on are never changed.
func FuzzArgs(f *testing.F) {
	f.Add("-n 2 --mca a b --tune c prog --mca d e")
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, " ")
		if _, rest, err := launcherFlags(words); err == nil && len(rest) > 0 {
			require.Equal(t, words[len(words)-len(rest):], rest)
		}
	})
}
