package shmem

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/gomca/gomca/mca"
)

// MaxSize is the largest size that Create and Attach will consider: more than
// any host has, and far from overflowing.
const MaxSize = 1 << 56

var baseParams = mca.NewGroup("shmem_base", func(p *mca.Params) *mca.Params { return p })

// A Manager creates and attaches segments with the components of a registry. It
// is safe for concurrent use.
type Manager struct {
	registry  *mca.Registry
	params    *mca.Params
	selection *mca.Selection[Component]

	// life is held for reading by each operation, and for writing by Close.
	life   sync.RWMutex
	closed bool

	mu       sync.Mutex // guards what follows
	modules  map[string]Module
	attached map[*Segment]struct{}
	noticed  map[string]bool // components whose failure the user has been told of
}

// Open selects among the registry's shmem components and opens the best. A hint
// that is not empty names the only one to create segments with.
func Open(ctx context.Context, r *mca.Registry, hint string) (*Manager, error) {
	params, err := baseParams.Get(r)
	if err != nil {
		return nil, err
	}
	selection, err := Framework.Query(ctx, r, hint)
	if err != nil {
		return nil, err
	}
	best, err := mca.SelectOne(ctx, selection, func(ctx context.Context, o mca.Offer[Component]) (Module, error) {
		return o.Component.Open(ctx)
	})
	if err != nil {
		return nil, err
	}
	return &Manager{
		registry: r, params: params, selection: selection,
		modules:  map[string]Module{selection.Offers[0].Name: best},
		attached: map[*Segment]struct{}{},
		noticed:  map[string]bool{},
	}, nil
}

// Component returns the name of the selected component, which Create tries first.
func (m *Manager) Component() string { return m.selection.Offers[0].Name }

// Create makes a zeroed segment of size bytes, with its pages reserved, and
// attaches it.
//
// With an empty path the segment gets a random name. If the selected component
// fails, as on a full file system, the others that the selection allows are
// tried in order of priority, and the registry gets one notice.
//
// A path is for the selected component alone: mmap creates that file, posix an
// object named by its last element, and sysv and memfd have no names to give. A
// file or object so named must not exist, and stays until it is unlinked.
func (m *Manager) Create(path string, size int) (*Segment, error) {
	if path != "" {
		return m.create(m.selection.Offers[:1], path, size)
	}
	return m.create(m.selection.Offers, "", size)
}

// CreateNameless is Create for memory that takes no room in /dev/shm and leaves
// nothing behind, even after SIGKILL. Others can attach it until its creator
// unlinks it or ends. It uses memfd; if the selection excludes that, or it
// fails, the result is that of Create("", size).
func (m *Manager) CreateNameless(size int) (*Segment, error) {
	var nameless, others []mca.Offer[Component]
	for _, o := range m.selection.Offers {
		if _, ok := o.Component.(Nameless); ok {
			nameless = append(nameless, o)
		} else {
			others = append(others, o)
		}
	}
	return m.create(append(nameless, others...), "", size)
}

func (m *Manager) create(offers []mca.Offer[Component], path string, size int) (*Segment, error) {
	m.life.RLock()
	defer m.life.RUnlock()
	if err := m.check(size); err != nil {
		return nil, fmt.Errorf("shmem: create: %w", err)
	}
	var failures []error
	for _, o := range offers {
		s, err := m.createWith(o.Name, path, size)
		if err == nil {
			if len(failures) > 0 && m.firstFailure(offers[0].Name) {
				m.params.Warnf("%v; using %s instead", failures[0], o.Name)
			}
			m.params.Logger().Debug("created", "segment", s.descriptor, "failures", failures)
			return s, nil
		}
		failures = append(failures, fmt.Errorf("shmem %s: create %d bytes: %w", o.Name, size, err))
	}
	return nil, errors.Join(failures...)
}

func (m *Manager) createWith(component, path string, size int) (*Segment, error) {
	module, err := m.module(component)
	if err != nil {
		return nil, err
	}
	d, err := module.Create(path, size)
	if err != nil {
		return nil, err
	}
	d.Component, d.Size = component, size
	s, err := m.attach(module, d)
	if err != nil {
		return nil, errors.Join(err, module.Unlink(d))
	}
	s.created = true
	return s, nil
}

// Attach maps a segment that any process of this user made, with any component
// in the program, even one that this registry's selection excludes. If the
// segment is gone, the error matches [fs.ErrNotExist].
func (m *Manager) Attach(d Descriptor) (*Segment, error) {
	m.life.RLock()
	defer m.life.RUnlock()
	var module Module
	var s *Segment
	err := m.check(d.Size)
	if err == nil {
		module, err = m.module(d.Component)
	}
	if err == nil {
		s, err = m.attach(module, d)
	}
	if err != nil {
		return nil, fmt.Errorf("shmem: attach %v: %w", d, err)
	}
	return s, nil
}

func (m *Manager) attach(module Module, d Descriptor) (*Segment, error) {
	memory, err := module.Attach(d)
	if err != nil {
		return nil, err
	}
	s := &Segment{manager: m, module: module, descriptor: d}
	s.memory.Store(&memory)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.attached[s] = struct{}{}
	return s, nil
}

func (m *Manager) check(size int) error {
	if m.closed {
		return fmt.Errorf("the manager is closed: %w", fs.ErrClosed)
	}
	if size <= 0 || size > MaxSize {
		return fmt.Errorf("%w: size %d is not between 1 and %d", fs.ErrInvalid, size, MaxSize)
	}
	return nil
}

// module returns the named component's module, opening it on first use.
func (m *Manager) module(name string) (Module, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if module, ok := m.modules[name]; ok {
		return module, nil
	}
	ctx := context.Background()
	c, err := Framework.Component(ctx, m.registry, name)
	if err != nil {
		return nil, err
	}
	module, err := c.Open(ctx)
	if err == nil {
		m.modules[name] = module
	}
	return module, err
}

func (m *Manager) firstFailure(component string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := !m.noticed[component]
	m.noticed[component] = true
	return first
}

// Close detaches every segment, and unlinks those that m created, except for
// files and objects that the caller named. Their memory must no longer be in use.
func (m *Manager) Close() error {
	m.life.Lock()
	defer m.life.Unlock()
	if m.closed {
		return nil
	}
	m.closed = true
	var errs []error
	for s := range m.attached {
		errs = append(errs, s.detach())
	}
	return errors.Join(append(errs, mca.CloseAll(slices.Collect(maps.Values(m.modules))))...)
}
