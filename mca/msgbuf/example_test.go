package msgbuf_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/gomca/gomca/mca/msgbuf"
)

func Example() {
	address := msgbuf.New().PackString("10.0.0.7").PackInt32(4100)
	data, err := msgbuf.New().PackInt(3).PackString("node7").PackBuffer(address).Bytes()
	if err != nil {
		log.Fatal(err)
	}

	b := msgbuf.From(data)
	rank, host, address := b.UnpackInt(), b.UnpackString(), b.UnpackBuffer()
	if err := b.End(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(rank, host, address.UnpackString(), address.UnpackInt32(), address.Err())
	// Output: 3 node7 10.0.0.7 4100 <nil>
}

func ExampleUnpack() {
	b := msgbuf.New()
	fmt.Println(msgbuf.Pack(b, []float64{1.5, 2.5, 3.5}))

	values := make([]float64, 5)
	n, err := msgbuf.Unpack(b, values)
	fmt.Println(values[:n], err)
	// Output:
	// 3 <nil>
	// [1.5 2.5 3.5] msgbuf: bad data: short message at offset 28: expected float64, found the end of the message
}

func ExampleError() {
	b := msgbuf.New().PackInt32(1).PackString("two")
	b.UnpackInt32()
	b.UnpackFloat64()
	fmt.Println(b.Err())
	// Output: msgbuf: bad data at offset 7: expected float64, found string
}

func ExampleReceive() {
	var pipe bytes.Buffer
	if err := msgbuf.Wrap([]byte("not copied")).Send(&pipe); err != nil {
		log.Fatal(err)
	}

	b, err := msgbuf.Receive(&pipe, 1<<20)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", b.UnpackBytes())
	// Output: not copied
}
