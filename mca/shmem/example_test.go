package shmem_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/shmem"
	_ "github.com/gomca/gomca/mca/shmem/memfd"
	_ "github.com/gomca/gomca/mca/shmem/mmap"
	_ "github.com/gomca/gomca/mca/shmem/posix"
	_ "github.com/gomca/gomca/mca/shmem/sysv"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	m := must(shmem.Open(context.Background(), must(mca.Default()), ""))
	defer m.Close()

	mine := must(m.Create("", 4096))
	copy(mine.Bytes(), "hello")
	message := must(mine.Descriptor().Pack(msgbuf.New()).Bytes())

	// In any process of the same user that gets the message:
	theirs := must(m.Attach(shmem.UnpackDescriptor(msgbuf.From(message))))
	fmt.Printf("%s\n", theirs.Bytes()[:5])
	// Output: hello
}
