package cluster_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/cluster"
)

func TestHostsShareANetworkAndNoMemory(t *testing.T) {
	testenv.Program(t, "bash")
	c := cluster.New(t, 2)
	c.AddDockerBridge(t)
	a, b := c.Hosts[0], c.Hosts[1]
	assert.Equal(t, "h2\n", a.Run(t, c.SSH+" -x h2 hostname"))
	a.Run(t, "touch /dev/shm/mine")
	assert.Empty(t, b.Run(t, "ls /dev/shm"))

	// Nothing listens, so a refusal shows that packets went both ways.
	dial := func(host any, seconds float64) string {
		return a.Run(t, fmt.Sprintf("timeout %v bash -c ': </dev/tcp/%v/9' 2>&1 || true", seconds, host))
	}
	assert.Contains(t, dial(b.Name, 60), "refused")
	assert.Contains(t, dial(b.Addr6, 60), "refused")
	b.Cut(t)
	assert.NotContains(t, dial(b.Addr, 0.2), "refused")
	b.Mend(t)
	assert.Contains(t, dial(b.Addr, 60), "refused")
}

func TestProcessesEndWithTheCluster(t *testing.T) {
	testenv.Root(t)
	var pid string
	t.Run("cluster", func(t *testing.T) {
		pid = cluster.New(t, 1).Hosts[0].Run(t, "setsid sleep 600 >/dev/null 2>&1 & echo $!")
	})
	require.Eventually(t, func() bool {
		_, err := os.Stat("/proc/" + strings.TrimSpace(pid) + "/ns/uts") // a zombie has none
		return err != nil
	}, time.Minute, 10*time.Millisecond)
}
