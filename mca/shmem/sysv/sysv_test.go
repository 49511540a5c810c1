package sysv

import (
	"testing"

	"github.com/gomca/gomca/mca/shmem/shmemtest"
)

func TestConformance(t *testing.T) {
	shmemtest.Run(t, "sysv", shmemtest.Expect(shmemtest.Lifetime{AfterUnlink: true, AfterCreator: true}))
}
