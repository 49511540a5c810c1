package plugin_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/plugin"
	"github.com/gomca/gomca/mca/plugin/bridge"
)

// Greeter is the interface of the framework's components.
type Greeter interface {
	mca.Component
	Greet(ctx context.Context, name string) (string, error)
}

var Framework = mca.NewFramework[Greeter]("greet", mca.Version{Major: 1}, "Greets people")

func init() {
	bridge.Register(bridge.Bridge[Greeter]{
		Framework: Framework,
		Proxy:     func(r *bridge.Remote) Greeter { return proxy{r} },
		Methods:   methods,
	})
}

// proxy is the host's end. The Remote has the query.
type proxy struct{ *bridge.Remote }

func (p proxy) Greet(ctx context.Context, name string) (string, error) {
	results, err := p.Call(ctx, "Greet", msgbuf.New().PackString(name))
	if err != nil {
		return "", err
	}
	return results.UnpackString(), results.End()
}

// methods is the plugin's end.
func methods(g Greeter) bridge.Methods {
	return bridge.Methods{"Greet": func(ctx context.Context, args, results *msgbuf.Buffer) error {
		name := args.UnpackString()
		if err := args.End(); err != nil {
			return err
		}
		greeting, err := g.Greet(ctx, name)
		results.PackString(greeting)
		return err
	}}
}

type french struct{}

func (french) RuntimeQuery(context.Context, string) (int, error)    { return 10, nil }
func (french) Greet(_ context.Context, name string) (string, error) { return "Bonjour, " + name, nil }

// TestMain stands in for the plugin's own executable.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "mca_greet_french" {
		Framework.Register("french", func(*mca.Params) Greeter { return french{} })
		plugin.Serve("greet", "french")
	}
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// A program bridges a framework of its own, and uses a component in a plugin.
func Example() {
	dir := must(os.MkdirTemp("", "plugins"))
	defer os.RemoveAll(dir)
	must(0, os.Symlink(must(os.Executable()), filepath.Join(dir, "mca_greet_french")))

	r := must(mca.New(mca.Isolated(), mca.Set("mca_base_plugin_path", dir), mca.Set("mca_base_plugin_timeout", "1m")))
	defer r.Close()
	ctx := context.Background()
	best := must(Framework.Query(ctx, r, "")).Offers[0]
	fmt.Println(must(best.Component.Greet(ctx, "le monde")))
	// Output: Bonjour, le monde
}

func TestTheManualQuotesTheExamples(t *testing.T) {
	testenv.Quotes(t, "../../docs/plugins.md", "example_test.go", "../../examples/plugins/mca_shmem_rundir/main.go")
}
