package mad

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"sync"
)

// Dump returns a summary of a MAD and a hex dump of it. The key in its header,
// and any in an attribute that package field knows, show as zeros.
func Dump(mad []byte) string {
	mad = bytes.Clone(mad)
	p, err := Parse(mad)
	if err != nil {
		return fmt.Sprintf("%v\n%s", err, hex.Dump(mad[:min(len(mad), headerSize)]))
	}
	p.Key = 0
	p.visitClass(&codec{buf: mad, writing: true})
	if l, ok := layoutOf(p.Class, p.Attr); ok {
		for f := range l.Fields() {
			if key, err := f.Bytes(p.Data); err == nil && f.IsKey() {
				clear(key)
			}
		}
	}
	return fmt.Sprintf("%v\n%s", p, hex.Dump(mad))
}

// tracer writes what passes through a transport.
type tracer struct {
	Transport
	mu sync.Mutex
	w  io.Writer
}

func (t *tracer) Send(d Datagram) error {
	t.printf("sent to LID %d: %s", d.Addr.LID, Dump(d.MAD))
	return t.Transport.Send(d)
}

func (t *tracer) Receive() (Datagram, error) {
	d, err := t.Transport.Receive()
	if header, _ := parseHeader(d.MAD); d.Err != nil {
		t.printf("failed: TID %#x: %v\n", header.TID, d.Err)
	} else if err == nil {
		t.printf("received from LID %d: %s", d.Addr.LID, Dump(d.MAD))
	}
	return d, err
}

func (t *tracer) printf(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Fprintf(t.w, format, args...)
}
