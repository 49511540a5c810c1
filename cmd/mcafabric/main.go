// Mcafabric discovers, queries and checks an InfiniBand subnet.
//
// Run "mcafabric --help" for its commands. The manual is docs/mcafabric.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/internal/subnet/settings"
	"github.com/gomca/gomca/internal/version"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/info"
)

// status is an exit status, as an error whose cause has been printed.
type status int

const (
	statusFaults     status = 1 // the fabric has a fault
	statusError      status = 2 // the command could not do its work
	statusIncomplete status = 3 // part of the fabric did not answer
)

func (s status) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(800) // A scan keeps a few megabytes, and would collect ten times.
	}
	// Ending by any of these would cost ibsim one of its client slots.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // A second signal ends the process.
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// app is what all commands share.
type app struct {
	out, log    io.Writer
	args        mca.Args
	json, trace bool
	settings.Params
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) > 0 && args[0] == "info" {
		return info.Program{Name: "mcafabric info", Package: "gomca", Version: mca.ReleaseVersion(), Build: version.String()}.Run(ctx, args[1:], stdout, stderr)
	}
	a := &app{out: stdout, log: stderr}
	root := a.command()
	root.SetArgs(mca.JoinArgs(args))
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if s, ok := errors.AsType[status](err); ok {
		return int(s)
	}
	if !errors.Is(err, syscall.EPIPE) {
		a.warn(err.Error())
	}
	return int(statusError)
}

func (a *app) command() *cobra.Command {
	root := &cobra.Command{
		Use:   "mcafabric",
		Short: "Discover, query and check an InfiniBand subnet",
		Long: `Discover, query and check an InfiniBand subnet. Only "counters reset" changes it.

An ADDRESS is a LID (17), a directed route (0,1,5), a port GUID
(0x0002c903000a1b2c) or a GID (fe80::2:c903:a:1b2c).

Exit status: 0 all is well, 1 the fabric has a fault, 2 the command failed,
3 part of the fabric did not answer.`,
		Version:           version.String(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.configure() },
	}
	root.SetOut(a.out)
	root.SetErr(a.log)
	flags := root.PersistentFlags()
	a.args.Bind(flags)
	a.shorthand(flags, "adapter", "C", "use the adapter `NAME`")
	a.shorthand(flags, "port", "P", "use the local port `N`")
	a.shorthand(flags, "ibsim", "", "use the subnet that ibsim simulates at `SOCKNAME`")
	a.shorthand(flags, "ibsim-node", "", "attach to the simulated node `NAME`")
	a.shorthand(flags, "timeout", "", "wait this `TIME` for each try")
	flags.BoolVar(&a.json, "json", false, "write JSON")
	flags.BoolVar(&a.trace, "trace", false, "dump every packet to standard error")
	root.AddCommand(a.discoverCommand(), a.checkCommand(), a.countersCommand(), a.queryCommand(), a.routeCommand(), a.pingCommand(),
		&cobra.Command{
			Use:   "info [OPTION]...",
			Short: "List the MCA parameters and their sources, with ompi_info's options",
			// run handles it, since it has options of its own.
			DisableFlagParsing: true,
			RunE:               func(*cobra.Command, []string) error { return errors.New(`"info" must be the first argument`) },
		})
	return root
}

// shorthand adds a flag that stands for --mca with the parameter of that name.
func (a *app) shorthand(flags *pflag.FlagSet, name, letter, usage string) {
	param := settings.Prefix + "_" + strings.ReplaceAll(name, "-", "_")
	flags.FuncP(name, letter, usage+" ("+param+")", func(text string) error {
		if text == "" { // An unset shell variable must not turn a simulation into the real fabric.
			return errors.New("it is empty")
		}
		return a.args.Add(param, text)
	})
}

func (a *app) configure() error {
	registry, err := mca.New(mca.WithArgs(a.args))
	if err != nil {
		return err
	}
	a.Params, err = settings.Group.Get(registry)
	for _, notice := range registry.Notices() {
		a.warn(notice.String())
	}
	return err
}

func (a *app) warn(text string) { fmt.Fprintln(a.log, "mcafabric:", text) }

// incomplete lists what a scan missed, and fails if there is any.
func (a *app) incomplete(problems []subnet.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	for _, p := range problems {
		a.warn(p.String())
	}
	a.warn("the result is incomplete")
	return statusIncomplete
}
