package bridge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/msgbuf"
)

// grace is how long a plugin has for tidying up before it is killed.
const grace = 700 * time.Millisecond

// A conn is the host's end of a plugin.
type conn struct {
	executable
	settings *settings
	errors   []error // the framework's sentinels

	process *process
	client  *goplugin.Client
	rpc     *grpc.ClientConn

	// life ends when the host gives the plugin up, and its cause says why.
	life   context.Context
	giveUp context.CancelCauseFunc
	// failure ends the plugin after something has gone wrong, and explains.
	failure func() error
}

// connect starts a plugin and has it describe itself, or leaves nothing running.
func connect(ctx context.Context, s *settings, e executable, sentinels []error) (*conn, description, error) {
	path, err := trustedPath(e.path)
	if err != nil {
		return nil, description{}, err
	}
	dir, err := newSocketDir()
	if err != nil {
		return nil, description{}, err
	}
	defer dir.remove()

	c := &conn{executable: e, settings: s, errors: sentinels}
	c.life, c.giveUp = context.WithCancelCause(context.Background())
	c.failure = sync.OnceValue(c.diagnose)
	if err := c.dial(path, dir); err != nil {
		return nil, description{}, err
	}
	about, err := c.describe(ctx)
	if err != nil {
		c.close()
		return nil, description{}, err
	}
	return c, about, nil
}

func (c *conn) dial(path string, dir socketDir) error {
	var deadline *time.Timer
	c.client = goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig:  handshake,
		Plugins:          goplugin.PluginSet{},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Logger:           hclog.NewNullLogger(),
		StartTimeout:     math.MaxInt64, // the deadline covers connecting too
		UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: dir.Name()},
		RunnerFunc: func(_ hclog.Logger, cmd *exec.Cmd, _ string) (runner.Runner, error) {
			c.process = newProcess(path, c.path, dir, cmd.Env, c.settings.Logger())
			deadline = c.deadline(c.settings.timeout, "start")
			return c.process, nil
		},
	})
	protocol, err := c.client.Client()
	if deadline != nil {
		deadline.Stop()
	}
	switch {
	case err == nil:
		c.rpc = protocol.(*goplugin.GRPCClient).Conn
		return nil
	case c.process == nil || c.process.ID() == "":
		return err
	case c.process.shaken.Load() && c.client.NegotiatedVersion() != protocolVersion:
		c.giveUp(fmt.Errorf("it speaks another protocol, so rebuild it with this program's gomca: %w", err))
	}
	return c.failure()
}

// deadline kills the plugin if the timer is not stopped in time.
func (c *conn) deadline(limit *mca.Param[time.Duration], what string) *time.Timer {
	return time.AfterFunc(limit.Get(), func() {
		c.giveUp(fmt.Errorf("%w: it did not %s within %v (%s)", os.ErrDeadlineExceeded, what, limit.Get(), limit.Name()))
		c.process.expire()
	})
}

func (c *conn) describe(ctx context.Context) (description, error) {
	results, err := c.call(ctx, c.settings.timeout, request{method: methodDescribe})
	if err != nil {
		return description{}, err
	}
	about := unpackDescription(results)
	if err := results.End(); err != nil {
		return about, err
	}
	if about.framework != c.framework || about.component != c.component {
		return about, fmt.Errorf("it serves %s %s, so its name must be mca_%[1]s_%[2]s", about.framework, about.component)
	}
	return about, nil
}

// call makes one call, which the plugin must answer within limit, unless that is nil.
func (c *conn) call(ctx context.Context, limit *mca.Param[time.Duration], req request) (*msgbuf.Buffer, error) {
	req.requested = mca.Requested(ctx)
	message, err := req.pack().Bytes()
	if err != nil {
		return nil, err
	}
	largest := c.settings.maxMessage
	if len(message) > largest.Get() {
		return nil, fmt.Errorf("%s: a request of %d bytes exceeds %s, which is %d", req.method, len(message), largest.Name(), largest.Get())
	}
	if limit != nil {
		defer c.deadline(limit, "answer "+req.method).Stop()
	}
	// Only the end of ctx goes to the plugin. Its deadline could pass there first.
	rpcCtx, cancel := context.WithCancel(c.life)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()

	var answer wrapperspb.BytesValue
	switch err := c.rpc.Invoke(rpcCtx, "/"+serviceName+"/"+serviceMethod, wrapperspb.Bytes(message), &answer, grpc.MaxCallRecvMsgSize(largest.Get())); {
	case err == nil:
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case status.Code(err) == codes.ResourceExhausted:
		return nil, fmt.Errorf("%s: the reply exceeds %s, which is %d", req.method, largest.Name(), largest.Get())
	default:
		if code := status.Code(err); code != codes.Unavailable && code != codes.Canceled {
			c.giveUp(err)
		}
		return nil, c.failure()
	}

	rep, err := unpackReply(answer.Value, c.errors)
	if err != nil {
		return nil, fmt.Errorf("%s: the plugin's reply: %w", req.method, err)
	}
	for _, notice := range rep.notices {
		c.settings.Warnf("%s", notice)
	}
	if rep.detail != "" {
		mca.Detail(ctx, "%s", rep.detail)
	}
	return rep.results, rep.err
}

func (c *conn) diagnose() error {
	if c.life.Err() != nil {
		c.process.lifeline.Close() // asks it to tidy up and exit
	}
	if c.process.exitsWithin(grace) {
		c.giveUp(fmt.Errorf("the plugin ended (%v)", c.process.cmd.ProcessState))
	}
	c.giveUp(errors.New("the plugin stopped serving")) // only the first cause counts
	c.client.Kill()
	return c.process.explain(context.Cause(c.life))
}

// close ends the plugin and all that it started, in bounded time.
func (c *conn) close() {
	c.giveUp(fmt.Errorf("the plugin's registry is closed: %w", fs.ErrClosed))
	_ = c.failure()
}
