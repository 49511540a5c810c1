// Command fabric times the libfabric bindings and the ofi transport beside C
// programs on the same library and provider. From the directory bench:
//
//	go run ./fabric [-library PATH] [-provider NAME] [-rounds N] [calls] [pingpong] [stream]
//
// It needs gcc, libfabric's headers and fi_pingpong. The contenders take turns,
// and each figure is the median of the rounds. All runs in a network namespace of
// its own, since fi_pingpong listens on every address.
package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

//go:embed peer/peer.c
var peerSource []byte

// toolsVariable names the directory of the built programs, inside the namespace.
const toolsVariable = "FABRIC_BENCH_TOOLS"

var (
	library  = flag.String("library", "", "path of libfabric.so.1; by default the system's")
	provider = flag.String("provider", "tcp;ofi_rxm", "provider for pingpong and stream; with libfabric 2, also tcp")
	rounds   = flag.Int("rounds", 5, "turns of each contender")
	sizes    = flag.String("sizes", "8,256,3000,8192,16384,50000,100000,1048576", "bytes in the messages of pingpong")
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func main() {
	flag.Parse()
	number := func(i int) int { return must(strconv.Atoi(flag.Arg(i))) }
	switch tools := os.Getenv(toolsVariable); {
	case tools == "":
		enter()
	case flag.Arg(0) == "go-calls":
		calls(*library, flag.Arg(1), number(2))
	case flag.Arg(0) == "go-pingpong":
		pingPong(number(1), number(2))
	case flag.Arg(0) == "go-stream":
		stream(number(1))
	default:
		output(exec.Command("ip", "link", "set", "lo", "up"))
		compare(tools, flag.Args())
	}
}

// enter builds the other programs, and runs this one again in a new namespace.
func enter() {
	tools := must(os.MkdirTemp("", "fabric-bench"))
	defer os.RemoveAll(tools)
	gcc := exec.Command("gcc", "-O2", "-o", filepath.Join(tools, "peer"), "-xc", "-", "-lfabric")
	gcc.Stdin = bytes.NewReader(peerSource)
	output(gcc)
	root := strings.TrimSpace(output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/gomca/gomca")))
	output(exec.Command("go", "build", "-C", root, "-o", tools, "./cmd/mcarun"))

	cmd := exec.Command(must(os.Executable()), os.Args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), toolsVariable+"="+tools)
	if *library != "" {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+filepath.Dir(*library))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	check(cmd.Run())
}

func output(cmd *exec.Cmd) string {
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		log.Panicf("%v: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// A contender returns nanoseconds.
type contender func() float64

func program(name string, args ...any) contender {
	return func() float64 {
		cmd := exec.Command(name)
		for _, arg := range args {
			cmd.Args = append(cmd.Args, fmt.Sprint(arg))
		}
		return must(strconv.ParseFloat(strings.TrimSpace(output(cmd)), 64))
	}
}

func fiPingPong(size, count int) contender {
	args := []string{"-p", *provider, "-e", "rdm", "-d", "lo", "-S", strconv.Itoa(size), "-I", strconv.Itoa(count)}
	return func() float64 {
		server := exec.Command("fi_pingpong", args...)
		check(server.Start())
		const listening = "00000000:B9E8 00000000:0000 0A" // at its port, 47592
		for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			if bytes.Contains(must(os.ReadFile("/proc/net/tcp")), []byte(listening)) {
				break
			}
		}
		table := strings.Fields(output(exec.Command("fi_pingpong", append(args, "127.0.0.1")...)))
		check(server.Wait())
		return 1000 * must(strconv.ParseFloat(table[len(table)-2], 64))
	}
}

// medians has the contenders take turns.
func medians(contenders ...contender) []float64 {
	all := make([][]float64, *rounds)
	for i := range all {
		for _, c := range contenders {
			all[i] = append(all[i], c())
		}
	}
	return columnMedians(all)
}

func columnMedians(rows [][]float64) (result []float64) {
	for i := range rows[0] {
		slices.SortFunc(rows, func(a, b []float64) int { return cmp.Compare(a[i], b[i]) })
		result = append(result, rows[len(rows)/2][i])
	}
	return result
}

func compare(tools string, parts []string) {
	self, peer := must(os.Executable()), filepath.Join(tools, "peer")
	job := func(args ...any) contender {
		return program(filepath.Join(tools, "mcarun"), append([]any{
			"-n", 2, "--mca", "btl", "ofi,self", "--mca", "btl_ofi_library", *library,
			"--mca", "btl_ofi_provider_include", *provider, self,
		}, args...)...)
	}
	wanted := func(part string) bool { return len(parts) == 0 || slices.Contains(parts, part) }

	if wanted("calls") {
		fmt.Printf("%-36s %8s %8s %s\n", "shm, ns", "C", "Go", "added per operation")
		for _, s := range steps {
			const count = 500_000
			t := medians(program(peer, "calls", s.name, count), program(self, "-library", *library, "go-calls", s.name, count))
			c, ours := t[0], t[1]
			fmt.Printf("%-36s %8.0f %8.0f %8.0f\n", s.calls, c, ours, (ours-c)/float64(s.operations))
		}
	}
	if wanted("pingpong") {
		fmt.Printf("%-24s %11s %8s %8s %8s %15s\n", *provider+", one way, µs", "fi_pingpong", "C", "C, wait", "mpi", "mpi/fi_pingpong")
		for text := range strings.SplitSeq(*sizes, ",") {
			size := must(strconv.Atoi(text))
			count := 500_000_000 / (75_000 + 2*size)
			rows := byDistance(fiPingPong(size, count), program(peer, "pingpong", *provider, count, size),
				program(peer, "pingpong", *provider, count, size, "wait"), job("go-pingpong", size, count))
			for _, at := range slices.Sorted(maps.Keys(rows)) {
				t := rows[at]
				fmt.Printf("%-24s %11.2f %8.2f %8.2f %8.2f %15.2f\n", text+" B, "+at, t[0]/1000, t[1]/1000, t[2]/1000, t[3]/1000, t[3]/t[0])
			}
		}
	}
	if wanted("stream") {
		fmt.Printf("%-36s %8s %8s %8s\n", *provider+", per message, ns", "C", "mpi", "C/mpi")
		t := medians(program(peer, "stream", *provider, 50_000), job("go-stream", 50_000))
		c, ours := t[0], t[1]
		fmt.Printf("%-36s %8.0f %8.0f %8.1f\n", "8 B, in windows of 64", c, ours, c/ours)
	}
}
