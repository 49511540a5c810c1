package pmi1

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gomca/gomca/internal/pmiwire"
	"github.com/gomca/gomca/mca/pmi"
)

const (
	// maxRequest is Slurm's limit on a whole line, which it does not advertise.
	maxRequest = 1024
	// A value goes out as base64 in pieces, each after a mark that says whether
	// another follows. The mark also avoids an empty value, which is fatal to hydra.
	markMore, markLast = "+", "."
)

type module struct {
	*conn
	rank, size int
	mcarun     bool // the launcher has mcarun's extension

	// Asked for on first use, which never comes in a job that only gathers.
	store string
	piece int // characters of base64 in one put
}

func join(ctx context.Context, c *conn, rank, size int) (*module, error) {
	if rank < 0 || rank >= size {
		return nil, fmt.Errorf("the launcher gives rank %d in a job of %d", rank, size)
	}
	reply, err := c.ask(ctx, pmiwire.Line("init pmi_version=1 pmi_subversion=1"), "response_to_init")
	if err != nil {
		return nil, fmt.Errorf("init: %w", err)
	}
	c.leaving.Store(false)
	return &module{conn: c, rank: rank, size: size, mcarun: reply.Words[pmiwire.Extension] == "1"}, nil
}

func (m *module) Rank() int { return m.rank }
func (m *module) Size() int { return m.size }

func (m *module) Supervised() bool { return m.mcarun }

func (m *module) openStore(ctx context.Context) error {
	if m.store != "" {
		return nil
	}
	maxes, err := m.ask(ctx, pmiwire.Line("get_maxes"), "maxes")
	if err != nil {
		return err
	}
	maxValue, err := maxes.Int("vallen_max")
	if err != nil {
		return err
	}
	name, err := m.ask(ctx, pmiwire.Line("get_my_kvsname"), "my_kvsname")
	if err != nil {
		return err
	}
	m.store = name.Words["kvsname"]
	const maxKey, words = 64, len("cmd=put kvsname= key= value=\n")
	m.piece = min(maxValue-1, maxRequest-words-maxKey-len(m.store)) - len(markMore)
	if m.store == "" || m.piece < 1 {
		return fmt.Errorf("the launcher's store %q has no room for values", m.store)
	}
	return nil
}

// pieceKey holds the rank because PMI-1 has one set of keys for the whole job.
func pieceKey(rank int, key string, piece int) string {
	return fmt.Sprintf("%s.%d.%d", key, rank, piece)
}

func (m *module) Put(ctx context.Context, key string, value []byte) error {
	if err := m.openStore(ctx); err != nil {
		return err
	}
	text := base64.RawStdEncoding.EncodeToString(value)
	for i, mark := 0, markMore; mark == markMore; i++ {
		n := min(len(text), m.piece)
		if n == len(text) {
			mark = markLast
		}
		put := pmiwire.Line("put kvsname=%s key=%s value=%s%s", m.store, pieceKey(m.rank, key, i), mark, text[:n])
		if _, err := m.ask(ctx, put, "put_result"); err != nil {
			return err
		}
		text = text[n:]
	}
	return nil
}

func (m *module) Get(ctx context.Context, rank int, key string) ([]byte, error) {
	if err := m.openStore(ctx); err != nil {
		return nil, err
	}
	var text []byte
	for i, more := 0, true; more; i++ {
		reply, err := m.ask(ctx, pmiwire.Line("get kvsname=%s key=%s", m.store, pieceKey(rank, key, i)), "get_result")
		if i == 0 && errors.Is(err, errRefused) {
			return nil, pmi.ErrNotFound
		} else if err != nil {
			return nil, err
		}
		value := reply.Words["value"]
		if more = strings.HasPrefix(value, markMore); !more && !strings.HasPrefix(value, markLast) {
			return nil, fmt.Errorf("%w: value %.20q was not put by gomca", pmiwire.ErrMalformed, value)
		}
		text = append(text, value[1:]...)
	}
	return base64.RawStdEncoding.AppendDecode(nil, text)
}

func (m *module) Fence(ctx context.Context) error {
	_, err := m.ask(ctx, pmiwire.Line("barrier_in"), "barrier_out")
	return err
}

func (m *module) Gather(ctx context.Context, part []byte) ([][]byte, error) {
	if !m.mcarun {
		return nil, errors.ErrUnsupported
	}
	reply, err := m.ask(ctx, pmiwire.WithPayload("allgather", part), "allgather_result")
	if err != nil {
		return nil, err
	}
	return pmiwire.Split(reply.Payload, m.size)
}

// Abort waits for the launcher to act, so that it hears of the abort before it
// sees this rank, or the peers that notice, exit.
func (m *module) Abort(code int, _ string) {
	m.leaving.Store(true)
	if _, err := m.stream.Write(pmiwire.Line("abort exitcode=%d", code)); err != nil {
		return
	}
	select {
	case <-m.hungUp:
	case <-time.After(2 * time.Second):
	}
}

func (m *module) Close() error {
	m.leaving.Store(true)
	_, err := m.ask(context.Background(), pmiwire.Line("finalize"), "finalize_ack")
	return errors.Join(err, m.stream.Close())
}
