package pmi

import (
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/gomca/gomca/internal/pmiwire"
	"github.com/gomca/gomca/mca/msgbuf"
)

// Allgather gives every rank the buffers of all, by rank, ready to unpack. Every
// rank must call it. It may be called again, and waits as Fence does, but it
// need not publish what was put.
//
// It costs one request under mcarun. Elsewhere rank 0 makes a request for each
// rank, and the others only fetch one compressed table from it.
func (c *Client) Allgather(ctx context.Context, mine *msgbuf.Buffer) ([]*msgbuf.Buffer, error) {
	part, err := mine.Bytes()
	if err = errors.Join(err, checkValue(part)); err != nil {
		return nil, c.wrap("allgather", err)
	}
	var parts [][]byte
	err = c.call(ctx, "allgather", func() error {
		if g, ok := c.module.(Gatherer); ok {
			if parts, err = g.Gather(ctx, part); !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
		}
		parts, err = c.gatherThroughRoot(ctx, part)
		return err
	})
	if err != nil {
		return nil, err
	}
	all := make([]*msgbuf.Buffer, len(parts))
	for rank, part := range parts {
		all[rank] = msgbuf.From(part)
	}
	return all, nil
}

func (c *Client) gatherThroughRoot(ctx context.Context, part []byte) ([][]byte, error) {
	c.rounds++
	key := "all." + strconv.Itoa(c.rounds) // holds the table on rank 0, and the part on the others
	m := c.module
	if m.Size() == 1 {
		return [][]byte{bytes.Clone(part)}, nil
	}
	if m.Rank() == 0 {
		return collect(ctx, m, key, part)
	}
	if err := m.Put(ctx, key, part); err != nil {
		return nil, err
	}
	for range 2 {
		if err := m.Fence(ctx); err != nil {
			return nil, err
		}
	}
	table, err := m.Get(ctx, 0, key)
	if err != nil {
		return nil, fmt.Errorf("table from rank 0: %w", err)
	}
	return decodeTable(table, m.Size())
}

// collect is rank 0's share of gatherThroughRoot.
func collect(ctx context.Context, m Module, key string, part []byte) ([][]byte, error) {
	parts := make([][]byte, m.Size())
	parts[0] = bytes.Clone(part)
	if err := m.Fence(ctx); err != nil {
		return nil, err
	}
	for rank := 1; rank < len(parts); rank++ {
		var err error
		if parts[rank], err = m.Get(ctx, rank, key); err != nil {
			return nil, fmt.Errorf("part of rank %d: %w", rank, err)
		}
	}
	if err := m.Put(ctx, key, encodeTable(parts)); err != nil {
		return nil, err
	}
	return parts, m.Fence(ctx)
}

func encodeTable(parts [][]byte) []byte {
	var table bytes.Buffer
	w, _ := flate.NewWriter(&table, flate.DefaultCompression) // the level is valid
	_, _ = w.Write(pmiwire.Join(parts))                       // writes to memory cannot fail
	w.Close()
	return table.Bytes()
}

func decodeTable(table []byte, size int) ([][]byte, error) {
	limit := int64(size) * (MaxValue + 8)
	all, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(table)), limit))
	if err != nil {
		return nil, fmt.Errorf("table from rank 0: %w", err)
	}
	return pmiwire.Split(all, size)
}
