package pmi_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/pmi"
	"github.com/gomca/gomca/mca/pmi/pmitest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestLocalClientsKeepTheRules(t *testing.T) {
	for _, size := range []int{1, 2, 9} {
		g, ctx := errgroup.WithContext(t.Context())
		for _, c := range pmi.Local(size) {
			g.Go(func() error { return errors.Join(pmitest.Exchange(ctx, c), c.Close()) })
		}
		require.NoError(t, g.Wait())
	}
}

func TestLocalRanksDoNotWaitForOneThatLeft(t *testing.T) {
	for want, leave := range map[string]func(*pmi.Client){
		"rank 2 aborted the job with status 7: no input": func(c *pmi.Client) { c.Abort(7, "no input") },
		"rank 2 has left": func(c *pmi.Client) { c.Close() },
	} {
		synctest.Test(t, func(t *testing.T) {
			clients := pmi.Local(3)
			pending := make(chan error)
			go func() { pending <- clients[0].Fence(t.Context()) }()
			synctest.Wait()
			leave(clients[2])
			require.ErrorContains(t, <-pending, want)
			_, err := clients[1].Allgather(t.Context(), msgbuf.New())
			require.ErrorContains(t, err, want)
		})
	}
}

func TestRefusedCallsLeaveTheClientUsable(t *testing.T) {
	ctx, c := t.Context(), pmi.Local(1)[0]
	for _, key := range []string{"", "a b", "a.b", "a=b", "é", "a\nb", strings.Repeat("k", pmi.MaxKey+1)} {
		require.ErrorContains(t, c.Put(ctx, key, nil), "letters, digits")
		_, err := c.Get(ctx, 0, key)
		require.ErrorContains(t, err, "letters, digits")
	}
	require.ErrorContains(t, c.Put(ctx, "big", make([]byte, pmi.MaxValue+1)), "limit")
	_, err := c.Allgather(ctx, msgbuf.New().PackBytes(make([]byte, pmi.MaxValue)))
	require.ErrorContains(t, err, "limit")
	_, err = c.Get(ctx, 1, "key")
	require.ErrorContains(t, err, "rank 1 is not in a job of 1")
	ended, cancel := context.WithCancel(ctx)
	cancel()
	require.ErrorIs(t, c.Fence(ended), context.Canceled)

	require.NoError(t, c.Put(ctx, "key", []byte("first")))
	require.ErrorContains(t, c.Put(ctx, "key", []byte("second")), "already")
	require.NoError(t, c.Fence(ctx))
	value, err := c.Get(ctx, 0, "key")
	require.NoError(t, err)
	assert.Equal(t, "first", string(value))

	require.NoError(t, c.Close())
	require.NoError(t, c.Close())
	assert.ErrorIs(t, c.Fence(ctx), pmi.ErrClosed)
}

func ExampleClient_Allgather() {
	var wg sync.WaitGroup
	for _, c := range pmi.Local(3) { // a rank that is a process calls pmi.Open
		wg.Go(func() {
			defer c.Close()
			address := fmt.Sprintf("10.0.0.%d:7000", 1+c.Rank())
			all, err := c.Allgather(context.Background(), msgbuf.New().PackString(address))
			if err != nil {
				c.Abort(1, err.Error())
				return
			}
			if c.Rank() == 0 {
				for rank, card := range all {
					fmt.Println(rank, card.UnpackString())
				}
			}
		})
	}
	wg.Wait()
	// Output:
	// 0 10.0.0.1:7000
	// 1 10.0.0.2:7000
	// 2 10.0.0.3:7000
}
