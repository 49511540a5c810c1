package tcp_test

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/cluster"
	"github.com/gomca/gomca/internal/testenv/puppet"
)

// scene is a test with hosts of its own.
type scene struct {
	*testing.T
	*cluster.Cluster
	programs puppet.Programs
	together bool // every rank is on the first host
}

// start runs a rank on each of the hosts with the given indexes.
func (s scene) start(placement []int, settings ...string) *puppet.Job {
	var hosts []*cluster.Host
	for _, i := range placement {
		if s.together {
			i = 0
		}
		hosts = append(hosts, s.Hosts[i])
	}
	return s.programs.Start(s.T, hosts, settings...)
}

func (s scene) onAll(script string) {
	for i, h := range s.Hosts {
		h.Run(s, strings.ReplaceAll(script, "$N", fmt.Sprint(i+1)))
	}
}

// TestOnTwoHosts plays several scenes at once, since most of their time goes into
// waiting.
func TestOnTwoHosts(t *testing.T) {
	testenv.Root(t)
	programs := puppet.Build(t)
	var group errgroup.Group
	group.SetLimit(8)
	for _, scenes := range []map[string]func(scene){deadPeers(), routing(), addresses()} {
		for name, play := range scenes {
			group.Go(func() error {
				t.Run(name, func(t *testing.T) { play(scene{T: t, Cluster: cluster.New(t, 2), programs: programs}) })
				return nil
			})
		}
	}
	require.NoError(t, group.Wait())
}

var apart = []int{0, 1}

// works checks that all ranks can talk, and leave.
func works(job *puppet.Job) {
	job.All("exchange 9")
	job.All("exchange 700001")
	job.All("close")
}

// peers returns the hosts' addresses to which h has connections.
func peers(s scene, h *cluster.Host) []string {
	column := h.Run(s, `ss -Htn state established | awk '{sub(/:[0-9]+$/, "", $4); print $4}' | sort -u`)
	return strings.Fields(column)
}

// secondNetwork gives each host a further address, on a device of the given type
// that is joined to nothing. The addresses differ, so none is skipped as our own.
func secondNetwork(s scene, kind string) {
	s.onAll(`ip link add side up type ` + kind + `; ip addr add 192.168.5.$N/24 dev side`)
}

func routing() map[string]func(scene) {
	return map[string]func(scene){
		"sm inside a host and tcp between hosts": func(s scene) {
			job := s.start([]int{0, 1, 0, 1})
			assert.Equal(s, []string{"self tcp sm tcp", "tcp self tcp sm", "sm tcp self tcp", "tcp sm tcp self"}, job.All("transports"))
			works(job)
			assert.NotContains(s, job.Stderr(), "gomca:")
		},
		"tcp alone": func(s scene) { works(s.start([]int{0, 0, 1}, "btl", "tcp,self")) },
		"ofi if asked for": func(s scene) {
			job := s.start([]int{0, 0, 1}, ofi(s)...)
			assert.Equal(s, []string{"self sm ofi", "sm self ofi", "ofi ofi self"}, job.All("transports"))
			works(job)
		},
		"a fall from sm to tcp is announced once": func(s scene) {
			s.Hosts[1].Run(s, "mount -o remount,ro /dev/shm")
			job := s.start([]int{0, 0, 1, 1}, "shmem", "mmap")
			assert.Equal(s, []string{"self sm tcp tcp", "sm self tcp tcp", "tcp tcp self tcp", "tcp tcp tcp self"}, job.All("transports"))
			works(job)
			require.Eventually(s, func() bool { return job.Stderr() != "" }, 20*time.Second, 10*time.Millisecond)
			assert.Equal(s, 1, strings.Count(job.Stderr(), "gomca:"))
			assert.Regexp(s, `(?s)btl sm failed to open for rank 2 on h2.*slower.*read-only`, job.Stderr())
		},
		"containers that share a network but no memory": func(s scene) {
			a, b := s.Hosts[0].Container(s, "a"), s.Hosts[0].Container(s, "b")
			job := s.programs.Start(s.T, []*cluster.Host{a, b, a, b, a, s.Hosts[1]})
			assert.Equal(s, []string{"self tcp sm tcp sm tcp", "tcp self tcp sm tcp tcp"}, job.All("transports")[:2])
			assert.Equal(s, []string{"3", "2", "3", "2", "3", "1"}, job.All("neighbours"))
			job.All("barrier")
			job.All("window 1000")
			assert.Equal(s, "[120 60]", job.All("count 10")[1])
			job.Ranks[1].Signal(syscall.SIGKILL)
			job.Ranks[0].Begin("recv 1 1")
			job.Ranks[0].Lose(1)
			require.Eventually(s, func() bool { return job.Stderr() != "" }, 20*time.Second, 10*time.Millisecond)
			assert.Equal(s, 1, strings.Count(job.Stderr(), "gomca: btl sm cannot reach"), job.Stderr())
		},
		"strays at the job's own ports": func(s scene) {
			testenv.Program(s, "bash")
			job := s.start(apart, "btl_tcp_port_min_v4", "7000", "btl_tcp_port_range_v4", "2")
			s.Hosts[0].Run(s, `for port in 7000 7001; do
				bash -c ": >/dev/tcp/h2/$port"
				bash -c "head -c 999 /dev/urandom >/dev/tcp/h2/$port"
				bash -c "exec 3>/dev/tcp/h2/$port; sleep 60 >/dev/null 2>&1 &"
			done`)
			works(job)
			assert.Empty(s, job.Stderr())
		},
		"a host without a network is an error at start": func(s scene) {
			s.Hosts[1].Run(s, "ip link set eth0 down")
			for _, r := range s.start(apart).Ranks {
				assert.Regexp(s, `(?s)no transport connects rank . on h. to rank . on h. .*sm: .*tcp: no usable address.*ofi`, r.Joined.Err)
			}
		},
		"one host needs no network at all": func(s scene) {
			s.Hosts[0].Run(s, "ip link set eth0 down; ip link set lo down; ip addr flush dev lo")
			job := s.start([]int{0, 0})
			works(job)
			assert.NotContains(s, job.Stderr(), "gomca:")
		},
		"one host listens on loopback only": func(s scene) {
			s.start([]int{0, 0}, "btl", "tcp,self", "btl_tcp_if_include", "eth0").All("exchange 1")
			assert.Regexp(s, `^(127\.0\.0\.1:\d+\n){2}$`, s.Hosts[0].Run(s, "ss -Htln | awk '{print $4}'"))
		},
	}
}

func addresses() map[string]func(scene) {
	uses := func(s scene, job *puppet.Job, address string) {
		job.All("exchange 1")
		assert.Equal(s, []string{address}, peers(s, s.Hosts[0]))
		works(job)
	}
	return map[string]func(scene){
		"the same bridge address on every host": func(s scene) {
			s.AddDockerBridge(s)
			// With one port for each rank's data, a host's own docker0 would answer.
			uses(s, s.start(apart, "btl_tcp_port_min_v4", "7000", "btl_tcp_port_range_v4", "2", "btl_tcp_disable_family", "6"), "10.77.0.2")
		},
		"a bridge that leads nowhere": func(s scene) {
			secondNetwork(s, "bridge")
			uses(s, s.start(apart, "btl_tcp_disable_family", "6"), "10.77.0.2")
		},
		"the first address is silent": func(s scene) {
			secondNetwork(s, "veth peer name other")
			s.onAll("ip link set other up")
			uses(s, s.start(apart, "btl_tcp_if_include", "side,fd77::/64"), "[fd77::2]")
		},
		"IPv6 alone": func(s scene) {
			s.onAll("ip -4 addr flush dev eth0")
			uses(s, s.start(apart), "[fd77::2]")
		},
		"IPv4 disabled":     func(s scene) { uses(s, s.start(apart, "btl_tcp_disable_family", "4"), "[fd77::2]") },
		"a range excluded":  func(s scene) { uses(s, s.start(apart, "btl_tcp_if_exclude", "lo,10.0.0.0/8"), "[fd77::2]") },
		"the watch follows": watchFollowsTheLists,
		"an interface that is not there": func(s scene) {
			for _, r := range s.start(apart, "btl_tcp_if_include", "ib0").Ranks {
				assert.Regexp(s, `btl_tcp_if_include.*this host has lo 127.*eth0 10\.77`, r.Joined.Err)
			}
		},
		"too few ports": func(s scene) {
			job := s.start(apart, "btl_tcp_port_min_v4", "7000", "btl_tcp_port_range_v4", "1")
			assert.Contains(s, job.Ranks[0].Joined.Err, "ports 7000 to 7000 are all in use; each rank of a host needs two")
		},
		"a failure lists each attempt": func(s scene) {
			s.AddDockerBridge(s)
			secondNetwork(s, "bridge")
			job := s.start(apart, "btl_base_peer_timeout", "2s")
			s.Hosts[1].Cut(s)
			job.Ranks[0].Begin("send 1 1")
			attempts := regexp.MustCompile(`(\S+):\d+: ([^;]+)`).FindAllStringSubmatch(job.Ranks[0].Lose(1), -1)
			require.Len(s, attempts, 4)
			assert.Equal(s, []string{"(10.77.0.2", "[fd77::2]", "192.168.5.2", "172.17.0.1"},
				[]string{attempts[0][1], attempts[1][1], attempts[2][1], attempts[3][1]})
			assert.Contains(s, attempts[3][2], "an address of this host too")
		},
	}
}

func watchFollowsTheLists(s scene) {
	job := s.start(apart, append(ofi(s), "btl_tcp_if_include", "fd77::/64", "btl_tcp_port_min_v6", "7000", "btl_tcp_port_range_v6", "2")...)
	job.Ranks[0].Begin("recv 1 1")
	require.Eventually(s, func() bool {
		return regexp.MustCompile(`\[fd77::2\]:700[01]`).MatchString(s.Hosts[0].Run(s, "ss -Htn state established"))
	}, time.Minute, 50*time.Millisecond)
}

// ofi returns the settings for libfabric's own transport over TCP.
func ofi(s scene) []string {
	testenv.Program(s, "fi_info") // It comes with the library.
	return []string{"btl_ofi_provider_include", "tcp;ofi_rxm"}
}
