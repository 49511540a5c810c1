// Embed shows what the author of another Go runtime does with gomca: no mpi and
// no launcher, only a registry of its own and a pipe to a child process.
//
// The parent fills a shared segment and asks the child for its checksum, first
// over shared memory and then over libfabric. ACME_MCA_* variables tune it:
//
//	ACME_MCA_digest=sha256 ACME_MCA_shmem=sysv go run ./examples/embed
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"

	"github.com/gomca/gomca/mca"
	_ "github.com/gomca/gomca/mca/all"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/shmem"
)

func main() {
	log.SetFlags(0)
	run := parent
	if len(os.Args) == 2 && os.Args[1] == "child" {
		run = child
	}
	ctx := context.Background()
	registry, err := mca.New(mca.WithPrefix("ACME"))
	if err != nil {
		log.Fatal(err)
	}
	segments, err := shmem.Open(ctx, registry, "")
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run(ctx, registry, segments), segments.Close()); err != nil {
		log.Fatal(err)
	}
}

func parent(ctx context.Context, registry *mca.Registry, segments *shmem.Manager) error {
	for _, notice := range registry.Notices() { // such as a misspelt name
		log.Print(notice)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, "child")
	cmd.Stderr = os.Stderr
	out, _ := cmd.StdinPipe() // Start reports what would make these fail.
	in, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return err
	}

	segment, err := segments.Create("", 1<<20)
	if err != nil {
		return err
	}
	copy(segment.Bytes(), "shared with a child")
	if err := segment.Descriptor().Pack(msgbuf.New()).Send(out); err != nil {
		return err
	}
	fmt.Printf("shared %d bytes by %s\n", len(segment.Bytes()), segments.Component())

	return errors.Join(overEach(ctx, 0, in, out, func(e *btl.Endpoint) error {
		if err := e.Send(ctx, 1, []byte("checksum, please")); err != nil {
			return err
		}
		answer, err := e.Recv(ctx)
		fmt.Printf("over %s: %s\n", e.Peer(1).Transport(), answer.Data)
		return err
	}), out.Close(), cmd.Wait())
}

func child(ctx context.Context, registry *mca.Registry, segments *shmem.Manager) error {
	message, err := msgbuf.Receive(os.Stdin, 4096)
	if err != nil {
		return err
	}
	segment, err := segments.Attach(shmem.UnpackDescriptor(message))
	if err != nil {
		return err
	}
	selection, err := digests.Query(ctx, registry, "")
	if err != nil {
		return err
	}
	best := selection.Offers[0]

	return overEach(ctx, 1, os.Stdin, os.Stdout, func(e *btl.Endpoint) error {
		if _, err := e.Recv(ctx); err != nil {
			return err
		}
		sum := best.Component.New()
		sum.Write(segment.Bytes())
		return e.Send(ctx, 0, fmt.Appendf(nil, "%s %x", best.Name, sum.Sum(nil)))
	})
}

// overEach connects the two processes by each transport in turn, passing the
// addresses through the pipes, and has them talk.
func overEach(ctx context.Context, rank int, in io.Reader, out io.Writer, talk func(*btl.Endpoint) error) error {
	for _, transport := range []string{"sm", "ofi"} {
		registry, err := mca.New(mca.WithPrefix("ACME"), mca.Set("btl", transport+",self"))
		if err != nil {
			return err
		}
		e, err := btl.Open(ctx, registry, btl.Config{Rank: rank, Size: 2, Exchange: btl.PairExchange(rank, in, out)})
		if err != nil {
			return err
		}
		if err := errors.Join(talk(e), e.Close(ctx)); err != nil {
			return err
		}
	}
	return nil
}
