package memfd

import (
	"testing"

	"github.com/gomca/gomca/mca/shmem/shmemtest"
)

func TestConformance(t *testing.T) {
	shmemtest.Run(t, "memfd", shmemtest.Expect(shmemtest.Lifetime{AfterUnlink: false, AfterCreator: false}))
}
