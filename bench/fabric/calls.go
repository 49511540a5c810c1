package main

import (
	"fmt"
	"time"

	"github.com/gomca/gomca/fabric"
)

// A step is a few calls whose time is compared with the same calls in C.
type step struct {
	name, calls string
	operations  int // posts, each with the read of its completion; or the lone read
}

var steps = []step{
	{"poll", "fi_cq_read of an empty queue", 1},
	{"inject", "fi_recv, fi_inject, fi_cq_read", 2},
	{"send", "fi_recv, fi_send, 2 fi_cq_read", 2},
	{"write", "fi_write, 2 fi_cq_read (one empty)", 2},
}

type node struct {
	fabric *fabric.Fabric
	domain *fabric.Domain
	av     *fabric.AV
	cq     *fabric.CQ
	ep     *fabric.Endpoint
}

func openNode(lib *fabric.Library) node {
	hints := &fabric.Info{Caps: fabric.CapMsg | fabric.CapRMA}
	hints.Endpoint.Type, hints.Domain.Threading, hints.Fabric.Provider = fabric.EndpointRDM, fabric.ThreadDomain, "shm"
	info := must(lib.GetInfo("", "", 0, hints))[0]
	n := node{fabric: must(lib.OpenFabric(info))}
	n.domain = must(n.fabric.OpenDomain(info))
	n.av, n.cq = must(n.domain.OpenAV(fabric.AVAttr{})), must(n.domain.OpenCQ(fabric.CQAttr{}))
	n.ep = must(n.domain.OpenEndpoint(info))
	check(n.ep.Bind(n.av, 0))
	check(n.ep.Bind(n.cq, fabric.FlagTransmit|fabric.FlagRecv))
	check(n.ep.Enable())
	return n
}

// calls prints the nanoseconds that a step takes, on buffers in the Go heap.
func calls(library, step string, count int) {
	lib := must(fabric.Load(library))
	a, b := openNode(lib), openNode(lib)
	defer a.fabric.Close()
	defer b.fabric.Close()
	peer := must(a.av.Insert(must(b.ep.Name())))
	must(b.av.Insert(must(a.ep.Name())))
	remote := must(b.domain.Register(make([]byte, 8), fabric.AccessRemoteWrite)).Remote()
	out, in := make([]byte, 8), make([]byte, 8)
	var done [64]fabric.Completion
	check(b.ep.Recv(in, fabric.AddrAny, 1))
	for a.ep.Inject(out, peer) != nil {
		must(b.cq.Read(done[:]))
	}
	must(b.cq.Read(done[:]))

	kind, began := step[0], time.Now()
	for range count {
		if kind == 'i' || kind == 's' {
			check(b.ep.Recv(in, fabric.AddrAny, 1))
		}
		switch kind {
		case 'i':
			check(a.ep.Inject(out, peer))
		case 's':
			check(a.ep.Send(out, peer, 2))
		case 'w':
			check(a.ep.Write(out, peer, remote, 2))
		}
		must(b.cq.Read(done[:]))
		if kind == 's' || kind == 'w' {
			must(a.cq.Read(done[:]))
		}
	}
	fmt.Println(float64(time.Since(began)) / float64(count))
}
