// Package tcp is the transport over TCP sockets, for ranks that share neither
// memory nor a faster fabric.
//
// Two ranks share one connection, which opens when either first sends. Both ends
// prove that they know the job's secret, but the traffic is not encrypted. A job
// on one host listens on loopback only.
//
// Frames that are committed back to back leave in one write, and the body of a
// long message goes from and to the user's memory. A connection holds a buffer
// only while bytes wait in it, so an idle one costs a descriptor and little else.
package tcp

import (
	"context"
	"fmt"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/internal/sock"
)

const priority = 20

func init() { btl.Framework.Register("tcp", newComponent, mca.DefaultPriority(priority)) }

type component struct {
	params                 *mca.Params
	eagerLimit             *mca.Param[int]
	sendBuffer, recvBuffer *mca.Param[int]
}

func newComponent(p *mca.Params) btl.Component {
	return &component{
		params: p,
		eagerLimit: p.Size("eager_limit", maxBody,
			"Longest message that is sent before it is matched; it cannot be raised", mca.Level(4)),
		sendBuffer: p.Size("sndbuf", 0,
			"Size of a socket's send buffer, or 0 to let the kernel adapt it", mca.Level(4), mca.Range(0, 1<<30)),
		recvBuffer: p.Size("rcvbuf", 0,
			"Size of a socket's receive buffer, or 0 to let the kernel adapt it", mca.Level(4), mca.Range(0, 1<<30)),
	}
}

// RuntimeQuery offers unless an interface list is malformed. What the lists match
// matters only to a job on several hosts, so that is left to Open.
func (c *component) RuntimeQuery(context.Context, string) (int, error) {
	settings, err := sock.Parameters.Get(c.params.Registry())
	if err != nil {
		return 0, err
	}
	return priority, settings.Check()
}

func (c *component) Open(ctx context.Context, job *btl.Job) (btl.Module, error) {
	m := &module{component: c, job: job, epoll: -1}
	if job.Size == 1 {
		return m, nil
	}
	var err error
	m.node, err = sock.Listen(ctx, job.Registry, sock.Config{
		Service: sock.Data, Rank: job.Rank, Size: job.Size, Secret: job.Secret, OneHost: job.OneHost(), Timeout: job.PeerTimeout,
	})
	if err != nil {
		return nil, err
	}
	m.links = make([]link, job.Size)
	return m, nil
}

// CheckHost reports the addresses at which other hosts would reach this one.
func (c *component) CheckHost(context.Context) []mca.Finding {
	var offered string
	settings, err := sock.Parameters.Get(c.params.Registry())
	if err == nil {
		offered, err = settings.Offered()
	}
	switch {
	case err != nil:
		return []mca.Finding{{Severity: mca.Warning, Text: fmt.Sprintf("a job on several hosts would fail: %v", err)}}
	case offered == "":
		return []mca.Finding{{Severity: mca.Warning, Text: "no address for other hosts, so a job must stay on this one"}}
	}
	return []mca.Finding{{Severity: mca.OK, Text: "other hosts are offered " + offered}}
}
