package mad_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"sync"

	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mad/field"
)

// Read the state and the errors of port 1 of the switch at LID 17.
func Example() {
	show := func(ctx context.Context) error {
		port, err := mad.Open("", 0, mad.Options{}) // the first active InfiniBand port
		if err != nil {
			return err
		}
		defer port.Close()

		leaf := mad.Addr{LID: 17}
		var info mad.PortInfo
		if err := port.Get(ctx, leaf, 1, &info); err != nil {
			return err
		}
		counters, err := port.Counters(ctx, leaf, 1)
		fmt.Println(info.State, counters.SymbolErrorCounter, err)
		return nil
	}
	if err := show(context.Background()); err != nil {
		log.Print(err)
	}
}

var (
	ctx  = context.Background()
	port *mad.Port // from Open or DialSim
)

// Ask the subnet administrator for all the switches.
func ExampleTable() {
	sa, _ := port.SM(ctx)
	switches, err := mad.Table(ctx, port, sa, mad.NodeRecord{Type: mad.NodeSwitch}, mad.NodeByType)
	fmt.Println(len(switches), err)
}

func ExamplePort_Call() {
	reply, err := port.Call(ctx, mad.Request{
		To:     mad.Addr{LID: 17},
		Packet: mad.Packet{Class: 0x0a, Method: mad.MethodGet, Attr: 0x17}, // a vendor's class
	})
	fmt.Println(len(reply.Data), err)
}

func ExamplePort_Listen() {
	server, err := port.Listen(mad.Service{Class: 0x40, OUI: 0x001405})
	for err == nil {
		var req mad.Message
		if req, err = server.Receive(ctx); err == nil {
			err = server.Respond(req, 0, []byte("hello"))
		}
	}
	log.Print(err)
}

func Example_fields() {
	reply := mad.Packet{Data: make([]byte, 64)}
	lid, err := field.PortInfoLID.Get(reply.Data) // any number of up to 64 bits; Bytes for an array
	fmt.Println(lid, err)
	err = field.PortInfoLMC.Set(reply.Data, 8) // field.ErrRange: 8 does not fit 3 bits
	fmt.Println(errors.Is(err, field.ErrRange))
	text, err := field.PortInfo.Dump(reply.Data) // as smpquery prints it
	fmt.Println(strings.Contains(text, "LMC:"), err)
	// Output:
	// 0 <nil>
	// true
	// true <nil>
}

// Ask a thousand nodes for their names at once.
func ExamplePort_Go() {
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
