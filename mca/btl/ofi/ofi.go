// Package ofi is the transport over libfabric, and so over InfiniBand, RoCE, EFA,
// Slingshot and Omni-Path.
//
// Frames travel in packets over one reliable, unconnected endpoint. Put, get and
// atomic operations are the provider's own, and a large message is read straight
// from the sender's buffer.
//
// The component offers itself where the host has an RDMA device, or where the
// user asks for it. Only then does it load the library.
//
// Limits: a rank uses one device, all ranks need the same provider, and traffic
// is neither authenticated nor encrypted. It has been run on software providers
// only.
package ofi

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gomca/gomca/fabric"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
)

const priority = 60

func init() { btl.Framework.Register("ofi", newComponent, mca.DefaultPriority(priority)) }

type component struct {
	params           *mca.Params
	include, exclude *mca.Param[[]string]
	domain, library  *mca.Param[string]
	eagerLimit       *mca.Param[int]
	rdma             *mca.Param[bool]
	shmTimeout       *mca.Param[time.Duration]

	trial   sync.Once
	summary string // of the device that the trial opened
	failure error
}

func newComponent(p *mca.Params) btl.Component {
	return &component{
		params: p,
		include: p.List("provider_include", nil,
			"libfabric providers to try, in order, such as verbs or tcp;ofi_rxm; the job fails if none of them works", mca.Level(1)),
		exclude: p.List("provider_exclude", nil, "libfabric providers never to use", mca.Level(1)),
		domain: p.String("domain", "",
			"Device or network interface to use, as fi_info names it; by default the provider's first", mca.Level(2)),
		library: p.String("library", "", "Path of libfabric; by default the system's libfabric.so.1", mca.Level(3)),
		eagerLimit: p.Size("eager_limit", 0,
			"Longest message that is sent before it is matched; 0 picks one to suit the provider",
			mca.Level(4), mca.Range(0, 16<<20)),
		rdma: p.Bool("rdma", true,
			"Use the provider's put, get and atomic operations, and read large messages in place", mca.Level(4), mca.MustAgree()),
		shmTimeout: p.Duration("shm_timeout", 5*time.Second,
			"How long the shm provider may be stuck, after the death of a rank, before it is given up",
			mca.Level(5), mca.Range(100*time.Millisecond, time.Hour)),
	}
}

// deviceFiles match what a process opens to use RDMA hardware.
var deviceFiles = []string{"/dev/infiniband/uverbs*", "/dev/cxi[0-9]*", "/dev/hfi1_*"}

func hardwarePresent() bool {
	return slices.ContainsFunc(deviceFiles, func(pattern string) bool {
		found, _ := filepath.Glob(pattern) // The patterns are well formed.
		return len(found) > 0
	})
}

// asked reports whether the user wants the component even without hardware.
func (c *component) asked(ctx context.Context) bool {
	return mca.Requested(ctx) || len(c.include.Get()) > 0
}

// RuntimeQuery offers if some provider really opens.
func (c *component) RuntimeQuery(ctx context.Context, _ string) (int, error) {
	if !c.asked(ctx) && !hardwarePresent() {
		return 0, mca.Decline("this host has no RDMA device; to use a software provider, name ofi in btl or set btl_ofi_provider_include")
	}
	if err := c.try(ctx); err != nil {
		return 0, err
	}
	mca.Detail(ctx, "%s", c.summary)
	return priority, nil
}

// try opens a device and closes it again, once.
func (c *component) try(ctx context.Context) error {
	c.trial.Do(func() {
		d, passed, err := c.openDevice(ctx, true, 1)
		if err == nil {
			c.summary = strings.Join(append([]string{d.String()}, passed...), "; passed over ")
			err = d.close()
		}
		c.failure = err
	})
	return c.failure
}

// CheckHost reports the provider that a job would get.
func (c *component) CheckHost(ctx context.Context) []mca.Finding {
	if !c.asked(ctx) && !hardwarePresent() {
		lib, err := load(c.library.Get())
		if err != nil {
			return []mca.Finding{{Severity: mca.OK, Text: "no RDMA device, and no libfabric"}}
		}
		return []mca.Finding{{Severity: mca.OK, Text: fmt.Sprintf("no RDMA device, so libfabric %v is used only on request", lib.Version())}}
	}
	switch err := c.try(ctx); {
	case err == nil:
		return []mca.Finding{{Severity: mca.OK, Text: c.summary}}
	case c.asked(ctx):
		return []mca.Finding{{Severity: mca.Fault, Text: err.Error()}}
	default:
		return []mca.Finding{{Severity: mca.Warning, Text: fmt.Sprintf("this host's RDMA device will not be used: %v", err)}}
	}
}

func (c *component) Open(ctx context.Context, job *btl.Job) (btl.Module, error) {
	d, passed, err := c.openDevice(ctx, job.OneHost(), job.Size-1)
	if err != nil {
		return nil, err
	}
	for _, reason := range passed {
		c.params.Warnf("btl ofi uses provider %s in place of %s", d.provider(), reason)
	}
	c.params.Logger().InfoContext(ctx, "opened", "rank", job.Rank, "device", d.String())
	m := newModule(c.params, job, d)
	if err := m.open(ctx, c.shmTimeout.Get()); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	if onOpen != nil {
		onOpen(m)
	}
	return m, nil
}

// onOpen lets tests see the modules.
var onOpen func(*module)

func load(path string) (*fabric.Library, error) {
	return fabric.Load(path,
		// rxm would take 75 MB and more for receive buffers, and look for new
		// connections only every 10 ms.
		"FI_OFI_RXM_MSG_RX_SIZE=128", "FI_OFI_RXM_CM_PROGRESS_INTERVAL=1000",
		// A message of 16 KiB and our headers would just miss its eager protocol.
		"FI_OFI_RXM_BUFFER_SIZE="+strconv.Itoa(shortBody+overhead),
		// It would keep its connection to a peer that has been dropped.
		"FI_AV_REMOVE_CLEANUP=1")
}

// openDevice opens the best offer that works, and says why each better one did not.
func (c *component) openDevice(ctx context.Context, oneHost bool, peers int) (d *device, passed []string, err error) {
	lib, err := load(c.library.Get())
	if err != nil {
		return nil, nil, c.giveUp(err)
	}
	wish := wish{
		include: c.include.Get(), exclude: c.exclude.Get(), domain: c.domain.Get(),
		software: c.asked(ctx), oneHost: oneHost, rdma: c.rdma.Get(),
	}
	offers, err := wish.offers(lib)
	if err != nil {
		return nil, nil, c.giveUp(err)
	}
	for _, info := range offers {
		if d, err = openDevice(lib, info, c.eagerLimit.Get(), peers); err == nil {
			return d, passed, nil
		}
		passed = append(passed, fmt.Sprintf("%s on %s (%v)", info.Fabric.Provider, info.Domain.Name, err))
	}
	return nil, nil, c.giveUp(fmt.Errorf("no provider opens: %s", strings.Join(passed, "; ")))
}

// giveUp declines, unless the user has named providers: those are never replaced
// by another transport.
func (c *component) giveUp(err error) error {
	if len(c.include.Get()) > 0 {
		return c.include.Errorf("%w", err)
	}
	return mca.Decline("%w", err)
}
