// Package sm is collectives in shared memory, for the ranks of a communicator that
// share a host. On several hosts it does the stages within each, and passes the
// stage between them down.
//
// At their first collective, or later if the communicator may be brief, the ranks of a
// host map one nameless segment, in which each has a ring that it alone writes and all
// the others read. A rank reduces straight out of the others' rings. When that measures
// faster, long data instead goes between the ranks' own buffers, by system calls unless
// they are from Alloc.
//
// If any of the ranks cannot map the segment, or reaches another by a transport
// that is not through memory, their calls are passed down.
package sm

import (
	"context"
	"sync"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/coll"
	"github.com/gomca/gomca/mca/shmem"
)

const priority = 70

func init() { coll.Framework.Register("sm", newComponent, mca.DefaultPriority(priority)) }

// The values of coll_sm_long_copy.
const (
	copyMeasured = "measured"
	copyRing     = "ring"
	copyDirect   = "direct"
)

type component struct {
	params   *mca.Params
	longCopy *mca.Param[string]
	segments func() (*shmem.Manager, error)
	warned   sync.Once // of a fallback, which each new communicator may meet again
}

func newComponent(p *mca.Params) coll.Component {
	return &component{
		params: p,
		longCopy: p.Enum("long_copy", copyMeasured,
			"How long data crosses a host: through the rings, directly between buffers, or whichever measures faster",
			mca.Level(5), mca.Choices(copyMeasured, copyRing, copyDirect), mca.MustAgree()),
		segments: sync.OnceValues(func() (*shmem.Manager, error) {
			manager, err := shmem.Open(context.Background(), p.Registry(), "")
			if err == nil {
				p.Registry().OnClose(manager.Close)
			}
			return manager, err
		}),
	}
}

// RuntimeQuery always offers. Whether a segment can be had is for the ranks of each
// communicator to find out together.
func (*component) RuntimeQuery(context.Context, string) (int, error) { return priority, nil }

func (c *component) Open(all *coll.Group, next coll.Module) coll.Module {
	switch hosts := byHost(all); len(hosts) {
	case 1:
		return &stage{component: c, group: all, next: next}
	case all.Size():
		return next
	default:
		return newHierarchy(c, all, hosts, next)
	}
}
