package main

import (
	"math"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// probe is a cache line that ranks 0 and 1 pass back and forth, with no runtime
// in between. The time that takes is the distance between their cores.
type probe struct {
	line  *atomic.Uint64
	rank  uint64
	count uint64
}

// openProbe maps the first page of a file, for the life of the process.
func openProbe(path string, rank int) (*probe, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	memory, err := unix.Mmap(int(f.Fd()), 0, page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	return &probe{line: (*atomic.Uint64)(unsafe.Pointer(&memory[0])), rank: uint64(rank)}, nil
}

// roundTrip returns the mean over the best of a few batches, in nanoseconds.
func (p *probe) roundTrip() float64 {
	const batches, trips = 4, 32
	best := math.Inf(1)
	for range batches {
		start := time.Now()
		for range trips {
			p.await(p.count + p.rank)
			p.line.Store(p.count + p.rank + 1)
			p.count += 2
		}
		best = min(best, float64(time.Since(start))/trips)
	}
	return best
}

func (p *probe) await(value uint64) {
	for spins := 1; p.line.Load() != value; spins++ {
		if spins%20000 == 0 { // The other rank may need this core.
			_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		}
	}
}
