// Package hugepage moves memory that long messages keep passing through onto
// transparent huge pages.
//
// To copy between two processes the kernel pins each page of one side, which takes
// as long as the copy itself unless the pages are huge. Moving to one changes no
// address and no byte, and the kernel splits it again when part of it is released.
package hugepage

import (
	"bytes"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/contest"
	"github.com/gomca/gomca/internal/datatype"
)

const (
	// An extent is the aligned range that one huge page covers.
	extent = 2 << 20
	page   = 4 << 10

	// Shortest is the least length of a message that gains.
	Shortest = 96 << 10
	// toll is the traffic through an extent by which a move would have paid for itself.
	toll = 64 << 20
	// An extent that has been dealt with may be split later, so it gets another look
	// after so many tolls.
	tollsToRecheck = 64
	// A move takes half a millisecond, or far longer if the kernel has to compact memory.
	// Moves get a burst of time at once, and beyond that one part in timeShare.
	burst     = 25 * time.Millisecond
	timeShare = 10
	// mostAdded bounds the pages that were never written and that a move makes resident,
	// in bytes and for all time.
	mostAdded = 16 << 20
	// mostExtents bounds the table for a program whose buffers wander.
	mostExtents = 1 << 16
)

// available reports whether the host makes huge pages of the usual size on request.
// The kernel itself would overlook a setting of "never" here.
var available = sync.OnceValue(func() bool {
	const dir = "/sys/kernel/mm/transparent_hugepage/"
	size, _ := os.ReadFile(dir + "hpage_pmd_size")
	mode, err := os.ReadFile(dir + "enabled")
	return err == nil && !bytes.Contains(mode, []byte("[never]")) &&
		string(size) == "2097152\n" && os.Getpagesize() == page && collapse(0, 0) == 0
})

// Promoter counts the traffic through each extent. The zero value is ready, for one
// goroutine at a time.
type Promoter struct {
	traffic map[uint64]int64 // by address
	spent   time.Duration    // until when the share of time is used up
	added   int
}

// Note counts a message to or from buf, and reports whether it has moved any of its extents.
func (p *Promoter) Note(buf []byte) (moved bool) {
	if !available() {
		return false
	}
	if p.traffic == nil || len(p.traffic) > mostExtents {
		p.traffic = map[uint64]int64{}
	}
	start := datatype.Address(buf)
	for at, end := start, start+uint64(len(buf)); at < end; {
		base := at &^ (extent - 1)
		next := min(base+extent, end)
		traffic := p.traffic[base] + int64(next-at)
		if traffic >= toll && p.spent-contest.Now() < timeShare*burst {
			errno := p.move(base)
			if moved, traffic = moved || errno == 0, -tollsToRecheck*toll; errno == unix.EAGAIN {
				traffic = 0 // A peer was copying just then.
			}
		}
		p.traffic[base], at = traffic, next
	}
	return moved
}

func (p *Promoter) move(base uint64) unix.Errno {
	began := contest.Now()
	defer func() { p.spent = max(p.spent, began) + timeShare*(contest.Now()-began) }()
	missing := missingBytes(base)
	if p.added+missing > mostAdded {
		return unix.ENOMEM
	}
	errno := collapse(base, extent)
	if errno == 0 && missing > 0 {
		p.added += max(missing-missingBytes(base), 0)
	}
	return errno
}
