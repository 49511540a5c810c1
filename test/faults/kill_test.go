package faults_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

var kills = flag.Int("kills", 40, "how many jobs to kill")

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// reapOrphans waits for the ranks of a killed launcher, which have passed to the test.
func reapOrphans(t *testing.T) {
	t.Helper()
	eventually(t, patience, func() bool {
		_, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		return errors.Is(err, unix.ECHILD)
	}, func() string { return fmt.Sprint("processes outlive their launcher: ", processes()) })
}

// nextJob is the least that must sweep.
func nextJob(t *testing.T) {
	t.Helper()
	newJob(t, "stress -longest 1").start().passes(0)
}

func TestKilledJobsEndAndLeaveNothing(t *testing.T) {
	onOwnHost(t, "", func() {
		tally, startUp := map[string]int{}, map[transport]time.Duration{}
		for number := range *kills {
			r := rand.New(rand.NewPCG(*seed, uint64(number)))
			tr, ranks := pick(r, append(transports, sm, sm, sm, sm, tcp, tcp)...), pick(r, 2, 2, 3, 5)
			victim, signal := pick(r, "rank", "rank", "launcher"), pick(r, unix.SIGKILL, unix.SIGKILL, unix.SIGINT, unix.SIGTERM)
			// Left running, the other ranks have to notice the death themselves.
			keepGoing := pick(r, "", "--keep-going")
			j := newJob(t, "mcarun -n %d %s --mca shmem %s --mca btl_ofi_shm_timeout 500ms %s stress -seed %d -time 1h",
				ranks, tr.options(t), pick(r, "mmap", "posix", "sysv", "memfd"), keepGoing, r.Uint32())
			fmt.Fprintf(j, "job %d, in which a %s gets %s\n", number, victim, unix.SignalName(signal))

			began := time.Now()
			if j.start(); startUp[tr] == 0 || r.IntN(2) == 0 {
				j.awaitTraffic()
				startUp[tr] = time.Since(began)
				time.Sleep(time.Duration(r.Int64N(int64(100 * time.Millisecond))))
			} else {
				time.Sleep(time.Duration(r.Int64N(int64(startUp[tr]))))
			}
			pid := j.Process.Pid
			if victim == "rank" {
				pid = pick(r, j.ranks()...)
			}
			moment := "in traffic"
			if !strings.Contains(j.text(), "started over") {
				moment = "in start-up"
			}
			require.NoError(t, unix.Kill(pid, signal), j)
			tally[victim+" killed "+moment]++

			require.Error(t, j.finish(0), j)
			if victim == "launcher" && signal == unix.SIGKILL {
				if reapOrphans(t); len(leftovers()) > 0 {
					tally["swept by the next job"]++
					nextJob(t)
				}
			} else if victim == "rank" {
				require.Contains(t, j.text(), fmt.Sprintf("(pid %d) was killed by %s", pid, unix.SignalName(signal)), j)
			}
			require.Empty(t, processes(), j)
			require.Empty(t, leftovers(), j)
		}
		t.Log(tally)
	})
}

// ranks returns those that have been started so far, and at least one. The job
// must be alone on its host.
func (j *job) ranks() (pids []int) {
	eventually(j.t, patience, func() bool {
		pids = slices.DeleteFunc(processes(), func(pid int) bool { return pid == j.Process.Pid })
		return len(pids) > 0
	}, j.String)
	return pids
}

// The files of libfabric's shm provider last as long as their job.
func TestTheNextJobSweepsADeadJobAndSparesALiveOne(t *testing.T) {
	onOwnHost(t, "", func() {
		endless := func() *job {
			return newJob(t, "mcarun -n 2 %s stress -time 1h -longest 4096", ofiShm.options(t)).start().awaitTraffic()
		}
		// A running job has other files too, each for a moment.
		providersFiles := func() []string {
			return slices.DeleteFunc(leftovers(), func(file string) bool { return !strings.HasSuffix(file, ".foreign") })
		}
		live := endless()
		itsFiles, itsProcesses := providersFiles(), processes()
		require.Len(t, itsFiles, 2)

		dead := endless()
		require.NoError(t, dead.Process.Kill())
		require.Error(t, dead.finish(0))
		for _, pid := range processes() {
			if !slices.Contains(itsProcesses, pid) {
				_, err := unix.Wait4(pid, nil, 0, nil)
				require.NoError(t, err)
			}
		}
		require.Len(t, providersFiles(), 4)

		nextJob(t)
		assert.Equal(t, itsFiles, providersFiles())
		require.NoError(t, live.Process.Signal(unix.SIGTERM))
		require.Error(t, live.finish(0))
		assert.Contains(t, live.text(), "ended by SIGTERM")
	})
}
