package btl_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mca/btl/btltest"
)

// A collective may outlast its rank's endpoint, whose Close unmaps the seats.
func TestMatesMayBeAskedDuringClose(t *testing.T) {
	ep := btltest.Connect(t, 2, nil)[0]
	var asker sync.WaitGroup
	asker.Go(func() { assert.Empty(t, ep.Mates(nil)) })
	require.NoError(t, ep.Close(t.Context()))
	asker.Wait()
}
