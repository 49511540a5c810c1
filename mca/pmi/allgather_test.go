package pmi

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/mca/msgbuf"
)

// counting hides a module's Gather, and counts what it gets.
type counting struct {
	Module
	gets, bytes int
}

func (m *counting) Get(ctx context.Context, rank int, key string) ([]byte, error) {
	value, err := m.Module.Get(ctx, rank, key)
	m.gets++
	m.bytes += len(value)
	return value, err
}

func TestAllgatherCostsMostRanksOneSmallValue(t *testing.T) {
	const size = 256
	alike := strings.Repeat(rand.Text(), 10)
	modules := make([]*counting, size)
	g, ctx := errgroup.WithContext(t.Context())
	for rank, local := range Local(size) {
		modules[rank] = &counting{Module: local.module}
		g.Go(func() error {
			all, err := newClient("counting", modules[rank]).Allgather(ctx, msgbuf.New().PackString(alike).PackInt(rank))
			for i, part := range all {
				if part.UnpackString() != alike || part.UnpackInt() != i {
					t.Errorf("rank %d has a wrong part %d", rank, i)
				}
			}
			return err
		})
	}
	require.NoError(t, g.Wait())
	for _, m := range modules[1:] {
		assert.Equal(t, 1, m.gets)
		assert.Less(t, m.bytes, size*len(alike)/10)
	}
}

func FuzzDecodeTable(f *testing.F) {
	f.Add(encodeTable([][]byte{[]byte("first"), nil, []byte("third")}))
	f.Fuzz(func(t *testing.T, table []byte) {
		if parts, err := decodeTable(table, 3); err == nil {
			require.Len(t, parts, 3)
		}
	})
}
