package btl

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
)

// host says where a rank runs.
type host struct {
	name    string
	id      string // equal for ranks that share a kernel and a network namespace
	process string // equal for ranks that are goroutines of one process
	cpus    []int32
}

var processID = sync.OnceValue(rand.Text)

func thisHost() host {
	// What cannot be read, as without /proc, stays empty on every rank of the host.
	name, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	network, _ := os.Readlink("/proc/self/ns/net")
	h := host{name: name, id: string(boot) + network, process: processID()}
	if len(boot) == 0 {
		h.id += name
	}
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) == nil {
		for cpu := 0; len(h.cpus) < set.Count(); cpu++ {
			if set.IsSet(cpu) {
				h.cpus = append(h.cpus, int32(cpu))
			}
		}
	}
	return h
}

func (h host) pack(b *msgbuf.Buffer) {
	_, _ = msgbuf.Pack(b.PackString(h.name).PackString(h.id).PackString(h.process), h.cpus) // b keeps the error.
}

func unpackHost(b *msgbuf.Buffer) host {
	return host{b.UnpackString(), b.UnpackString(), b.UnpackString(), msgbuf.UnpackSlice[int32](b)}
}

// briefSpin replaces the default spin where polling uses up what the other
// ranks need: a CPU quota, or the threads of a shared process.
const briefSpin = 20 * time.Microsecond

// pace decides how to wait, from how many ranks compete for this one's cores.
func (o *opener) pace() pace {
	me, rivals, inProcess := o.hosts[o.Rank], 0, 0
	cores := map[int32]bool{}
	for _, rank := range o.e.job.Local {
		h := o.hosts[rank]
		if h.process == me.process {
			inProcess++
		}
		if slices.ContainsFunc(h.cpus, func(cpu int32) bool { _, ok := slices.BinarySearch(me.cpus, cpu); return ok }) {
			rivals++
			for _, cpu := range h.cpus {
				cores[cpu] = true
			}
		}
	}
	// Unless the user sets it, Go lowers GOMAXPROCS only to fit a cgroup's quota.
	quota := runtime.GOMAXPROCS(0)
	rationed := os.Getenv("GOMAXPROCS") == "" && quota < runtime.NumCPU() && quota < len(o.e.job.Local)

	p := pace{spin: o.settings.spin.Get(), full: 2*rivals > len(cores)}
	perCore := rivals / max(len(cores), 1)
	p.slowYield, p.mates = time.Millisecond+time.Duration(perCore)*turn, max(perCore-1, 0)
	yield := rivals > len(cores)
	if o.settings.yield.IsSet() {
		yield = o.settings.yield.Get()
	}
	switch {
	case inProcess > 1:
		p.idler = idleGosched
	case yield:
		p.idler = idleYield
	}
	if (rationed || inProcess > 1) && !o.settings.spin.IsSet() {
		p.spin = briefSpin
	}
	return p
}

func packSettings(settings []mca.Setting) []byte {
	b := msgbuf.New().PackInt(len(settings))
	for _, s := range settings {
		b.PackString(s.Name).PackString(s.Text)
	}
	packed, _ := b.Bytes() // A growing buffer takes any string.
	return packed
}

func unpackSettings(packed []byte) map[string]string {
	b, settings := msgbuf.From(packed), map[string]string{}
	for range b.UnpackCount() {
		name := b.UnpackString()
		settings[name] = b.UnpackString()
	}
	return settings
}

// compareSettings names, for each setting, the first rank that differs from
// rank 0. A rank that is built without a component lacks its settings.
func compareSettings(hosts []host, packed [][]byte) error {
	settings := make([]map[string]string, len(packed))
	for rank, theirs := range packed {
		if rank == 0 || !bytes.Equal(theirs, packed[0]) {
			settings[rank] = unpackSettings(theirs)
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(settings[0])) {
		for rank, theirs := range settings {
			if text, ok := theirs[name]; ok && text != settings[0][name] {
				lines = append(lines, fmt.Sprintf("%s is %q for rank 0 on %s, but %q for rank %d on %s",
					name, settings[0][name], hosts[0].name, text, rank, hosts[rank].name))
				break
			}
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("the ranks' settings disagree: %s", strings.Join(lines, "; "))
}
