package mad

import (
	"bytes"
	"fmt"
	"sync"
	"time"
)

const (
	rmppVersion = 1

	rmppData, rmppAck, rmppStop, rmppAbort = 1, 2, 3, 4

	rmppStatusResources = 1
	rmppNoRespTime      = 0x1f
	rmppHeaderEnd       = 36 // payload lengths count from here

	rmppWindow       = 32
	rmppResendAfter  = 200 * time.Millisecond
	rmppMaxResends   = 10
	rmppMaxTransfers = 64 // being received at once
	rmppForgetAfter  = 10 * time.Second
)

// Segmented adds the reliable multi-packet protocol (RMPP) to a transport that
// moves single packets. The kernel's transport has it built in.
func Segmented(t Transport) Transport {
	return &segmenter{Transport: t, in: map[transferKey]*inbound{}, out: map[transferKey]*outbound{}}
}

type segmenter struct {
	Transport
	mu  sync.Mutex
	in  map[transferKey]*inbound
	out map[transferKey]*outbound
}

// transferKey identifies a message, by its peer and its own header. A transport
// may rewrite the top half of a TID.
type transferKey struct {
	peer   LID
	tid    uint32
	class  Class
	method Method
}

func keyOf(peer Addr, p *Packet) transferKey {
	return transferKey{peer.LID, uint32(p.TID), p.Class, p.Method}
}

// inbound is a message being received. It outlives its last segment, in case
// the last acknowledgement is lost.
type inbound struct {
	mad      []byte // nil once complete
	got      uint32 // segments so far
	window   uint32 // last segment allowed
	promised int    // payload still to come, if the sender said
	heard    time.Time
}

// outbound is a message being sent.
type outbound struct {
	d                          Datagram
	packet                     Packet
	total, acked, sent, window uint32
	resends                    int
	timer                      *time.Timer
}

// segmentSizes returns the data bytes in a segment, and the bytes of class
// header that each repeats and counts as payload.
func segmentSizes(p *Packet) (data, repeated int) {
	start, end := p.Class.data(p.Attr)
	return end - start, start - rmppHeaderEnd
}

func multiPacket(mad []byte) (Packet, bool) {
	if len(mad) < headerSize || !Class(mad[1]).HasRMPP() {
		return Packet{}, false
	}
	p, err := Parse(mad)
	return p, err == nil && p.isMultiPacket()
}

func (s *segmenter) Send(d Datagram) error {
	p, ok := multiPacket(d.MAD)
	if !ok {
		return s.Transport.Send(d)
	}
	p.Data = bytes.Clone(p.Data)
	size, _ := segmentSizes(&p)
	o := &outbound{d: d, packet: p, total: uint32(max(1, (len(p.Data)+size-1)/size)), window: 1}
	key := keyOf(d.Addr, &p)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(key)
	s.out[key] = o
	o.timer = time.AfterFunc(rmppResendAfter, func() { s.resend(key, o) })
	return s.fillWindow(o)
}

func (s *segmenter) forget(key transferKey) {
	if o := s.out[key]; o != nil {
		o.timer.Stop()
		delete(s.out, key)
	}
}

func (s *segmenter) resend(key transferKey, o *outbound) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out[key] != o {
		return
	}
	o.resends++
	o.sent = o.acked
	if o.resends > rmppMaxResends || s.fillWindow(o) != nil {
		s.forget(key)
	}
}

func (s *segmenter) fillWindow(o *outbound) error {
	o.timer.Reset(rmppResendAfter)
	size, repeated := segmentSizes(&o.packet)
	for o.sent < min(o.window, o.total) {
		p, rest := o.packet, o.packet.Data[int(o.sent)*size:]
		o.sent++
		p.Data = rest[:min(size, len(rest))]
		p.RMPP = RMPP{Type: rmppData, Segment: o.sent}
		if o.sent == 1 {
			p.RMPP.Flags |= RMPPFirst
			p.RMPP.Length = uint32(len(o.packet.Data) + int(o.total)*repeated)
		}
		if o.sent == o.total {
			p.RMPP.Flags |= RMPPLast
			p.RMPP.Length = uint32(len(p.Data) + repeated)
		}
		if err := s.transmit(o.d, p); err != nil {
			return err
		}
	}
	return nil
}

// transmit sends p as one full packet of the protocol.
func (s *segmenter) transmit(d Datagram, p Packet) error {
	p.RMPP.Version, p.RMPP.RespTime = rmppVersion, rmppNoRespTime
	p.RMPP.Flags |= RMPPActive
	mad, err := p.AppendBinary(make([]byte, 0, Size))
	if err != nil {
		return err
	}
	d.MAD = mad[:Size]
	return s.Transport.Send(d)
}

func (s *segmenter) Receive() (Datagram, error) {
	for {
		d, err := s.Transport.Receive()
		p, ok := multiPacket(d.MAD)
		if err != nil || d.Err != nil || !ok || p.RMPP.Type == 0 || s.handle(&d, p) {
			return d, err
		}
	}
}

// handle takes a packet of the protocol, and reports whether d now holds
// something for the port. What it fails to send counts as lost on the wire.
func (s *segmenter) handle(d *Datagram, p Packet) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := keyOf(d.Addr, &p)
	ours := key // A receiver's packets have the opposite direction.
	ours.method ^= MethodResponse
	switch p.RMPP.Type {
	case rmppData:
		return s.accept(d, p, key)
	case rmppAck:
		o, acked := s.out[ours], p.RMPP.Segment
		switch {
		case o == nil || acked < o.acked || acked > min(o.window, o.total):
		case acked == o.total:
			s.forget(ours)
		case acked > o.acked || p.RMPP.Length > o.window:
			o.acked, o.sent, o.resends = acked, max(o.sent, acked), 0
			o.window = min(p.RMPP.Length, acked+rmppWindow)
			_ = s.fillWindow(o)
		}
		return false
	}
	s.forget(ours)
	delete(s.in, key)
	d.Err = fmt.Errorf("%w: the peer ended the transfer with RMPP type %d, status %d", ErrTruncated, p.RMPP.Type, p.RMPP.Status)
	return true
}

// accept takes a data segment.
func (s *segmenter) accept(d *Datagram, p Packet, key transferKey) bool {
	respond := func(r RMPP) {
		reply := p
		reply.Method, reply.RMPP, reply.Data = p.Method^MethodResponse, r, nil
		_ = s.transmit(Datagram{Addr: d.Addr}, reply)
	}
	size, repeated := segmentSizes(&p)
	in := s.in[key]
	if in == nil {
		if p.RMPP.Segment != 1 || p.RMPP.Flags&RMPPFirst == 0 || !s.makeRoom() {
			return false
		}
		in = &inbound{mad: bytes.Clone(d.MAD[:Size-size]), window: 1, promised: int(p.RMPP.Length)}
		s.in[key] = in
	}
	in.heard = time.Now()
	if in.mad == nil || p.RMPP.Segment != in.got+1 {
		if p.RMPP.Segment <= in.got { // The sender missed an acknowledgement.
			respond(RMPP{Type: rmppAck, Segment: in.got, Length: in.window})
		}
		return false
	}
	last := p.RMPP.Flags&RMPPLast != 0
	if last {
		size = int(p.RMPP.Length) - repeated
	}
	if size < 0 || size > len(p.Data) || len(in.mad)+size > MaxMessage {
		respond(RMPP{Type: rmppStop, Status: rmppStatusResources})
		delete(s.in, key)
		d.Err = fmt.Errorf("%w: segment %d has an impossible length", ErrTruncated, p.RMPP.Segment)
		return true
	}
	in.mad = append(in.mad, p.Data[:size]...)
	in.promised -= size + repeated
	if in.got++; last || in.got == in.window {
		in.window = in.got + rmppWindow
		respond(RMPP{Type: rmppAck, Segment: in.got, Length: in.window})
	}
	if !last {
		return false
	}
	if d.MAD, in.mad = in.mad, nil; in.promised > 0 {
		d.Err = fmt.Errorf("%w: %d bytes fewer than announced", ErrTruncated, in.promised)
	}
	return true
}

// makeRoom drops old transfers, and reports whether another may start.
func (s *segmenter) makeRoom() bool {
	for key, in := range s.in {
		if time.Since(in.heard) > rmppForgetAfter || in.mad == nil && len(s.in) >= rmppMaxTransfers {
			delete(s.in, key)
		}
	}
	return len(s.in) < rmppMaxTransfers
}

func (s *segmenter) Close() error {
	s.mu.Lock()
	for key := range s.out {
		s.forget(key)
	}
	s.mu.Unlock()
	return s.Transport.Close()
}
