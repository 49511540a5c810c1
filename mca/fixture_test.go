package mca_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mca"
)

// device is a component whose parameters say how it behaves.
type device struct {
	priority int
	query    *mca.Param[string]
	limit    *mca.Param[int]
	params   *mca.Params
}

var errBroken = errors.New("broken")

func newDevice(priority int) func(*mca.Params) *device {
	return func(p *mca.Params) *device {
		return &device{
			priority: priority,
			query:    p.Enum("query", "offer", "What the query does", mca.Choices("offer", "decline", "fail", "refuse", "shy")),
			limit:    p.Size("limit", 4096, "A size"),
			params:   p,
		}
	}
}

func (d *device) RuntimeQuery(ctx context.Context, hint string) (int, error) {
	switch d.query.Get() {
	case "decline":
		return 0, mca.Decline("no device: %w", errBroken)
	case "fail":
		return 0, errBroken
	case "refuse":
		return 0, d.limit.Errorf("too much for this host")
	case "shy":
		if !mca.Requested(ctx) {
			return 0, mca.Decline("not asked for")
		}
	}
	if hint != "" {
		mca.Detail(ctx, "hint %s", hint)
	}
	return d.priority, ctx.Err()
}

var (
	api = mca.Version{Major: 2, Minor: 1}
	// one selects a component, and btl all that can run. The latter has its name
	// so that Open MPI's components of that framework are known.
	one = withDevices(mca.NewFramework[*device]("one", api, "Selects one", mca.HintNamesComponent()))
	btl = withDevices(mca.NewFramework[*device]("btl", api, "Selects many", mca.Multiple(), mca.SelectionMustAgree()))

	common = mca.NewGroup("btl_base", func(p *mca.Params) *mca.Param[int] {
		return p.Size("window", 1024, "A size that all ranks share", mca.MustAgree())
	})
)

func withDevices(f *mca.Framework[*device]) *mca.Framework[*device] {
	f.Register("slow", newDevice(10))
	f.Register("fast", newDevice(50), mca.DefaultPriority(50), mca.Alias("quick"))
	f.Register("mid", newDevice(30), mca.DefaultPriority(30))
	return f
}

// registry returns a registry with settings given as "name=value".
func registry(tb testing.TB, settings ...string) *mca.Registry {
	tb.Helper()
	opts := []mca.Option{mca.Isolated()}
	for _, s := range settings {
		name, value, _ := strings.Cut(s, "=")
		opts = append(opts, mca.Set(name, value))
	}
	r, err := mca.New(opts...)
	require.NoError(tb, err)
	return r
}

func lines[T interface{ String() string }](items []T) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, item.String())
	}
	return strings.Join(texts, "\n")
}

func offered(s *mca.Selection[*device]) string {
	var names []string
	for _, o := range s.Offers {
		names = append(names, o.Name)
	}
	return strings.Join(names, ",")
}
