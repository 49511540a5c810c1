// Package pmi1 is the pmi component for launchers that speak PMI-1: mcarun,
// MPICH's hydra, and Slurm's "srun --mpi=pmi2". It is pure Go.
//
// The launcher passes a socket in PMI_FD, or an address in PMI_PORT. A value
// costs a request for every 690 bytes or so. If the launcher dies while the rank
// is in the job, the process exits with status 1.
package pmi1

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/pmiwire"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/pmi"
)

const priority = 50

func init() {
	pmi.Framework.Register("pmi1", func(*mca.Params) pmi.Component { return component{} }, mca.DefaultPriority(priority))
}

// taken is set once the connection, of which a process has one, is in use.
var taken atomic.Bool

type component struct{}

func (component) RuntimeQuery(context.Context, string) (int, error) {
	switch {
	case taken.Load():
		return 0, mca.Decline("this process has already joined its job")
	case os.Getenv("PMI_FD") != "":
		if _, err := inheritedSocket(); err != nil {
			return 0, mca.Decline("%w", err)
		}
	case os.Getenv("PMI_PORT") == "":
		return 0, mca.Decline("neither PMI_FD nor PMI_PORT is set")
	}
	return priority, nil
}

func (component) Open(ctx context.Context) (pmi.Module, error) {
	if taken.Swap(true) {
		return nil, errors.New("this process has already joined its job")
	}
	connect := inherit
	if os.Getenv("PMI_FD") == "" {
		connect = dial
	}
	c, rank, size, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	m, err := join(ctx, c, rank, size)
	if err != nil {
		c.stream.Close()
		return nil, err
	}
	return m, nil
}

func envInt(name string) (int, error) {
	n, err := strconv.Atoi(os.Getenv(name))
	if err != nil {
		return 0, fmt.Errorf("%s=%q is not an integer", name, os.Getenv(name))
	}
	return n, nil
}

// inheritedSocket checks PMI_FD. The child of a rank has the variable but not
// the socket, and may have opened something of its own under that number.
func inheritedSocket() (int, error) {
	fd, err := envInt("PMI_FD")
	if err != nil {
		return 0, err
	}
	flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0) // a closed one fails below
	if _, err := unix.Getpeername(fd); err != nil || flags&unix.FD_CLOEXEC != 0 {
		return 0, fmt.Errorf("PMI_FD=%d is not an inherited socket: a wrapper closed it, or this process is the child of a rank", fd)
	}
	return fd, nil
}

func inherit(context.Context) (c *conn, rank, size int, err error) {
	fd, fdErr := inheritedSocket()
	rank, rankErr := envInt("PMI_RANK")
	size, sizeErr := envInt("PMI_SIZE")
	if err := errors.Join(fdErr, rankErr, sizeErr); err != nil {
		return nil, 0, 0, err
	}
	unix.CloseOnExec(fd)
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, 0, 0, err
	}
	return newConn(os.NewFile(uintptr(fd), "PMI_FD"), pmi.ExitOrphan), rank, size, nil
}

// dial connects as "hydra -pmi-port" asks, and is told its rank and the size.
func dial(ctx context.Context) (c *conn, rank, size int, err error) {
	id, err := envInt("PMI_ID")
	if err != nil {
		return nil, 0, 0, err
	}
	stream, err := new(net.Dialer).DialContext(ctx, "tcp", os.Getenv("PMI_PORT"))
	if err != nil {
		return nil, 0, 0, err
	}
	c = newConn(stream, pmi.ExitOrphan)
	_, err = c.ask(ctx, pmiwire.Line("initack pmiid=%d", id), "initack")
	var debug int
	for _, setting := range []struct {
		name  string
		value *int
	}{{"size", &size}, {"rank", &rank}, {"debug", &debug}} {
		var reply pmiwire.Message
		if err == nil {
			reply, err = c.await(ctx, "set")
		}
		if err == nil {
			*setting.value, err = reply.Int(setting.name)
		}
	}
	if err != nil {
		stream.Close()
		return nil, 0, 0, fmt.Errorf("initack: %w", err)
	}
	return c, rank, size, nil
}
