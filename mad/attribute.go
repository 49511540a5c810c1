package mad

import (
	"context"
	"fmt"

	"github.com/gomca/gomca/mad/field"
)

// Attribute is a pointer to one of this package's attribute structs.
type Attribute interface {
	// Layout returns the attribute's fields.
	Layout() field.Layout
	visit(*codec)
}

// Marshal returns the wire form of an attribute. A value too wide for its field
// is an error that matches [field.ErrRange].
func Marshal(a Attribute) ([]byte, error) {
	c := codec{buf: make([]byte, a.Layout().Size()), writing: true}
	if a.visit(&c); c.err != nil {
		return nil, c.err
	}
	return c.buf, nil
}

// Unmarshal fills an attribute from its wire form, and keeps no part of data.
func Unmarshal(data []byte, a Attribute) error {
	c := codec{buf: data}
	a.visit(&c)
	return c.err
}

// codec moves values to or from buf, so that one list of fields serves both
// directions. It keeps the first error.
type codec struct {
	buf     []byte
	writing bool
	err     error
}

func (c *codec) check(err error) {
	if c.err == nil {
		c.err = err
	}
}

func number[T ~uint8 | ~uint16 | ~uint32 | ~uint64](c *codec, f field.Field, v *T) {
	if c.writing {
		c.check(f.Set(c.buf, uint64(*v)))
		return
	}
	n, err := f.Get(c.buf)
	c.check(err)
	*v = T(n)
}

func (c *codec) flag(f field.Field, v *bool) {
	var bit uint8
	if *v {
		bit = 1
	}
	if number(c, f, &bit); !c.writing {
		*v = bit != 0
	}
}

func (c *codec) array(f field.Field, v []byte) {
	if c.writing {
		c.check(f.SetBytes(c.buf, v))
		return
	}
	b, err := f.Bytes(c.buf)
	c.check(err)
	copy(v, b)
}

func (c *codec) text(f field.Field, v *string) {
	if c.writing {
		c.check(f.SetBytes(c.buf, []byte(*v)))
		return
	}
	s, err := f.Text(c.buf)
	c.check(err)
	*v = s
}

// home is the class and number under which a layout travels.
type home struct {
	class Class
	attr  AttrID
}

// NewGet returns the request for an attribute, and whether the layout is one.
// ClassPortInfo, which most classes have, is asked of performance management.
func NewGet(l field.Layout, modifier uint32) (Packet, bool) {
	if int(l) >= len(homes) || homes[l].class == 0 {
		return Packet{}, false
	}
	return Packet{Class: homes[l].class, Method: MethodGet, Attr: homes[l].attr, Modifier: modifier}, true
}

// layoutOf returns the layout of an attribute, if the table has it.
func layoutOf(c Class, attr AttrID) (field.Layout, bool) {
	if c == ClassDirected {
		c = ClassSubnet
	}
	for l, h := range homes {
		if h == (home{c, attr}) && c != 0 {
			return field.Layout(l), true
		}
	}
	return 0, false
}

func attrName(c Class, attr AttrID) string {
	if l, ok := layoutOf(c, attr); ok {
		return l.String()
	}
	return fmt.Sprintf("class %#02x attribute %#04x", uint8(c), uint16(attr))
}

// Get reads an attribute of any class into a. The modifier is the port number
// for PortInfo, and mostly zero otherwise. For performance counters, set a's
// PortSelect first, or use [Port.Counters].
func (p *Port) Get(ctx context.Context, to Addr, modifier uint32, a Attribute) error {
	return p.exchange(ctx, to, MethodGet, modifier, a)
}

// Set writes an attribute of any class, and replaces a with the result that the
// node reports. This changes the fabric. In a PortInfo that came from Get, zero
// State and PhysState first, which means "no change".
func (p *Port) Set(ctx context.Context, to Addr, modifier uint32, a Attribute) error {
	return p.exchange(ctx, to, MethodSet, modifier, a)
}

func (p *Port) exchange(ctx context.Context, to Addr, method Method, modifier uint32, a Attribute) (err error) {
	packet, _ := NewGet(a.Layout(), modifier)
	packet.Method = method
	if method == MethodSet || packet.Class == ClassPerformance {
		if packet.Data, err = Marshal(a); err != nil {
			return err
		}
	}
	return p.callInto(ctx, Request{To: to, Packet: packet}, a)
}

func (p *Port) callInto(ctx context.Context, req Request, a Attribute) error {
	reply, err := p.Call(ctx, req)
	if err != nil {
		return err
	}
	return Unmarshal(reply.Data, a)
}
