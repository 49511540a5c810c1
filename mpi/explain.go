package mpi

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/gomca/gomca/mca/msgbuf"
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

// report has rank 0 print the traffic, the placement and the waiting of all ranks.
func (j *job) report(ctx context.Context) error {
	host, _ := os.Hostname() // The column stays empty.
	mine := msgbuf.New().PackString(host).PackInt(runtime.NumCPU()).PackInt(runtime.GOMAXPROCS(0)).PackInt64(int64(j.engine.Waited()))
	for to, sent := range j.engine.Sent() {
		if sent.Messages > 0 {
			mine.PackInt(to).PackString(j.world.Transport(to)).PackInt64(sent.Messages).PackInt64(sent.Bytes)
		}
	}
	all, err := j.launcher.Allgather(ctx, mine)
	if err != nil || j.launcher.Rank() != 0 {
		return err
	}
	var text bytes.Buffer
	pairs := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	waits := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(pairs, "from\tto\ttransport\tmessages\tbytes\t\n")
	fmt.Fprint(waits, "rank\thost\tCPUs\tGOMAXPROCS\twaited\t\n")
	for rank, b := range all {
		fmt.Fprintf(waits, "%d\t%s\t%d\t%d\t%v\t\n",
			rank, b.UnpackString(), b.UnpackInt(), b.UnpackInt(), time.Duration(b.UnpackInt64()).Round(time.Microsecond))
		for b.Next() != msgbuf.None {
			fmt.Fprintf(pairs, "%d\t%d\t%s\t%d\t%d\t\n", rank, b.UnpackInt(), b.UnpackString(), b.UnpackInt64(), b.UnpackInt64())
		}
		if err := b.Err(); err != nil {
			return fmt.Errorf("the report of rank %d: %w", rank, err)
		}
	}
	_ = pairs.Flush() // A buffer takes anything.
	text.WriteByte('\n')
	_ = waits.Flush()
	_, err = text.WriteTo(os.Stderr)
	return err
}
