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
	quit := make(chan os.Signal, 1)
	signal.Notify(quit, syscall.SIGQUIT)
	go func() {
		if _, ok := <-quit; !ok {
			return
		}
		lines := append(j.engine.Pending(), j.windows.Pending()...)
		if len(lines) == 0 {
			lines = []string{"is not waiting for any message"}
		}
		var text bytes.Buffer
		for _, line := range lines {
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

// report has rank 0 print the traffic and the waiting of all ranks.
func (j *job) report(ctx context.Context) error {
	mine := msgbuf.New().PackInt64(int64(j.engine.Waited()))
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
	fmt.Fprint(waits, "rank\twaited\t\n")
	for rank, b := range all {
		fmt.Fprintf(waits, "%d\t%v\t\n", rank, time.Duration(b.UnpackInt64()).Round(time.Microsecond))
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
