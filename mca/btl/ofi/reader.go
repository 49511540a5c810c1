package ofi

import (
	"fmt"

	"github.com/gomca/gomca/fabric"
)

// A peer that was given up may yet answer a read, into memory that is the program's
// again, and libfabric takes a read back only when its endpoint closes. So reads
// into the program's memory have an endpoint of their own. It can be closed at any
// time: no peer knows its address, and a read can be done again.
type reader struct {
	ep  *fabric.Endpoint // nil until it is needed
	err error            // why there can be none
}

// readingEndpoint returns the endpoint for such reads. Under rxm it is cheaper to
// end the one connection, and shm copies only while this rank calls it.
func (m *module) readingEndpoint() (*fabric.Endpoint, error) {
	if m.traits.rxm || m.provider() == "shm" {
		return m.ep, nil
	}
	r := &m.reader
	if r.ep == nil && r.err == nil {
		r.ep, r.err = m.openEndpoint(nil)
	}
	return r.ep, r.err
}

// recallReads ends all reads into the program's memory. Those from peers that are
// still served start again.
func (m *module) recallReads() {
	ep := m.reader.ep
	if err := ep.Close(); err != nil {
		m.failAll(fmt.Errorf("take back the reads from a lost rank: %w", err))
		return
	}
	m.reader.ep = nil
	for i := range m.ops {
		o := &m.ops[i]
		if o.ep != ep {
			continue
		}
		o.id = renew(o.id)
		l := o.link
		if l == nil {
			m.lostOps--
			o.recycle()
			continue
		}
		if o.posted {
			l.ended()
			l.ops = append(l.ops, o)
			l.schedule()
		}
		o.deregister()
		o.stage, o.ep, o.posted = preparing, nil, false
	}
}
