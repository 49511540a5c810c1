package btl_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/btltest"
	_ "github.com/gomca/gomca/mca/btl/sm"
	"github.com/gomca/gomca/mca/msgbuf"
)

// faulty is the sm component under another name and a higher priority, with
// faults that parameters switch on.
type faulty struct{ fault *mca.Param[string] }

func init() {
	btl.Framework.Register("faulty", func(p *mca.Params) btl.Component {
		return faulty{p.String("fault", "absent", "What goes wrong")}
	})
}

func (f faulty) RuntimeQuery(context.Context, string) (int, error) {
	if f.fault.Get() == "absent" {
		return 0, mca.Decline("no such hardware")
	}
	return 90, nil
}

func (f faulty) Open(ctx context.Context, job *btl.Job) (btl.Module, error) {
	if f.fault.Get() == "open" {
		return nil, errors.New("the device is on fire")
	}
	sm, err := btl.Framework.Component(ctx, job.Registry, "sm")
	if err != nil {
		return nil, err
	}
	module, err := sm.Open(ctx, job)
	return faultyModule{module, f.fault.Get()}, err
}

type faultyModule struct {
	btl.Module
	fault string
}

func (m faultyModule) Link(rank int, address *msgbuf.Buffer) (btl.Link, error) {
	if m.fault == fmt.Sprint("link", rank) {
		return nil, errors.New("the cable is out")
	}
	link, err := m.Module.Link(rank, address)
	if err != nil {
		return nil, err
	}
	return &faultyLink{Link: link, denies: m.fault == "copy"}, nil
}

// faultyLink may have its single copy denied after two calls, as a change of
// credentials would.
type faultyLink struct {
	btl.Link
	denies bool
	calls  int
}

var errDenied = errors.New("operation not permitted")

func (l *faultyLink) ReadPeer(dst []byte, address uint64) error {
	if l.calls++; l.denies && l.calls > 2 {
		return errDenied
	}
	return l.Link.(btl.Copier).ReadPeer(dst, address)
}

func (l *faultyLink) WritePeer(address uint64, src []byte) error {
	if l.calls++; l.denies && l.calls > 2 {
		return errDenied
	}
	return l.Link.(btl.Copier).WritePeer(address, src)
}

// openEach opens a rank for each list of options.
func openEach(t *testing.T, options ...[]mca.Option) ([]*btl.Endpoint, []error) {
	n := len(options)
	ranks, errs, exchange := make([]*btl.Endpoint, n), make([]error, n), btltest.Exchange(n)
	var group errgroup.Group
	for rank, opts := range options {
		group.Go(func() error {
			r, err := mca.New(append(opts, mca.Isolated())...)
			if err == nil {
				ranks[rank], errs[rank] = btl.Open(t.Context(), r, btl.Config{Rank: rank, Size: n, Exchange: exchange[rank]})
			}
			if e := ranks[rank]; e != nil {
				t.Cleanup(func() { assert.NoError(t, e.Close(context.Background())) })
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	return ranks, errs
}

func fault(name string, more ...mca.Option) []mca.Option {
	return append(more, mca.Set("btl_faulty_fault", name))
}

func TestBothEndsFallBackTogether(t *testing.T) {
	for name, c := range map[string]struct{ fault, between02, notice string }{
		"one end cannot link": {"link1", "faulty", "btl faulty cannot reach rank 1 for rank 2 on "},
		"one end cannot open": {"open", "sm", "btl faulty failed to open for rank 2 on "},
		"one end lacks it":    {"absent", "sm", ""},
	} {
		t.Run(name, func(t *testing.T) {
			ranks, errs := openEach(t, fault("none"), fault("none"), fault(c.fault))
			require.NoError(t, errors.Join(errs...))
			want := [][]string{{"self", "faulty", c.between02}, {"faulty", "self", "sm"}, {c.between02, "sm", "self"}}
			for from, e := range ranks {
				for to := range ranks {
					assert.Equal(t, want[from][to], e.Peer(to).Transport(), "%d to %d", from, to)
					require.NoError(t, e.Send(t.Context(), to, []byte{byte(from)}))
					m, err := ranks[to].Recv(t.Context())
					require.NoError(t, err)
					assert.Equal(t, btl.Message{From: from, Data: []byte{byte(from)}}, m)
				}
				if c.notice == "" {
					assert.Empty(t, e.Notices())
				} else if assert.Len(t, e.Notices(), 1) {
					assert.Contains(t, e.Notices()[0], c.notice)
				}
			}
		})
	}
}

func TestUnreachablePeerGivesEveryReason(t *testing.T) {
	only := mca.Set("btl", "faulty,self")
	_, errs := openEach(t, fault("link1", only), fault("none", only))
	require.ErrorContains(t, errs[0], "faulty: the cable is out")
	require.ErrorContains(t, errs[1], "faulty: at the peer: the cable is out")
	for _, err := range errs {
		require.ErrorContains(t, err, "self: not for this peer")
		assert.Regexp(t, `sm\W+excluded`, err)
	}
}

func TestRankThatFailsToStartTellsTheOthers(t *testing.T) {
	only := mca.Set("btl", "faulty,self")
	for _, name := range []string{"absent", "open"} {
		_, errs := openEach(t, fault("none", only), fault(name, only))
		require.ErrorContains(t, errs[1], "faulty was asked for, but cannot run")
		require.ErrorContains(t, errs[0], "rank 1 on ")
		require.ErrorContains(t, errs[0], " failed to start: "+errs[1].Error())
	}
}

func TestDisagreeingSettingsAreNamed(t *testing.T) {
	_, errs := openEach(t, nil, []mca.Option{mca.Set("btl_base_unmatched_limit", "65536k")}, []mca.Option{mca.Set("btl_base_unmatched_limit", "1m")})
	for _, err := range errs {
		assert.Regexp(t, `btl_base_unmatched_limit is "67108864" for rank 0 on \S+, but "1048576" for rank 2 on \S+$`, err)
	}
}

func TestConformanceWhenSingleCopyIsDeniedMidway(t *testing.T) {
	btltest.Run(t, "faulty", fault("copy", mca.Set("btl_base_large_copy", "single"))...)
}

func TestARankOfAnotherReleaseIsNamed(t *testing.T) {
	r, err := mca.New(mca.Isolated())
	require.NoError(t, err)
	defer r.Close()
	newer := func(_ context.Context, mine *msgbuf.Buffer) ([]*msgbuf.Buffer, error) {
		return []*msgbuf.Buffer{mine, msgbuf.New().PackBuffer(msgbuf.New().PackInt(999).PackString("a new field"))}, nil
	}
	_, err = btl.Open(t.Context(), r, btl.Config{Size: 2, Exchange: newer})
	assert.ErrorContains(t, err, "rank 1: it speaks version 999")
}
