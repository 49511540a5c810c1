package ofi_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/testenv/libfabric"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/ofi"
	"github.com/gomca/gomca/mpi"
)

// fateVariable says how rank 2 dies.
const fateVariable = "GOMCA_TEST_OFI_FATE"

const (
	inside     = "inside a send"
	unanswered = "with a send to answer"
	harmlessly = "harmlessly"
)

// outlive is a rank of a job in which ranks 0 and 1 talk after the death of rank 2.
func outlive(fate string) {
	const victim = 2
	ctx := context.Background()
	var world *mpi.Comm
	_, modules := ofi.Capture(jobRanks, func() []*btl.Endpoint { world = must(mpi.Init(ctx)); return nil })
	me, message := world.Rank(), make([]byte, 8<<10) // It is eager, and the provider needs an answer to it.
	for peer := range jobRanks {
		must(mpi.Sendrecv(ctx, world, message[:1], (me+peer)%jobRanks, 0, message[1:2], (me+jobRanks-peer)%jobRanks, 0))
	}
	pids := must(mpi.AllgatherValue(ctx, world, os.Getpid()))
	if me == victim {
		for peer := range victim {
			must(mpi.Recv(ctx, world, message, peer, 0))
		}
		if fate == inside {
			// The provider faults as it copies this to rank 0's queue.
			check(modules[me].Sender(0)(must(unix.Mmap(-1, 0, 64, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS))))
		}
		check(modules[me].LeaveProvider())
		check(unix.Kill(os.Getpid(), unix.SIGKILL))
	}
	toVictim := modules[me].Sender(victim)
	death := []unix.PollFd{{Fd: int32(must(unix.PidfdOpen(pids[victim], 0))), Events: unix.POLLIN}}
	check(mpi.Send(ctx, world, message[:1], victim, 0))
	for death[0].Revents == 0 {
		_, _ = unix.Poll(death, -1)
	}
	switch {
	case fate == unanswered && me == 0:
		check(toVictim(message))
	case fate == harmlessly:
		for modules[me].Probes() == 0 {
			time.Sleep(time.Millisecond)
		}
	}
	var err error
	for i := 0; i < 50 && err == nil; i++ {
		_, err = mpi.Sendrecv(ctx, world, message, 1-me, 0, make([]byte, len(message)), 1-me, 0)
	}
	if lost, ok := errors.AsType[*mpi.PeerError](err); ok {
		fmt.Printf("rank %d has lost rank %d: %v\n", me, lost.Rank, lost.Err)
	} else {
		check(err)
		fmt.Printf("rank %d is done\n", me)
	}
	_ = world.Close() // It may tell of the losses.
}

func deaths(t *testing.T, run runner) {
	// Release 2 takes answers in any order.
	for fate, damages := range map[string]bool{inside: true, unanswered: libfabric.Path() == "", harmlessly: false} {
		t.Run(fate, func(t *testing.T) {
			t.Parallel()
			timeout, outcome := "4s", "is done"
			if damages {
				timeout, outcome = "300ms", "(has lost rank|ends: libfabric's shm provider has not returned)"
			}
			log, _ := run(t, fateVariable+"="+fate, "GOMCA_MCA_btl_ofi_provider_include=shm", "GOMCA_MCA_btl_ofi_shm_timeout="+timeout)
			assert.Regexp(t, "rank 0 "+outcome, log)
			assert.Regexp(t, "rank 1 "+outcome, log)
			if damages {
				assert.Regexp(t, "the loss of rank 2 has left libfabric's shm provider jammed|rank 2 died holding one of its locks", log)
			}
		})
	}
}
