package mpi

import (
	"bytes"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// quitGrace lets the other ranks speak before this one's end ends the job.
const quitGrace = 250 * time.Millisecond

// explainOnQuit makes SIGQUIT print what the rank waits for before it ends the
// process, until the returned function is called.
func (j *job) explainOnQuit() (stop func()) {
	began, quit := time.Now(), make(chan os.Signal, 1)
	signal.Notify(quit, syscall.SIGQUIT)
	go func() {
		if _, ok := <-quit; !ok {
			return
		}
		var text bytes.Buffer
		for _, line := range j.pending(began) {
			fmt.Fprintf(&text, "gomca: rank %d %s\n", j.launcher.Rank(), line)
		}
		if os.Getenv("GOTRACEBACK") != "" {
			stacks := make([]byte, 1<<20)
			text.Write(stacks[:runtime.Stack(stacks, true)])
		}
		_, _ = text.WriteTo(os.Stderr)
		time.Sleep(quitGrace)
		os.Exit(128 + int(syscall.SIGQUIT))
	}()
	return func() {
		signal.Stop(quit)
		close(quit)
	}
}

// pending says what the rank, which began to join at the given time, waits for.
func (j *job) pending(began time.Time) []string {
	if !j.joined.Load() {
		return []string{fmt.Sprintf("has waited %v for the other ranks to join the job", time.Since(began).Round(time.Millisecond))}
	}
	lines := append(j.engine.Pending(), j.windows.Pending()...)
	if len(lines) == 0 {
		lines = []string{"is not waiting for any message"}
	}
	return append(lines, j.engine.Unmatched()...)
}
