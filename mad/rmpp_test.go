package mad

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serveNodeRecords answers a query for LID n with the records of LIDs 1 to n.
func serveNodeRecords(t *testing.T, p *Port) {
	server, err := p.Listen(Service{Class: ClassSA, Methods: []Method{MethodGetTable}})
	require.NoError(t, err)
	go func() {
		for {
			req, err := server.Receive(t.Context())
			if err != nil {
				return
			}
			var table []byte
			for lid := range binary.BigEndian.Uint16(req.Data) {
				record, _ := Marshal(&NodeRecord{LID: LID(lid + 1), Description: "node"})
				table = append(append(table, record...), 0, 0, 0, 0)
			}
			req.RecordWords = 14
			assert.NoError(t, server.Respond(req, 0, table))
		}
	}()
}

func requireNodeRecords(t *testing.T, p *Port, sa Addr, n int) {
	records, err := Table(t.Context(), p, sa, NodeRecord{LID: LID(n)}, 0)
	require.NoError(t, err)
	require.Len(t, records, n)
	for i, r := range records {
		require.Equal(t, NodeRecord{LID: LID(i + 1), Description: "node"}, r)
	}
}

func TestTablesSurviveLossAndReordering(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ends [2]*fakeWire
		for i := range ends {
			random := rand.New(rand.NewPCG(uint64(i), 0))
			ends[i] = newWire(func(_ *fakeWire, d Datagram) {
				assert.Len(t, d.MAD, Size)
				d.Addr = Addr{LID: LID(1 + i), QP: 1}
				switch random.IntN(20) {
				case 0:
				case 1:
					time.AfterFunc(time.Millisecond, func() { ends[1-i].in <- d })
				default:
					ends[1-i].in <- d
				}
			})
		}
		client := openPort(t, Segmented(ends[0]), Options{Timeout: time.Minute})
		serveNodeRecords(t, openPort(t, Segmented(ends[1]), Options{}))
		for _, n := range []int{0, 1, 2, 25, 26, 500} { // 25 records fill 14 segments exactly
			requireNodeRecords(t, client, Addr{LID: 2}, n)
		}
	})
}

// The segments are spelt out from the specification, so that the test does not
// lean on our own sender.
func TestTableCutShortIsAnError(t *testing.T) {
	first := RMPP{Version: 1, Type: rmppData, Flags: RMPPActive | RMPPFirst, Segment: 1, Length: 3*64 + 4*64 + 3*20}
	middle := RMPP{Version: 1, Type: rmppData, Flags: RMPPActive, Segment: 2}
	last := func(segment, data uint32) RMPP {
		return RMPP{Version: 1, Type: rmppData, Flags: RMPPActive | RMPPLast, Segment: segment, Length: data + 20}
	}
	unannounced := first
	unannounced.Length = 0
	for name, c := range map[string]struct {
		segments []RMPP
		want     error
	}{
		"whole":             {[]RMPP{first, middle, last(3, 48)}, nil},
		"stalled":           {[]RMPP{first, middle}, ErrTimeout},
		"a gap":             {[]RMPP{first, last(3, 48)}, ErrTimeout},
		"aborted":           {[]RMPP{first, {Version: 1, Type: rmppAbort, Flags: RMPPActive}}, ErrTruncated},
		"less than offered": {[]RMPP{first, last(2, 56)}, ErrTruncated},
		"inside a record":   {[]RMPP{unannounced, last(2, 8)}, ErrTruncated},
		"impossible length": {[]RMPP{first, last(2, 201)}, ErrTruncated},
		"never segmented":   {[]RMPP{{Flags: RMPPActive}}, ErrTruncated},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWire(func(w *fakeWire, d Datagram) {
					if p, _ := Parse(d.MAD); p.isMultiPacket() {
						return
					}
					for i, header := range c.segments {
						w.answer(d, time.Duration(i), func(p *Packet) { p.RMPP, p.RecordWords = header, 8 })
					}
				})
				paths, err := Table(t.Context(), openPort(t, Segmented(w), Options{}), Addr{LID: 1}, PathRecord{}, 0)
				if c.want != nil {
					require.ErrorIs(t, err, c.want)
					return
				}
				require.NoError(t, err)
				assert.Len(t, paths, 7)
				ack, err := Parse(w.history()[2].MAD)
				require.NoError(t, err)
				assert.Equal(t, MethodGetTable, ack.Method)
				assert.Equal(t, RMPP{Version: 1, Type: rmppAck, RespTime: 0x1f, Flags: RMPPActive, Segment: 3, Length: 3 + rmppWindow}, ack.RMPP)
			})
		})
	}
}

// FuzzSegments feeds arbitrary RMPP headers to both ends of a transfer.
func FuzzSegments(f *testing.F) {
	f.Add([]byte("\x01\x01\x03\x00\x00\x00\x00\x01\x00\x00\x00\x00\x01\x01\x05\x00\x00\x00\x00\x02\x00\x00\x00\x20"))
	f.Add([]byte("\x01\x02\x01\x00\x00\x00\x00\x01\x00\x00\x00\x09"))
	f.Fuzz(func(t *testing.T, headers []byte) {
		s := Segmented(newWire(silence)).(*segmenter)
		defer s.Close()
		request := Packet{Class: ClassSA, Method: MethodGetMulti, RMPP: RMPP{Flags: RMPPActive}, Data: make([]byte, 1000)}
		require.NoError(t, s.Send(Datagram{MAD: wire(t, request)}))
		for n := 1; len(headers) >= 12; n, headers = n+1, headers[12:] {
			d := Datagram{MAD: wire(t, Packet{Class: ClassSA, Method: MethodGetMulti | MethodResponse})}
			copy(d.MAD[headerSize:], headers[:12])
			if p, ok := multiPacket(d.MAD); ok && s.handle(&d, p) {
				require.LessOrEqual(t, len(d.MAD), n*Size)
			}
		}
	})
}
