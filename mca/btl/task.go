package btl

import (
	"github.com/gomca/gomca/internal/contest"
	"github.com/gomca/gomca/internal/memcopy"
)

const (
	cacheLine = 64
	page      = 4 << 10
	// directMin is the shortest message that is worth more than plain frames.
	directMin = 2 << 10
	// A step holds the lock and keeps frames from being read, so it is bounded.
	streamStep = 64 << 10
	copyStep   = 1 << 20
	mappedStep = 4 << 20
	// populateStep is short enough for the zeroed pages to stay in the cache.
	populateStep = 256 << 10
)

// step is a way to move a range of a transfer.
type step uint8

const (
	stepStream step = iota // the sender sends data frames
	stepPush               // the sender copies to the receiver's memory
	stepPull               // the receiver copies from the sender's memory
	stepRead               // the receiver reads by RDMA
)

// task is a range of a transfer that this side has to move.
type task struct {
	links[task]
	t            *transfer
	how          step
	from, at, to int
	remote       Remote // the start of the other side's buffer
	op           Op
}

func (t *transfer) addTask(how step, from, to int, remote Remote) {
	p := t.peer
	k := p.e.transfers.tasks.take()
	k.t, k.how, k.from, k.at, k.to, k.remote = t, how, from, from, to, remote
	p.tasks.push(k)
	p.markBusy()
	p.e.urgent = true
}

// step does a bounded part of the task, which is its peer's first, and reports
// whether it got anywhere.
func (k *task) step() bool {
	switch k.how {
	case stepStream:
		return k.stream()
	case stepRead:
		return k.handOff(func() bool {
			k.op = Op{Kind: OpGet, Rank: k.t.peer.rank, Remote: k.remote, Local: k.t.buf, Done: k}
			return k.t.peer.rdma.Post(&k.op)
		})
	default:
		k.copyDirectly()
		return true
	}
}

func (k *task) stream() bool {
	t, p := k.t, k.t.peer
	h := Header{A: uint64(kindData), B: t.theirs, C: uint64(k.at)}
	if lender, ok := p.link.(Lender); ok && k.to-k.at > p.limits.Fragment {
		return k.handOff(func() bool { return lender.Lend(h, t.buf[k.at:k.to], k) })
	}
	began := k.at
	k.at = t.putPieces(h, k.at, k.to)
	progressed := k.at > began
	if k.at == k.to {
		p.tasks.remove(k)
		t.moved(k.retire())
	}
	return progressed
}

// handOff gives the rest of the task to the module, which may complete it at once.
func (k *task) handOff(start func() bool) bool {
	tasks := &k.t.peer.tasks
	tasks.remove(k)
	if start() {
		return true
	}
	tasks.push(k)
	return false
}

// Complete ends a task that was handed to the module.
func (k *task) Complete(err error) {
	t, how := k.t, k.how
	n := k.retire()
	switch {
	case how == stepRead && err != nil:
		t.ask(stepStream, 0, 0, n, 0)
	case how == stepRead:
		t.reportPulled(n)
	case err != nil:
		t.peer.Fail(err)
	default:
		t.moved(n)
	}
}

// retire frees a task that is in no list, and returns the length of its range.
func (k *task) retire() int {
	pool, n := &k.t.peer.e.transfers.tasks, k.to-k.from
	*k = task{}
	pool.push(k)
	return n
}

func (k *task) copyDirectly() {
	t, p := k.t, k.t.peer
	size := copyStep
	if k.to-k.at > size && p.resolve(k.remote.Address+uint64(k.at), k.to-k.at) != nil {
		size = mappedStep
	}
	local := t.buf[k.at:min(k.at+size, k.to)]
	t.populate(k.at, len(local))
	t.bet.copying -= contest.Now()
	if !p.CopyDirectly(local, k.remote.Address+uint64(k.at), k.how == stepPush) {
		k.fallBack()
		return
	}
	t.bet.copying += contest.Now()
	if k.at += len(local); k.at < k.to {
		return
	}
	p.tasks.remove(k)
	pulled := k.how == stepPull
	n := k.retire()
	if pulled {
		t.reportPulled(n)
		return
	}
	p.Send(Header{A: uint64(kindPushed) | uint64(t.bet.copying)<<8, B: t.theirs, C: uint64(n)}, nil)
	t.moved(n)
}

// fallBack starts the task's range again, as data frames.
func (k *task) fallBack() {
	if k.how == stepPush {
		k.how, k.at = stepStream, k.from
		return
	}
	k.t.bet = bet{}
	k.t.ask(stepStream, 0, k.from, k.to, 0)
	k.t.peer.tasks.remove(k)
	k.retire()
}

// CopyDirectly copies to or from an address that the peer has named, in one go,
// and reports whether it could. Local is not empty. Locked.
func (p *Peer) CopyDirectly(local []byte, address uint64, write bool) bool {
	if write && p.leaver != nil {
		defer p.leaver.EndWrite()
		if !p.leaver.BeginWrite() {
			return false
		}
	}
	var err error
	switch theirs := p.resolve(address, len(local)); {
	case theirs != nil && write:
		p.writer.Copy(theirs[:len(local)], local)
	case theirs != nil:
		memcopy.Copy(local, theirs)
	case p.copier == nil:
		return false
	case write:
		err = p.copier.WritePeer(address, local)
	default:
		err = p.copier.ReadPeer(local, address)
	}
	if err != nil {
		p.copier = nil
	}
	return err == nil && (write || p.leaver == nil || !p.leaver.Left())
}
