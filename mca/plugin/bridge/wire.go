package bridge

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"syscall"

	goplugin "github.com/hashicorp/go-plugin"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
	"github.com/gomca/gomca/mca/msgbuf"
)

// protocolVersion goes up with any change to the messages in this package. The
// methods of a bridge are covered by its framework's API version.
const protocolVersion = 1

var handshake = goplugin.HandshakeConfig{ProtocolVersion: protocolVersion, MagicCookieKey: "GOMCA_PLUGIN", MagicCookieValue: "mca"}

// The one gRPC method, from a google.protobuf.BytesValue that holds a request to
// one that holds a reply.
const serviceName, serviceMethod = "gomca.Plugin", "Call"

// The methods that every component has.
const (
	methodDescribe  = "Describe"
	methodConfigure = "Configure"
	methodQuery     = "RuntimeQuery"
	methodCheckHost = "CheckHost"
)

type request struct {
	object    int // 0 is the component
	method    string
	requested bool
	args      *msgbuf.Buffer
}

func (r request) pack() *msgbuf.Buffer {
	return msgbuf.New().PackInt(r.object).PackString(r.method).PackBool(r.requested).PackBuffer(cmp.Or(r.args, msgbuf.New()))
}

func unpackRequest(message []byte) (request, error) {
	b := msgbuf.From(message)
	return request{b.UnpackInt(), b.UnpackString(), b.UnpackBool(), b.UnpackBuffer()}, b.End()
}

type reply struct {
	notices []string
	detail  string
	err     error
	results *msgbuf.Buffer // nil with an error
}

func (r reply) pack(sentinels []error) *msgbuf.Buffer {
	b := msgbuf.New()
	packStrings(b, r.notices)
	if b.PackString(r.detail).PackBool(r.err == nil); r.err == nil {
		return b.PackBuffer(r.results)
	}
	packError(b, r.err, sentinels)
	return b
}

func unpackReply(message []byte, sentinels []error) (reply, error) {
	b := msgbuf.From(message)
	r := reply{notices: unpackStrings(b), detail: b.UnpackString()}
	if b.UnpackBool() {
		r.results = b.UnpackBuffer()
	} else {
		r.err = unpackError(b, sentinels)
	}
	return r, b.End()
}

// commonErrors are the sentinels that cross for every framework. A sentinel is
// known on the other side by its text.
var commonErrors = []error{
	mca.ErrDeclined, errors.ErrUnsupported, context.Canceled, context.DeadlineExceeded,
	fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, fs.ErrClosed,
}

// remoteError has the text of an error in a plugin, and matches what that did.
type remoteError struct {
	text   string
	causes []error
}

func (e *remoteError) Error() string   { return e.text }
func (e *remoteError) Unwrap() []error { return e.causes }

func packError(b *msgbuf.Buffer, err error, sentinels []error) {
	var matched []string
	for _, sentinel := range slices.Concat(commonErrors, sentinels) {
		if errors.Is(err, sentinel) {
			matched = append(matched, sentinel.Error())
		}
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	packStrings(b.PackString(err.Error()).PackInt(int(errno)), matched)
	bad, isBadValue := errors.AsType[*base.ValueError](err)
	if b.PackBool(isBadValue); isBadValue {
		packSetting(b, bad.Setting)
		b.PackString(bad.Err.Error())
	}
}

func unpackError(b *msgbuf.Buffer, sentinels []error) error {
	e := &remoteError{text: b.UnpackString()}
	if errno := b.UnpackInt(); errno != 0 {
		e.causes = append(e.causes, syscall.Errno(errno))
	}
	matched := unpackStrings(b)
	for _, sentinel := range slices.Concat(commonErrors, sentinels) {
		if slices.Contains(matched, sentinel.Error()) {
			e.causes = append(e.causes, sentinel)
		}
	}
	if b.UnpackBool() {
		e.causes = append(e.causes, &base.ValueError{Setting: unpackSetting(b), Err: errors.New(b.UnpackString())})
	}
	return e
}

func packSetting(b *msgbuf.Buffer, s mca.Setting) {
	b.PackString(s.Name).PackString(s.Text).PackInt(int(s.Source.Origin)).PackString(s.Source.Where).PackInt(s.Source.Line)
}

func unpackSetting(b *msgbuf.Buffer) mca.Setting {
	return mca.Setting{
		Name: b.UnpackString(), Text: b.UnpackString(),
		Source: base.Source{Origin: base.Origin(b.UnpackInt()), Where: b.UnpackString(), Line: b.UnpackInt()},
	}
}

func packList[T any](b *msgbuf.Buffer, list []T, pack func(*msgbuf.Buffer, T)) {
	b.PackInt(len(list))
	for _, item := range list {
		pack(b, item)
	}
}

func unpackList[T any](b *msgbuf.Buffer, unpack func(*msgbuf.Buffer) T) (list []T) {
	for n := b.UnpackCount(); n > 0 && b.Err() == nil; n-- {
		list = append(list, unpack(b))
	}
	return list
}

func packStrings(b *msgbuf.Buffer, list []string) {
	packList(b, list, func(b *msgbuf.Buffer, s string) { b.PackString(s) })
}

func unpackStrings(b *msgbuf.Buffer) []string { return unpackList(b, (*msgbuf.Buffer).UnpackString) }
