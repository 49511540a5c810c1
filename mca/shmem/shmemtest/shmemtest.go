// Package shmemtest checks that a shmem component keeps the framework's rules,
// across real processes. A component's whole test can be
//
//	func TestConformance(t *testing.T) { shmemtest.Run(t, "hugetlb") }
package shmemtest

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/shmem"
)

// An Option refines [Run].
type Option func(*suite)

// WithRegistry adds options, such as settings, to the suite's registries, which
// otherwise read no file and no environment.
func WithRegistry(opts ...mca.Option) Option {
	return func(s *suite) { s.options = append(s.options, opts...) }
}

// Lifetime says when a segment can still be attached, while some other process
// has it mapped.
type Lifetime struct {
	AfterUnlink  bool // once its creator has unlinked it
	AfterCreator bool // once its creator, which gave a path, has been killed
}

// Expect makes the suite check a lifetime. Without it, either outcome passes.
func Expect(l Lifetime) Option { return func(s *suite) { s.lifetime = &l } }

type suite struct {
	component string
	test      string // the name of the test that called Run
	options   []mca.Option
	lifetime  *Lifetime
}

// Run runs the suite on the named component, which must be linked into the test
// or be a plugin. The other processes are the test binary running the calling
// test again, as far as Run, so that test should do little else. They inherit its
// environment, but have temporary directories of their own.
func Run(t *testing.T, component string, opts ...Option) {
	t.Helper()
	s := &suite{component: component, test: t.Name()}
	for _, opt := range opts {
		opt(s)
	}
	if served, isPeer := os.LookupEnv(peerVariable); isPeer {
		if served == component {
			s.serve(t)
		}
		return
	}
	for _, rule := range rules {
		t.Run(rule.name, func(t *testing.T) { rule.check(t, s) })
	}
}

func (s *suite) registry(t *testing.T) *mca.Registry {
	t.Helper()
	r, err := mca.New(append([]mca.Option{mca.Isolated(), mca.Set("shmem", s.component)}, s.options...)...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

func (s *suite) open(t *testing.T) *shmem.Manager {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	m, err := shmem.Open(ctx, s.registry(t), "")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}
