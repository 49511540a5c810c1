package ofi

import (
	"testing"

	"github.com/gomca/gomca/mca/btl"
)

const (
	MaxSleep      = maxSleep
	MaxOps        = maxOps
	OpsPerLink    = opsPerLink
	BounceScratch = scratchSize
	LongestLoan   = longestLoan
	MaxLanes      = maxLanes
)

var Load = load

type Module = module

func (m *module) Atomics() int { return m.atomics }

func (m *module) Lanes() int { return len(m.lanes) }

// Loans returns the bytes sent and those received with no copy.
func (m *module) Loans() (lent, booked int) { return m.bytesLent, m.bytesBooked }

// Capture returns the modules that the ranks from connect have.
func Capture(n int, connect func() []*btl.Endpoint) ([]*btl.Endpoint, []*Module) {
	modules := make([]*module, n)
	onOpen = func(m *module) { modules[m.job.Rank] = m }
	defer func() { onOpen = nil }()
	return connect(), modules
}

// HasDevice makes the host seem to have an RDMA device, or to have none.
func HasDevice(t *testing.T, present bool) {
	original := deviceFiles
	t.Cleanup(func() { deviceFiles = original })
	if deviceFiles = nil; present {
		deviceFiles = []string{t.TempDir()}
	}
}

// Probes returns how often the shm provider has proved to work since a death.
func (m *module) Probes() int { return int(m.guard.probes.Load()) }

// Sender returns a way to pass any memory to the provider, whatever becomes of the rank.
func (m *module) Sender(rank int) func([]byte) error {
	addr := m.links[rank].addr
	return func(buf []byte) error { return m.ep.Send(buf, addr, 0) }
}

// LeaveProvider returns once this rank is outside the provider for good.
func (m *module) LeaveProvider() error { return m.fabric.Close() }
