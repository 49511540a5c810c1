package fabric_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/gomca/gomca/fabric"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// An endpoint on loopback sends itself a message.
func Example() {
	lib := must(fabric.Load(""))
	hints := &fabric.Info{Caps: fabric.CapMsg}
	hints.Endpoint.Type = fabric.EndpointRDM
	hints.Fabric.Provider = "tcp"
	info := must(lib.GetInfo("127.0.0.1", "", fabric.FlagSource, hints))[0]

	fab := must(lib.OpenFabric(info))
	defer fab.Close() // and all that is opened below
	domain := must(fab.OpenDomain(info))
	av := must(domain.OpenAV(fabric.AVAttr{}))
	cq := must(domain.OpenCQ(fabric.CQAttr{Wait: fabric.WaitFD}))
	ep := must(domain.OpenEndpoint(info))
	check(ep.Bind(av, 0))
	check(ep.Bind(cq, fabric.FlagTransmit|fabric.FlagRecv))
	check(ep.Enable())
	peer := must(av.Insert(must(ep.Name())))

	const recvID = 1
	check(ep.Recv(make([]byte, 64), fabric.AddrAny, recvID))
	var done [1]fabric.Completion
	for errors.Is(ep.Inject([]byte("hello"), peer), fabric.ErrAgain) {
		must(cq.Read(nil)) // advances the connection
	}
	must(cq.Wait(context.Background(), done[:]))
	fmt.Println(done[0].ID, string(done[0].Buf), done[0].Err)
	// Output: 1 hello <nil>
}
