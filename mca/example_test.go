package mca_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gomca/gomca/mca"
)

// Greeter is the interface of the components of an example framework.
type Greeter interface {
	mca.Component
	Greet() string
}

var greeters = mca.NewFramework[Greeter]("greet", mca.Version{Major: 1}, "Says hello")

type plain struct{ name *mca.Param[string] }

func (plain) RuntimeQuery(context.Context, string) (int, error) { return 10, nil }
func (p plain) Greet() string                                   { return "Hello, " + p.name.Get() }

type spoken struct{ plain }

func (spoken) RuntimeQuery(context.Context, string) (int, error) {
	return 0, mca.Decline("no loudspeaker")
}

func init() {
	greeters.Register("plain", func(p *mca.Params) Greeter { return plain{p.String("name", "world", "Whom to greet")} })
	greeters.Register("spoken", func(*mca.Params) Greeter { return spoken{} })
}

func Example() {
	r, err := mca.New(mca.WithPrefix("ACME"), mca.WithEnviron([]string{"ACME_MCA_greet_plain_name=cluster"}))
	if err != nil {
		log.Fatal(err)
	}
	s, err := greeters.Query(context.Background(), r, "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Offers[0].Component.Greet())
	for _, v := range s.Verdicts() {
		fmt.Println(v)
	}
	// Output:
	// Hello, cluster
	// plain: chosen: priority 10
	// spoken: unavailable: no loudspeaker
}

type cacheParams struct{ size *mca.Param[int] }

var cacheGroup = mca.NewGroup("cache", func(p *mca.Params) cacheParams {
	return cacheParams{size: p.Size("size", 1<<20, "Bytes to keep", mca.Range(4096, 1<<30))}
})

func ExampleGroup() {
	for _, text := range []string{"1.5m", "1k"} {
		r, err := mca.New(mca.Isolated(), mca.Set("cache_size", text))
		if err != nil {
			log.Fatal(err)
		}
		if cache, err := cacheGroup.Get(r); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(cache.size.Get(), "from", cache.size.Source())
		}
	}
	// Output:
	// 1572864 from program
	// cache_size = "1k" from program: out of range; want a size such as 4096, 64k or 1.5m, from 4096 to 1073741824
}

func ExampleRegistry_Notices() {
	r, err := mca.New(mca.Isolated(), mca.Set("greet_plain_nam", "you"))
	if err != nil {
		log.Fatal(err)
	}
	for _, notice := range r.Notices() {
		fmt.Println(notice)
	}
	// Output:
	// greet_plain_nam = "you" from program is ignored: did you mean greet_plain_name?
}
