package bridge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
)

// A server is the plugin's end of a conn.
type server struct {
	bridge               *servable
	framework, component string

	mu       sync.Mutex
	registry *mca.Registry // nil until the host has sent the settings
	objects  map[int]object
	lastID   int
}

type object struct {
	methods Methods
	abandon func()
}

type serverKey struct{}

func newServer(b *servable, framework, component string) *server {
	s := &server{bridge: b, framework: framework, component: component}
	s.objects = map[int]object{0: {methods: Methods{methodDescribe: s.describe, methodConfigure: s.configure}}}
	return s
}

// Export adds a further object to the results of a [Method], such as a module
// that the method has opened. The host gets it with [Object.Import].
//
// The object lasts until its method "Close" is called. If the host dies or
// closes its registry first, the plugin calls abandon, which may run beside
// other methods. The plugin ends 0.7 s later at most.
func Export(ctx context.Context, results *msgbuf.Buffer, methods Methods, abandon func()) {
	s := ctx.Value(serverKey{}).(*server)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	s.objects[s.lastID] = object{methods, abandon}
	results.PackInt(s.lastID)
}

func (s *server) answer(ctx context.Context, message []byte) ([]byte, error) {
	req, err := unpackRequest(message)
	if err != nil {
		return nil, err
	}
	ctx, detail := mca.Relay(context.WithValue(ctx, serverKey{}, s), req.requested)
	rep := reply{results: msgbuf.New()}
	method, err := s.method(req)
	if err == nil {
		err = method(ctx, req.args, rep.results)
	}
	if rep.err = err; err == nil {
		rep.err = rep.results.Err()
	}
	rep.detail, rep.notices = *detail, s.notices()
	return rep.pack(s.bridge.errors).Bytes()
}

func (s *server) method(req request) (Method, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, open := s.objects[req.object]
	method := o.methods[req.method]
	switch {
	case !open:
		return nil, fmt.Errorf("%s: the plugin's object is closed: %w", req.method, fs.ErrClosed)
	case method == nil:
		return nil, fmt.Errorf("the plugin has no method %s: %w", req.method, errors.ErrUnsupported)
	case req.method == "Close" && req.object != 0:
		delete(s.objects, req.object)
	}
	return method, nil
}

// notices returns the component's new warnings. Faults in the settings are the
// host's to find, since it knows all the parameters.
func (s *server) notices() (texts []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.registry != nil {
		for _, n := range s.registry.Notices() {
			if !n.Fault {
				texts = append(texts, n.Text)
			}
		}
	}
	return texts
}

func (s *server) describe(_ context.Context, _, results *msgbuf.Buffer) error {
	r, err := mca.New(mca.Isolated())
	if err != nil {
		return err
	}
	_, methods, err := s.bridge.load(r, s.component)
	if err != nil {
		return err
	}
	about, err := describe(r, s.framework, s.component, methods)
	about.pack(results)
	return err
}

func (s *server) configure(_ context.Context, args, _ *msgbuf.Buffer) error {
	settings := unpackList(args, unpackSetting)
	r, err := mca.New(mca.Isolated(), mca.WithSettings(settings...))
	if err = errors.Join(args.End(), err); err != nil {
		return err
	}
	component, own, err := s.bridge.load(r, s.component)
	if err != nil {
		return err
	}
	methods := commonMethods(component)
	maps.Copy(methods, own)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.registry, s.objects[0] = r, object{methods, func() { _ = r.Close() }}
	return nil
}

func commonMethods(c mca.Component) Methods {
	return Methods{
		methodQuery: func(ctx context.Context, args, results *msgbuf.Buffer) error {
			priority, err := c.RuntimeQuery(ctx, args.UnpackString())
			results.PackInt(priority)
			return err
		},
		methodCheckHost: func(ctx context.Context, _, results *msgbuf.Buffer) error {
			var findings []mca.Finding
			if checker, ok := c.(mca.HostChecker); ok {
				findings = checker.CheckHost(ctx)
			}
			packList(results, findings, func(b *msgbuf.Buffer, f mca.Finding) { b.PackByte(byte(f.Severity)).PackString(f.Text) })
			return nil
		},
	}
}

// abandon gives up the open objects, last first. It keeps the lock, so that no
// further call starts.
func (s *server) abandon() {
	s.mu.Lock()
	for id := s.lastID; id >= 0; id-- {
		if o := s.objects[id]; o.abandon != nil {
			o.abandon()
		}
	}
}
