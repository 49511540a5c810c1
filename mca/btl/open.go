package btl

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/gomca/gomca/internal/hugepage"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/shmem"
)

// Config places a rank in its job.
type Config struct {
	Rank, Size int
	// Exchange is called up to three times.
	Exchange Exchange
	// Setup, if not nil, is called before the first frame is received, to
	// register handlers.
	Setup func(*Endpoint)
}

// Open connects this rank to the others, which must all call it too. Each peer
// gets the transport with the highest priority that works from both ends. It is
// an error if there is none, or if the ranks differ in a setting on which they
// must agree.
func Open(ctx context.Context, r *mca.Registry, config Config) (*Endpoint, error) {
	if config.Rank < 0 || config.Rank >= config.Size || config.Exchange == nil {
		return nil, fmt.Errorf("btl: Open needs an Exchange function and a rank below the size; got rank %d of %d",
			config.Rank, config.Size)
	}
	o := &opener{Config: config, e: newEndpoint(), exchanges: 3}
	e := o.e
	e.job = Job{Rank: o.Rank, Size: o.Size, Registry: r, Sink: &Sink{e}}
	e.peers = make([]Peer, o.Size)
	for _, stage := range []func(context.Context) error{o.query, o.meet, o.openModules, o.link, o.route, o.start} {
		if err := stage(ctx); err != nil {
			err = advise(err)
			o.confess(ctx, err)
			return nil, errors.Join(err, e.dismantle(e.ports))
		}
	}
	if o.Setup != nil {
		o.Setup(e)
	}
	e.goroutines.Go(e.mind)
	e.goroutines.Go(e.audit)
	return e, nil
}

// opener holds what the stages of Open pass to each other.
type opener struct {
	Config
	e         *Endpoint
	settings  *settings
	selection *mca.Selection[Component]
	exchanges int // that the other ranks still expect
	hosts     []host
	setbacks  []setback // this rank's
	routes    [][]route // by rank
}

// exchange trades buffers, and has read take each rank's apart. A rank that has
// failed sends the reason in place of its buffer.
func (o *opener) exchange(ctx context.Context, mine *msgbuf.Buffer, read func(rank int, b *msgbuf.Buffer)) error {
	left := o.exchanges - 1
	o.exchanges = 0
	all, err := o.Exchange(ctx, msgbuf.New().PackBuffer(mine))
	if err != nil {
		return fmt.Errorf("btl: exchange addresses: %w", err)
	}
	if len(all) != o.Size {
		return fmt.Errorf("btl: Exchange returned %d buffers for %d ranks", len(all), o.Size)
	}
	for rank, b := range all {
		if b.Next() == msgbuf.TypeString {
			return fmt.Errorf("rank %d on %s failed to start: %s", rank, b.UnpackString(), b.UnpackString())
		}
	}
	o.exchanges = left
	for rank, b := range all {
		b = b.UnpackBuffer()
		read(rank, b)
		if err := b.End(); err != nil {
			return fmt.Errorf("btl: wire-up with rank %d: %w", rank, err)
		}
	}
	return nil
}

// confess keeps the other ranks from waiting for one that has failed.
func (o *opener) confess(ctx context.Context, err error) {
	if o.exchanges > 0 {
		o.Exchange.Withdraw(ctx, err)
	}
}

func (o *opener) query(ctx context.Context) (err error) {
	job := &o.e.job
	if o.settings, err = parameters.Get(job.Registry); err != nil {
		return err
	}
	job.PeerTimeout = o.settings.peerTimeout.Get()
	o.selection, err = Framework.Query(ctx, job.Registry, "")
	return err
}

// wireVersion changes with anything that ranks send each other.
const wireVersion = 5

// meet finds out who shares this host, and that the ranks can work together.
func (o *opener) meet(ctx context.Context) error {
	job := &o.e.job
	agreed, err := job.Registry.Agreed()
	if err != nil {
		return err
	}
	mine := msgbuf.New().PackInt(wireVersion).PackInt(o.Rank)
	thisHost().pack(mine)
	mine.PackBytes(packSettings(agreed))
	if o.Rank == 0 {
		_, _ = rand.Read(job.Secret[:]) // It never fails.
		mine.PackBytes(job.Secret[:])
	}

	o.hosts = make([]host, o.Size)
	theirs := make([][]byte, o.Size)
	err = o.exchange(ctx, mine, func(rank int, b *msgbuf.Buffer) {
		if version := b.UnpackInt(); b.Err() == nil && version != wireVersion {
			b.Fail(fmt.Errorf("it speaks version %d of the protocol and rank %d version %d; build all ranks with one release",
				version, o.Rank, wireVersion))
		}
		if claimed := b.UnpackInt(); b.Err() == nil && claimed != rank {
			b.Fail(fmt.Errorf("Exchange returned the buffer of rank %d in its place", claimed))
		}
		o.hosts[rank] = unpackHost(b)
		theirs[rank] = b.UnpackBytes()
		if rank == 0 {
			copy(job.Secret[:], b.UnpackBytes())
		}
	})
	if err != nil {
		return err
	}

	for rank, h := range o.hosts {
		o.e.peers[rank] = Peer{e: o.e, rank: rank}
		if h.id == o.hosts[o.Rank].id {
			job.Local = append(job.Local, rank)
		}
	}
	return compareSettings(o.hosts, theirs)
}

func (o *opener) openModules(ctx context.Context) (err error) {
	e := o.e
	if o.Rank == e.job.Local[0] {
		_, _ = shmem.Sweep(ctx, e.job.Registry) // Leftovers that stay do this job no harm.
	}
	if e.watcher, err = newWatcher(ctx, &e.job); err != nil {
		return fmt.Errorf("btl: %w", err)
	}
	lowest := o.selection.Offers[len(o.selection.Offers)-1].Priority
	e.ports, err = mca.SelectMany(ctx, o.selection, func(ctx context.Context, offer mca.Offer[Component]) (*port, error) {
		module, err := offer.Component.Open(ctx, &e.job)
		if err == nil {
			return &port{Module: module, name: offer.Name, priority: offer.Priority}, nil
		}
		// The components of another framework, such as shmem, do not decline for this one.
		_, nested := errors.AsType[*mca.SelectionError](err)
		if _, misset := errors.AsType[*base.ValueError](err); misset || errors.Is(err, mca.ErrDeclined) && !nested {
			return nil, err
		}
		// Declining keeps the registry quiet: the notice is the job's to give.
		// The last resort is either not needed or, in an error, missed.
		if offer.Priority > lowest {
			o.setbacks = append(o.setbacks, setback{component: offer.Name, peer: everyone, reason: err.Error()})
		}
		return nil, mca.Decline("%w", err)
	})
	return err
}

// start closes the modules that serve nobody, and readies the rest.
func (o *opener) start(context.Context) (err error) {
	e := o.e
	served := map[*port][]int{}
	credit := o.settings.unmatched.Get() / o.Size
	e.pace = o.pace()
	e.pace.creditBatch = credit / 4
	if o.settings.hugePages.Get() {
		e.promoter = new(hugepage.Promoter)
	}
	for rank := range e.peers {
		p := &e.peers[rank]
		served[p.port] = append(served[p.port], rank)
		p.limits, p.credit, p.chooser.mode = p.link.Limits(), credit, o.settings.large.Get()
		if p.chooser.lap = p.limits.Lap; !e.Yields() {
			p.limits.Stretch = min(p.limits.Stretch, p.limits.Fragment)
		}
		if p.express, _ = p.link.(Express); p.express == nil {
			p.express = &plainLink{Link: p.link, e: e}
		}
		p.peeker, _ = p.link.(Peeker)
		if p.out = p.express; !e.Crowded() && e.pace.spin > 0 {
			p.polls = expectPolls
		} else if e.Yields() && e.pace.spin > 0 && p.limits.Memory && p.peeker != nil {
			p.turns = expectTurns
		}
		p.owed = -e.pace.creditBatch
		p.borrower, _ = p.link.(Borrower)
		p.copier, _ = p.link.(Copier)
		p.leaver, _ = p.link.(Leaver)
		if rdma, ok := p.port.Module.(RDMA); ok && rdma.Features()&CanPutGet != 0 {
			p.rdma = rdma
		}
	}

	opened := e.ports
	e.ports = nil
	var cheap, costly []*port
	nearby := false
	for _, p := range opened {
		ranks := served[p]
		if len(ranks) == 0 {
			err = errors.Join(err, p.Close())
			continue
		}
		e.ports = append(e.ports, p)
		if failure := p.Start(ranks); failure != nil {
			err = errors.Join(err, fmt.Errorf("btl %s: %w", p.name, failure))
		}
		if b, ok := p.Module.(Bulletin); ok && e.Yields() {
			e.pace.seating = seating{b.Words(), slices.Index(e.job.Local, o.Rank)}
		}
		switch first := &e.peers[ranks[0]]; {
		case first.rank == o.Rank:
			e.every = append(e.every, p)
		case first.limits.Memory:
			cheap, nearby = append(cheap, p), true
		default:
			costly = append(costly, p)
		}
	}
	if err != nil {
		return err
	}
	if e.every = append(cheap, e.every...); nearby {
		e.seldom = costly
	} else {
		e.every = append(costly, e.every...)
	}

	if e.minderAlarm, err = newAlarm(); err != nil {
		return err
	}
	e.poller, err = newPoller(e.ports)
	return err
}
