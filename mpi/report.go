package mpi

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"runtime"
	"text/tabwriter"
	"time"

	"github.com/gomca/gomca/mca/msgbuf"
)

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
