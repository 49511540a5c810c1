package ofi

import (
	"encoding/binary"

	"github.com/gomca/gomca/mca/btl"
)

// A packet is one libfabric message: a head and any number of frames, each padded
// to 8 bytes. All is little-endian.
//
//	head   cookie:32 rank:32 seq:32 ack:32
//	frame  length:32 kind:32 A:64 B:64 C:64 body
//
// Providers complete receives in any order, so the packets that have frames are
// numbered. One without any only acknowledges.
const (
	headSize  = 16
	frameSize = 32
	overhead  = headSize + frameSize
)

type head struct {
	cookie uint32 // the receiver's, so that a stray from another job is dropped
	rank   uint32 // the sender's
	seq    uint32
	ack    uint32 // the seq that the sender expects next
}

// frameKind says whom a frame is for. Those from frameAsk on need not arrive before a close.
type frameKind uint32

const (
	frameUser   frameKind = iota // for the framework
	frameNotify                  // a put has landed, and A is its data
	frameAsk                     // acknowledge now: the sender wants to close
	frameLane                    // A is the number of the sender's lane, and the body its name
)

var le = binary.LittleEndian

func padded(n int) int { return (n + 7) &^ 7 }

func (h head) put(b []byte) {
	le.PutUint64(b[8:], uint64(h.seq)|uint64(h.ack)<<32)
	le.PutUint64(b, uint64(h.cookie)|uint64(h.rank)<<32)
}

func readHead(packet []byte) (h head, frames []byte, ok bool) {
	if len(packet) < headSize {
		return h, nil, false
	}
	return head{le.Uint32(packet), le.Uint32(packet[4:]), le.Uint32(packet[8:]), le.Uint32(packet[12:])}, packet[headSize:], true
}

func putFrame(b []byte, kind frameKind, h btl.Header, n int) {
	le.PutUint64(b[24:], h.C)
	le.PutUint64(b[16:], h.B)
	le.PutUint64(b[8:], h.A)
	le.PutUint64(b, uint64(n)|uint64(kind)<<32)
}

// readFrame splits off the first frame. Its body is nil if it is damaged.
func readFrame(b []byte) (kind frameKind, h btl.Header, body, rest []byte) {
	if len(b) < frameSize {
		return 0, h, nil, nil
	}
	n, kind := int(le.Uint32(b)), frameKind(le.Uint32(b[4:]))
	if padded(n) > len(b)-frameSize || kind > frameLane {
		return 0, h, nil, nil
	}
	h = btl.Header{A: le.Uint64(b[8:]), B: le.Uint64(b[16:]), C: le.Uint64(b[24:])}
	return kind, h, b[frameSize:][:n:n], b[frameSize+padded(n):]
}

// before compares sequence numbers, which wrap.
func before(a, b uint32) bool { return int32(a-b) < 0 }
