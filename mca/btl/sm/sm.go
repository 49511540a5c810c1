// Package sm is the transport between ranks on one host, over lock-free rings in
// shared memory.
//
// Each rank makes one segment to receive in, and unlinks it once its peers have
// attached. Together they take at most 16 MiB, or 1 MiB each if that is more. With
// up to 20 peers each has a ring there. With more they share an inbox, and the
// first 16 to send often move to rings of their own.
//
// Large messages may instead be copied straight between the two processes, with
// process_vm_readv and process_vm_writev. Each link tries that on a known value
// before its first use, and gives it up for good when it fails.
//
// A sleeping rank is woken through an abstract datagram socket, which is why the
// ranks must share a network namespace.
package sm

import (
	"context"
	"errors"
	"fmt"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
)

const priority = 80

func init() {
	btl.Framework.Register("sm", newComponent, mca.DefaultPriority(priority), mca.Alias("vader"))
}

type component struct {
	eagerLimit *mca.Param[int]
	singleCopy *mca.Param[string]
}

func newComponent(p *mca.Params) btl.Component {
	return &component{
		eagerLimit: p.Size("eager_limit", 8<<10,
			"Longest message that is sent before it is matched; unless set, it rises to 32k while that measures faster, and to at most 60k with more ranks than cores", mca.Level(4)),
		singleCopy: p.Enum("single_copy_mechanism", "cma",
			"How to copy straight between two processes", mca.Level(4), mca.Choices("cma", "none")),
	}
}

// RuntimeQuery always offers. Whether a segment can be had is found out in Open,
// where a failure is announced to the job.
func (*component) RuntimeQuery(context.Context, string) (int, error) { return priority, nil }

func (c *component) Open(ctx context.Context, job *btl.Job) (btl.Module, error) {
	m := &module{asked: nobody, job: job, component: c, bell: -1}
	if len(job.Local) == 1 {
		return m, nil
	}
	if len(job.Local) > maxRanks {
		return nil, fmt.Errorf("%d ranks on one host are more than %d", len(job.Local), maxRanks)
	}
	if err := m.open(ctx); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// CheckHost reports whether large messages can go in a single copy.
func (c *component) CheckHost(context.Context) []mca.Finding {
	if c.singleCopy.Get() == "none" {
		return nil
	}
	if err := singleCopyAllowed(); err != nil {
		return []mca.Finding{{Severity: mca.Warning, Text: fmt.Sprintf("no single copy, so large messages are copied twice: %v", err)}}
	}
	return []mca.Finding{{Severity: mca.OK, Text: "single copy between processes is permitted"}}
}
