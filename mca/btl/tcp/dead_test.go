package tcp_test

import (
	"syscall"
	"time"

	"github.com/gomca/gomca/internal/testenv/puppet"
)

const (
	peerTimeout = 2 * time.Second
	long        = " 33554432" // more than any buffer on the way holds
)

func deadPeers() map[string]func(scene) {
	scenes := map[string]func(scene){
		"sm/killed":  func(s scene) { killed(s.oneHost()) },
		"sm/stopped": func(s scene) { stopped(s.oneHost()) },
	}
	for transport, settings := range map[string]func(scene) []string{"tcp": func(scene) []string { return nil }, "ofi": ofi} {
		for name, play := range map[string]func(scene, ...string){
			"killed": killed, "stopped": stopped, "cut off": cutOff, "cut off briefly": cutOffBriefly,
		} {
			scenes[transport+"/"+name] = func(s scene) { play(s, settings(s)...) }
		}
	}
	return scenes
}

// oneHost returns the scene with all its ranks on the first host.
func (s scene) oneHost() scene {
	s.together = true
	return s
}

// killed has ranks wait for the victim in each way. Its death must be noticed as
// such, since the timeout is out of reach.
func killed(s scene, settings ...string) {
	s.AddDockerBridge(s)
	secondNetwork(s, "bridge")
	job := s.start([]int{1, 0, 0, 0, 0}, append(settings, "btl_base_peer_timeout", "1h", "btl_ofi_domain", "eth0")...)
	victim, sender, stranger, receiver, last := job.Ranks[0], job.Ranks[1], job.Ranks[2], job.Ranks[3], job.Ranks[4]
	sender.Begin("send 0 1")
	victim.Do("recv 1 1")
	sender.Succeed()
	victim.Signal(syscall.SIGSTOP)
	sender.Begin("send 0" + long)
	receiver.Begin("recv 0 1")
	time.Sleep(time.Second)

	victim.Signal(syscall.SIGKILL)
	began := time.Now()
	stranger.Begin("recv 0 1")
	last.Begin("barrier")
	for _, r := range []*puppet.Rank{sender, receiver, stranger} {
		r.Lose(0)
	}
	s.Logf("noticed after %v", time.Since(began))
	for _, r := range []*puppet.Rank{sender, receiver, stranger} {
		r.Begin("barrier")
	}
	for _, r := range job.Ranks[1:] {
		r.Lose(0)
	}
}

// stopped has one rank that has talked to the sleeper, and one that has not.
func stopped(s scene, settings ...string) {
	job := s.start([]int{1, 0, 0}, append(settings, "btl_base_peer_timeout", peerTimeout.String())...)
	sleeper, known, stranger := job.Ranks[0], job.Ranks[1], job.Ranks[2]
	known.Begin("send 0 1")
	sleeper.Do("recv 1 1")
	known.Succeed()
	sleeper.Signal(syscall.SIGSTOP)
	const messages = 150 // to fill the socket, which then stays full
	for range messages {
		known.Begin("send 0 100000")
	}
	stranger.Begin("send 0" + long)
	time.Sleep(2*peerTimeout + time.Second)

	sleeper.Signal(syscall.SIGCONT)
	for range messages {
		sleeper.Do("recv 1 100000")
		known.Succeed()
	}
	sleeper.Do("recv 2" + long)
	stranger.Succeed()
	job.All("close")
}

func cutOff(s scene, settings ...string) {
	job := s.start([]int{1, 0, 0, 0}, append(settings, "btl_base_peer_timeout", peerTimeout.String())...)
	remote, watching, sender, stranger := job.Ranks[0], job.Ranks[1], job.Ranks[2], job.Ranks[3]
	sender.Begin("send 0 1")
	remote.Do("recv 2 1")
	sender.Succeed()
	watching.Begin("recv 0 1")
	remote.Begin("recv 1 1")
	time.Sleep(time.Second)

	s.Hosts[1].Cut(s)
	began := time.Now()
	sender.Begin("send 0" + long)
	stranger.Begin("recv 0 1")
	for _, r := range job.Ranks[1:] {
		s.Logf("%s, after %v", r.Lose(0), time.Since(began))
	}
	remote.Lose(1)
}

func cutOffBriefly(s scene, settings ...string) {
	job := s.start([]int{1, 0, 0}, settings...)
	remote, known, stranger := job.Ranks[0], job.Ranks[1], job.Ranks[2]
	known.Begin("send 0 1")
	remote.Do("recv 1 1")
	known.Succeed()
	s.Hosts[1].Cut(s)
	known.Begin("send 0 700001")
	stranger.Begin("send 0 700001")
	time.Sleep(1500 * time.Millisecond)
	s.Hosts[1].Mend(s)
	remote.Do("recv 1 700001")
	remote.Do("recv 2 700001")
	known.Succeed()
	stranger.Succeed()
	job.All("close")
}
