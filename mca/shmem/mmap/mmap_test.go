package mmap

import (
	"testing"

	"github.com/gomca/gomca/mca/shmem/shmemtest"
)

func TestConformance(t *testing.T) {
	shmemtest.Run(t, "mmap", shmemtest.Expect(shmemtest.Lifetime{AfterUnlink: false, AfterCreator: true}))
}
