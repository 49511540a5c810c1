package sm_test

import (
	"testing"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl/btltest"
	_ "github.com/gomca/gomca/mca/btl/sm"
	_ "github.com/gomca/gomca/mca/shmem/mmap"
)

func TestConformance(t *testing.T) { btltest.Run(t, "sm") }

func TestConformanceWithoutSingleCopy(t *testing.T) {
	btltest.Run(t, "sm", mca.Set("btl_sm_single_copy_mechanism", "none"))
}
