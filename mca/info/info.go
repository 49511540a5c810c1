// Package info is the command behind ompi_info, for any registry. A program
// with frameworks of its own gets the same command from
//
//	info.Program{Name: "acme_info", Package: "acme", Options: []mca.Option{mca.WithPrefix("ACME")}}.Main()
package info

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gomca/gomca/mca"
)

// Program is a command that lists and explains whatever frameworks, components
// and groups are linked into it.
type Program struct {
	// Name is the name of the command.
	Name string
	// Package and Version name the product that the command describes.
	Package string
	Version mca.Version
	// Build, if not empty, is what --version prints in their place.
	Build string
	// Options make the registry. The command adds its --mca and --tune.
	Options []mca.Option
}

// Main runs the command with the process's arguments and exits.
func (p Program) Main() { os.Exit(p.Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)) }

// Run runs the command and returns its exit status, which is 1 for a bad
// option, a bad setting, or a fault found by --check or --why.
func (p Program) Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var o options
	cmd := &cobra.Command{
		Use:   p.Name,
		Short: "List the components and MCA parameters of " + p.Package + ", and explain the choices among them",
		Example: strings.ReplaceAll(`  NAME --param all all --level 3    parameters for users
  NAME --why                        why each component is chosen or not
  NAME --changed                    what is set, from where, and what it hides
  NAME --check                      find mistakes in the settings and the host
  NAME completion bash              shell completion; also zsh and fish`, "NAME", p.Name),
		Args: func(_ *cobra.Command, words []string) error {
			if len(words) > 0 {
				return fmt.Errorf("unexpected argument %q; see --help", words[0])
			}
			return nil
		},
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.run(cmd.Context(), &o, stdout, stderr)
		},
	}
	o.bind(cmd.Flags())
	cmd.SetOut(stdout)
	cmd.SetErr(stderr)
	if len(args) > 1 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd) {
		// cobra knows no options of two words, so it sees only the word to complete.
		cmd.ValidArgsFunction = completer(args[1 : len(args)-1])
		cmd.SetArgs([]string{args[0], args[len(args)-1]})
	} else {
		cmd.SetArgs(joinArgs(cmd.Flags(), args))
	}
	if err := cmd.ExecuteContext(ctx); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintf(stderr, "%s: %s\n", p.Name, printable(line))
		}
		return 1
	}
	return 0
}

func (p Program) run(ctx context.Context, o *options, stdout, stderr io.Writer) (err error) {
	if err := o.settle(); err != nil {
		return err
	}
	if o.version {
		line := fmt.Sprintf("%s v%s", p.Package, p.Version)
		if p.Build != "" {
			line = p.Name + " version " + p.Build
		}
		if o.json {
			return (&report{Facts: facts{{key: "version", value: line}}}).writeJSON(stdout)
		}
		_, err := fmt.Fprintln(stdout, line)
		return err
	}

	var rep report
	r, err := mca.New(append(slices.Clip(p.Options), mca.WithArgs(o.args))...)
	switch {
	case err == nil:
		defer func() { err = errors.Join(err, r.Close()) }()
		err = rep.gather(ctx, p, o, r)
		for _, notice := range r.Notices() {
			fmt.Fprintf(stderr, "%s: warning: %s\n", p.Name, printable(notice.Text))
		}
		if err != nil {
			return err
		}
	case o.check:
		rep.checkFailedLoad(err)
	default:
		return err
	}

	out := bufio.NewWriter(stdout)
	switch {
	case o.template:
		rep.writeTemplate(out, p, r.Prefix())
	case o.json:
		err = rep.writeJSON(out)
	case o.parsable:
		rep.write(parsable{out, o.typeName == ""})
	default:
		rep.write(newPretty(out, stdout, o.color))
	}
	// The remarks follow the listing, where they are seen.
	err = cmp.Or(err, out.Flush())
	for _, remark := range rep.remarks {
		fmt.Fprintf(stderr, "%s: %s\n", p.Name, remark)
	}
	return errors.Join(err, rep.fault())
}
