package bridge

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// Serve is the main function of a plugin: it serves a component that is linked
// into the program, together with its framework's bridge. It exits when the host
// closes its registry or dies, having abandoned the objects still open.
func Serve(framework, component string) {
	if os.Getenv(handshake.MagicCookieKey) != handshake.MagicCookieValue {
		fatalf("this is a plugin: name it mca_%s_%s, and add its directory to the parameter mca_base_plugin_path", framework, component)
	}
	b, ok := served.Load(framework)
	if !ok {
		fatalf("the framework %s has no bridge (is an import missing?)", framework)
	}
	s := newServer(b.(*servable), framework, component)
	syscall.CloseOnExec(socketDirFD)

	// Once the host is gone, printing must not end the plugin before it has tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stderr := os.Stderr
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // the host never writes
		ended <- nil
	}()
	go func() {
		goplugin.Serve(&goplugin.ServeConfig{
			HandshakeConfig: handshake,
			Plugins:         goplugin.PluginSet{serviceName: newService(s)},
			Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: os.Stderr, DisableTime: true}),
			GRPCServer: func(opts []grpc.ServerOption) *grpc.Server {
				return grpc.NewServer(append(opts, grpc.MaxRecvMsgSize(2*largestMessage-1))...)
			},
		})
		os.Exit(1) // it could not listen, and has said why; a host never asks it to stop
	}()
	if sig := <-ended; sig != nil {
		fmt.Fprintln(stderr, "stopped by a signal:", sig)
	}

	time.AfterFunc(grace, exit)
	// The directory is gone already, unless the host died before it had connected.
	if dir, err := os.Readlink(fdPath(socketDirFD)); err == nil && strings.HasPrefix(filepath.Base(dir), socketDirPrefix) {
		_ = os.RemoveAll(dir)
	}
	s.abandon()
	exit()
}

// exit ends the plugin and, since the host may no longer be there to do it, the
// process group that the host made for it.
func exit() {
	if syscall.Getpgrp() == os.Getpid() {
		_ = syscall.Kill(0, syscall.SIGKILL)
	}
	os.Exit(0)
}

func fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", filepath.Base(os.Args[0]), fmt.Sprintf(format, args...))
	os.Exit(2)
}

// service offers a server to go-plugin and gRPC.
type service struct {
	goplugin.NetRPCUnsupportedPlugin
	server *server
	// restoreOutput undoes go-plugin's diversion of os.Stdout and os.Stderr into
	// a gRPC stream, which loses a plugin's last words.
	restoreOutput func()
}

func newService(s *server) *service {
	stdout, stderr := os.Stdout, os.Stderr
	return &service{server: s, restoreOutput: sync.OnceFunc(func() { os.Stdout, os.Stderr = stdout, stderr })}
}

func (s *service) GRPCServer(_ *goplugin.GRPCBroker, rpc *grpc.Server) error {
	rpc.RegisterService(&grpc.ServiceDesc{
		ServiceName: serviceName,
		Methods:     []grpc.MethodDesc{{MethodName: serviceMethod, Handler: s.handle}},
	}, nil)
	return nil
}

func (*service) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, rpc *grpc.ClientConn) (any, error) {
	return rpc, nil
}

func (s *service) handle(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) { //nolint:revive // gRPC fixes the order
	s.restoreOutput()
	var message wrapperspb.BytesValue
	if err := decode(&message); err != nil {
		return nil, err
	}
	answer, err := s.server.answer(ctx, message.Value)
	return wrapperspb.Bytes(answer), err
}
