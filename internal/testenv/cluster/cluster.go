// Package cluster gives a test several hosts on this machine, and the real
// launchers that start jobs on them.
//
// Each host has its own network, host name, IPC objects, /dev/shm and temporary
// directory. They share the kernel, process numbers and all other files. Their
// eth0 interfaces meet at a switch that leads nowhere else. When the test ends,
// even by a crash, every process on the hosts is killed and nothing remains.
package cluster

import (
	"bufio"
	"context"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
)

// Cluster is a set of hosts on one network.
type Cluster struct {
	Hosts []*Host
	// Dir is a scratch directory with a short name. It is the home and working
	// directory on every host.
	Dir string
	// SSH is a program that runs "SSH [OPTION]... HOST COMMAND..." as ssh would.
	SSH string

	hub *Host // holds the switch
}

// Host is one set of namespaces.
type Host struct {
	Name  string     // h1, h2, ..., which every host resolves to Addr
	Addr  netip.Addr // of eth0, in 10.77.0.0/24
	Addr6 netip.Addr // of eth0, in fd77::/64

	cluster *Cluster
	pid     string // of the process that keeps the namespaces alive
}

// keeper sets a host up, and waits for the test to close its standard input.
// Then it kills what runs on the host.
const keeper = `
set -e
hostname "$1"
mount -t tmpfs tmpfs /dev/shm
mount -t sysfs sysfs /sys
mount --bind hosts /etc/hosts
ip link set lo up
mkdir "tmp-$1"
echo ready
set +e
read _
for round in 1 2 3; do
	for p in /proc/[0-9]*; do
		[ "$p" != /proc/$$ ] && [ "$p/ns/uts" -ef /proc/$$/ns/uts ] && kill -9 "${p#/proc/}"
	done
done 2>/dev/null
`

const path = "PATH=/usr/sbin:/usr/bin:/sbin:/bin"

const ssh = `#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
dir=${0%/*} host=$1
shift
read -r pid <"$dir/$host.pid" || exit 255
exec nsenter -t "$pid" --net --uts --ipc --mount --wdns="$dir" \
	env -i ` + path + ` HOME="$dir" TMPDIR="$dir/tmp-$host" sh -c "$*"
`

// New makes a cluster of n hosts, which takes some tens of milliseconds. It
// needs root.
func New(tb testing.TB, n int) *Cluster {
	tb.Helper()
	testenv.Root(tb)
	testenv.Program(tb, "ip")
	testenv.Program(tb, "nsenter")
	dir, err := os.MkdirTemp("", "cluster") //nolint:usetesting // the paths of sockets must be short
	require.NoError(tb, err)
	tb.Cleanup(func() { os.RemoveAll(dir) })

	c := &Cluster{Dir: dir, SSH: filepath.Join(dir, "ssh")}
	names := "127.0.0.1 localhost\n::1 localhost\n"
	for i := 1; i <= n; i++ {
		h := &Host{
			Name:    "h" + strconv.Itoa(i),
			Addr:    netip.AddrFrom4([4]byte{10, 77, 0, byte(i)}),
			Addr6:   netip.AddrFrom16([16]byte{0xfd, 0x77, 15: byte(i)}),
			cluster: c,
		}
		c.Hosts = append(c.Hosts, h)
		names += fmt.Sprintf("%v %s\n", h.Addr, h.Name)
	}
	c.WriteFile(tb, "hosts", names)
	c.WriteFile(tb, "ssh", ssh)

	c.hub = &Host{Name: "switch", cluster: c}
	c.hub.start(tb, nil)
	c.hub.Run(tb, "ip link add br0 up type bridge mcast_snooping 0")
	for _, h := range c.Hosts {
		h.start(tb, nil)
		c.hub.Run(tb, fmt.Sprintf("ip link add %s up master br0 type veth peer name eth0 netns %s", h.Name, h.pid))
		h.Run(tb, fmt.Sprintf("ip addr add %v/24 dev eth0; ip addr add %v/64 dev eth0 nodad; ip link set eth0 up", h.Addr, h.Addr6))
	}
	// The kernel may take up to a second to act on a link's carrier.
	for _, h := range c.Hosts {
		const await = "until ip link show %s | grep -q 'state UP'; do sleep 0.02; done"
		c.hub.Run(tb, fmt.Sprintf(await, h.Name)+"; "+fmt.Sprintf(await, "br0"))
		h.Run(tb, fmt.Sprintf(await, "eth0"))
	}
	return c
}

// WriteFile writes an executable file in Dir and returns its path.
func (c *Cluster) WriteFile(tb testing.TB, name, text string) string {
	tb.Helper()
	file := filepath.Join(c.Dir, name)
	require.NoError(tb, os.MkdirAll(filepath.Dir(file), 0o700))
	// A fork meanwhile would hold the file open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	require.NoError(tb, os.WriteFile(file, []byte(text), 0o700))
	return file
}

// Container returns a host that shares this one's network and nothing else, as
// one from "docker run --network=host" does.
func (h *Host) Container(tb testing.TB, name string) *Host {
	tb.Helper()
	container := &Host{Name: name, Addr: h.Addr, Addr6: h.Addr6, cluster: h.cluster}
	container.start(tb, h)
	return container
}

// start makes the host's namespaces. It shares the network of a parent, if any.
func (h *Host) start(tb testing.TB, parent *Host) {
	tb.Helper()
	argv := []string{"sh", "-c", keeper, "keeper", h.Name}
	if parent != nil {
		argv = append([]string{"nsenter", "-t", parent.pid, "--net", "--"}, argv...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = h.cluster.Dir, []string{path}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWNS,
		Setpgid:      true, // to outlive Ctrl-C
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(tb, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(tb, err)
	if err := cmd.Start(); err != nil {
		testenv.Missing(tb, "the right to make namespaces (%v)", err)
	}
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
		err := cmd.Wait()
		tb.Fatalf("set up host %s: %v: %s", h.Name, err, &stderr)
	}
	tb.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait() // its status is that of its last comparison
	})
	h.pid = strconv.Itoa(cmd.Process.Pid)
	h.cluster.WriteFile(tb, h.Name+".pid", h.pid+"\n")
}

// TempDir returns the host's TMPDIR.
func (h *Host) TempDir() string { return filepath.Join(h.cluster.Dir, "tmp-"+h.Name) }

// Command returns a command that runs on the host, with only PATH, HOME and
// TMPDIR in its Env. Its Process is the program itself. When the context ends
// the program gets SIGTERM, and SIGKILL some seconds later.
func (h *Host) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	enter := []string{"-t", h.pid, "--net", "--uts", "--ipc", "--mount", "--wdns=" + h.cluster.Dir, "--", program}
	cmd := exec.CommandContext(ctx, "nsenter", append(enter, args...)...)
	cmd.Env = []string{path, "HOME=" + h.cluster.Dir, "TMPDIR=" + h.TempDir()}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Run runs shell commands on the host, requires that all succeed, and returns
// their output.
func (h *Host) Run(tb testing.TB, script string) string {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), 2*time.Minute)
	defer cancel()
	out, err := h.Command(ctx, "sh", "-ec", script).CombinedOutput()
	require.NoError(tb, err, "on %s: %s\n%s", h.Name, script, out)
	return string(out)
}

// Cut drops all packets to and from the host, with no sign to anybody.
func (h *Host) Cut(tb testing.TB) {
	tb.Helper()
	h.cluster.hub.Run(tb, "ip link set "+h.Name+" nomaster")
}

// Mend undoes Cut.
func (h *Host) Mend(tb testing.TB) {
	tb.Helper()
	h.cluster.hub.Run(tb, "ip link set "+h.Name+" master br0")
}

// AddDockerBridge gives every host a docker0 with the address 172.17.0.1, which
// leads to no other host.
func (c *Cluster) AddDockerBridge(tb testing.TB) {
	tb.Helper()
	for _, h := range c.Hosts {
		h.Run(tb, `ip link add docker0 up type bridge
			ip link add veth0 up master docker0 type veth peer name veth1
			ip link set veth1 up
			ip addr add 172.17.0.1/16 dev docker0`)
	}
}
