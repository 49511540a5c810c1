package mad_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mad/field"
)

// Read the state and the errors of port 1 of the switch at LID 17.
func Example() {
	ctx := context.Background()
	port, err := mad.Open("", 0, mad.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	defer port.Close()

	leaf := mad.Addr{LID: 17}
	var info mad.PortInfo
	if err := port.Get(ctx, leaf, 1, &info); err != nil {
		log.Print(err)
		return
	}
	counters, err := port.Counters(ctx, leaf, 1)
	fmt.Println(info.State, counters.SymbolErrorCounter, err)
}

// Ask a thousand nodes for their names at once.
func ExamplePort_Go() {
	ctx := context.Background()
	port, err := mad.DialSim(ctx, mad.Sim{Socket: "sim"}, mad.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	defer port.Close()

	packet, _ := mad.NewGet(field.NodeDescription, 0)
	names := make([]mad.NodeDescription, 1000)
	var wg sync.WaitGroup
	for i := range names {
		wg.Add(1)
		port.Go(ctx, mad.Request{To: mad.Addr{LID: mad.LID(i + 1)}, Packet: packet}, func(reply mad.Message, err error) {
			defer wg.Done()
			if err == nil {
				_ = mad.Unmarshal(reply.Data, &names[i])
			}
		})
	}
	wg.Wait()
	fmt.Println(field.Printable(names[0].Text))
}

func ExampleParseTarget() {
	route, _ := mad.ParseTarget("0,1,5")
	fmt.Println(mad.Addr{Route: route.Route})
	gid, _ := mad.ParseTarget("fe80::2:c903:a:1b2c")
	fmt.Println(gid.GID.GUID())
	// Output:
	// DR path slid 65535; dlid 65535; 0,1,5
	// 0x0002c903000a1b2c
}

func ExampleParse() {
	request, _ := mad.NewGet(field.PortInfo, 3)
	wire, _ := request.AppendBinary(nil)
	fmt.Println(len(wire))
	fmt.Println(mad.Parse(wire))
	// Output:
	// 256
	// PortInfo, method 0x01, modifier 0x3, TID 0x0 <nil>
}
