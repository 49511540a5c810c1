package hugepage_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gomca/gomca/internal/hugepage"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

func TestAJobMovesItsBuffersUnlessToldNotTo(t *testing.T) {
	const n = hugepage.Extent
	for name, call := range map[string]func(ctx context.Context, c *mpi.Comm, dst, src []byte) error{
		"messages": func(ctx context.Context, c *mpi.Comm, dst, src []byte) error {
			_, err := mpi.Sendrecv(ctx, c, src, 1-c.Rank(), 0, dst, 1-c.Rank(), 0)
			return err
		},
		"collectives": mpi.Alltoall[byte],
	} {
		for _, setting := range []string{"true", "false"} {
			t.Run(name+" "+setting, func(t *testing.T) {
				mem := hugepage.Extents(t, 4, n)
				mpitest.Run(t, 2, func(ctx context.Context, c *mpi.Comm) (err error) {
					mine := mem[2*c.Rank()*n:]
					for i := 0; i < 3*hugepage.Toll/n && err == nil; i++ {
						err = call(ctx, c, mine[:n], mine[n:2*n])
					}
					return err
				}, mpi.Set("btl_base_huge_pages", setting))
				assert.Equal(t, setting == "true", hugepage.HugeBytes(t, mem) > 0)
			})
		}
	}
}
