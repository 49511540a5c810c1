package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/pmi"
	_ "github.com/gomca/gomca/mca/pmi/pmi1"
	"github.com/gomca/gomca/mca/shmem"
)

func TestMain(m *testing.M) {
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"mcarun": main, "rank": rankMain})
}

func TestScripts(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
			env.Setenv("CGO_ENABLED", "0")
			env.Setenv("NCPU", strconv.Itoa(runtime.NumCPU()))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// "status N PROGRAM ARG..." is exec, for a program that exits with N.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
		},
	})
}

var probe = mca.NewGroup("probe", func(p *mca.Params) *mca.Param[string] {
	return p.String("value", "unset", "Printed by the step param")
})

// rankMain is the program "rank STEP...". A step that starts with "N:" is for
// rank N alone.
func rankMain() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	r, err := mca.New()
	check(err)
	var c *pmi.Client
	for _, step := range os.Args[1:] {
		if who, rest, ok := strings.Cut(step, ":"); ok && who != os.Getenv("PMI_RANK") {
			continue
		} else if ok {
			step = rest
		}
		step, arg, _ := strings.Cut(step, "=")
		n, _ := strconv.Atoi(arg)
		switch step {
		case "open":
			c, err = pmi.Open(ctx, r)
			check(err)
		case "fence":
			check(c.Fence(ctx))
		case "close":
			check(c.Close())
		case "abort":
			c.Abort(n, "cannot go on")
		case "exit":
			os.Exit(n)
		case "kill":
			check(syscall.Kill(os.Getpid(), syscall.Signal(n)))
		case "panic":
			panic("index out of range")
		case "ignore":
			signal.Ignore(syscall.Signal(n))
		case "hang":
			time.Sleep(10 * time.Minute)
		case "cpus":
			fmt.Println("cpus", runtime.NumCPU())
		case "param":
			value, err := probe.Get(r)
			check(err)
			fmt.Printf("%q\n", value.Get())
		case "segment":
			m, err := shmem.Open(ctx, r, "mmap")
			check(err)
			_, err = m.Create(arg, 4096)
			check(err)
		case "pid":
			fmt.Println(os.Getpid())
		case "hold": // the write end of the FIFO, until this process dies
			_, err := syscall.Open(arg, syscall.O_WRONLY, 0)
			check(err)
		case "watch": // the FIFO: the next step follows its writer's death
			fifo, err := os.Open(arg)
			check(err)
			check(c.Fence(ctx))
			_, _ = fifo.Read(make([]byte, 1))
		default:
			log.Fatalf("no step %q", step)
		}
	}
}
