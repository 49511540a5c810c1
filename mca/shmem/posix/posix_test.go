package posix

import (
	"testing"

	"github.com/gomca/gomca/mca/shmem/shmemtest"
)

func TestConformance(t *testing.T) {
	shmemtest.Run(t, "posix", shmemtest.Expect(shmemtest.Lifetime{AfterUnlink: false, AfterCreator: true}))
}
