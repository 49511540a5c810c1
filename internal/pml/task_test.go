package pml_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/btltest"
	_ "github.com/gomca/gomca/mca/btl/self"
)

func TestShutEndsADeferredTask(t *testing.T) {
	registry, err := mca.New()
	require.NoError(t, err)
	e, err := pml.Open(t.Context(), registry, btl.Config{Size: 1, Exchange: btltest.Exchange(1)[0]}, false)
	require.NoError(t, err)
	defer func() { require.NoError(t, e.Endpoint().Close(t.Context())) }()

	cause, shut := errors.New("a rank has withdrawn"), make(chan struct{})
	r := e.World().Run(pml.Task{
		Ready:  func(bool) bool { return false },
		Finish: func(ctx context.Context) error { <-shut; return ctx.Err() },
	})
	e.World().Shut(cause)
	close(shut)
	_, err = r.Wait(t.Context())
	require.ErrorIs(t, err, cause)
}
