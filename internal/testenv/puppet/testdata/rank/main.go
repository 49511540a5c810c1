// Rank is the program of package puppet.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/gomca/gomca/mpi"
)

var (
	ctx    = context.Background()
	world  *mpi.Comm
	window *mpi.Window[int64]
	sum    *mpi.Accumulator[int64]
)

// A command is a word and up to two numbers.
var commands = map[string]func(a, b int) (any, error){
	"transports": func(int, int) (any, error) {
		var names []string
		for rank := range world.Size() {
			names = append(names, world.Transport(rank))
		}
		return strings.Join(names, " "), nil
	},
	"neighbours": func(int, int) (any, error) {
		host, err := world.SplitByHost(ctx)
		if err != nil {
			return "", err
		}
		return host.Size(), host.Close()
	},
	"send": func(to, n int) (any, error) { return "", mpi.Send(ctx, world, noise(world.Rank(), n), to, 0) },
	"recv": func(from, n int) (any, error) {
		got := make([]byte, n)
		_, err := mpi.Recv(ctx, world, got, from, 0)
		return "", cmp.Or(err, check(got, from))
	},
	"exchange": exchange,
	"barrier":  func(int, int) (any, error) { return "", mpi.Barrier(ctx, world) },
	"close":    func(int, int) (any, error) { return "", world.Close() },

	"window": func(n, _ int) (_ any, err error) {
		if window, err = mpi.NewWindow[int64](ctx, world, n); err == nil {
			sum, err = window.Accumulator(ctx, mpi.Sum)
		}
		return "", err
	},
	"churn":   churn,
	"die":     dieInAccumulate,
	"count":   count,
	"deliver": deliver,
	"lock":    func(rank, _ int) (any, error) { return "", window.Lock(ctx, rank) },
	"share":   func(rank, _ int) (any, error) { return "", window.LockShared(ctx, rank) },
	"unlock":  func(rank, _ int) (any, error) { return "", window.Unlock(ctx, rank) },
	"add":     func(rank, offset int) (any, error) { return mpi.FetchAdd(ctx, window, 1, rank, offset) },
	"notice":  func(int, int) (any, error) { return window.WaitNotification(ctx) },
	"poll": func(rank, _ int) (_ any, err error) {
		for err == nil {
			_, err = mpi.FetchAdd(ctx, window, 0, rank, 0)
		}
		return "", err
	},
	"unwindow": func(int, int) (any, error) { return "", window.Close() },
}

func noise(rank, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(rank)}).Read(b)
	return b
}

func check(got []byte, from int) error {
	if !bytes.Equal(got, noise(from, len(got))) {
		return fmt.Errorf("wrong data from rank %d", from)
	}
	return nil
}

// exchange trades n bytes with every rank.
func exchange(n, _ int) (any, error) {
	me, size, got := world.Rank(), world.Size(), make([]byte, n)
	for shift := range size {
		from := (me + size - shift) % size
		if _, err := mpi.Sendrecv(ctx, world, noise(me, n), (me+shift)%size, 0, got, from, 0); err != nil {
			return "", err
		} else if err := check(got, from); err != nil {
			return "", err
		}
	}
	return "", nil
}

// churn makes and closes windows of n elements.
func churn(times, n int) (any, error) {
	for i := range int64(times) {
		w, err := mpi.NewWindow[int64](ctx, world, n)
		if err != nil {
			return "", err
		}
		err = cmp.Or(w.Put(ctx, []int64{i}, (world.Rank()+1)%world.Size(), n-1), w.Fence(ctx))
		if got := w.Local()[n-1]; err == nil && got != i {
			err = fmt.Errorf("window %d holds %d", i, got)
		}
		if err = cmp.Or(err, w.Close()); err != nil {
			return "", err
		}
	}
	return "", nil
}

// dieInAccumulate kills a rank while it adds to rank 0's part, and then has the
// others add to the same element.
func dieInAccumulate(victim, _ int) (any, error) {
	w, err := mpi.NewWindow[float64](ctx, world, 1)
	if err != nil {
		return "", err
	}
	add, err := w.Accumulator(ctx, func(dst, a, b []float64) {
		for world.Rank() == victim {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		mpi.Sum(dst, a, b)
	})
	if err != nil {
		return "", err
	}
	if world.Rank() != victim {
		_, _ = mpi.Recv(ctx, world, []byte{}, victim, 0) // It fails once the victim is dead.
	}
	err = add.Accumulate(ctx, []float64{1.5}, 0, 0)
	return w.Local()[0], err
}

// count has all ranks raise two of rank 0's elements: one twice a round by atomic
// operations, and one once a round under the lock.
func count(rounds, _ int) (any, error) {
	var err error
	value := make([]int64, 2)
	for i := 0; i < rounds && err == nil; i++ {
		_, err = mpi.FetchAdd(ctx, window, 1, 0, 0)
		err = cmp.Or(err, sum.Accumulate(ctx, []int64{1}, 0, 0), window.Lock(ctx, 0), window.Get(ctx, value[:1], 0, 1))
		value[0]++
		err = cmp.Or(err, window.Put(ctx, value[:1], 0, 1), window.Unlock(ctx, 0))
	}
	return value, cmp.Or(err, window.Fence(ctx), window.Get(ctx, value, 0, 0))
}

// deliver fills the next rank's part by a notifying put, and reads it back.
func deliver(int, int) (any, error) {
	next, data := (world.Rank()+1)%world.Size(), make([]int64, len(window.Local()))
	for i := range data {
		data[i] = int64(i + next)
	}
	if err := cmp.Or(window.Fence(ctx), window.PutNotify(ctx, data, next, 0, uint64(world.Rank()))); err != nil {
		return "", err
	}
	note, err := window.WaitNotification(ctx)
	for i, got := range window.Local() {
		if got != int64(i+world.Rank()) && err == nil {
			err = fmt.Errorf("element %d is %d", i, got)
		}
	}
	back := make([]int64, len(data))
	if err = cmp.Or(err, window.Fence(ctx), window.Get(ctx, back, next, 0)); err == nil && !slices.Equal(back, data) {
		err = errors.New("the get differs from the put")
	}
	return note, err
}

func main() {
	rank, err := strconv.Atoi(os.Getenv("PMI_RANK"))
	must(err)
	if os.Args[1] == "become" {
		var all [][]string
		must(json.Unmarshal([]byte(os.Args[2]), &all))
		program, err := exec.LookPath(all[rank][0])
		must(err)
		must(syscall.Exec(program, all[rank], os.Environ()))
	}

	conn, err := net.Dial("unix", os.Args[2])
	must(err)
	reply := func(result any, err error) {
		r := map[string]any{"Text": fmt.Sprint(result), "Lost": -1}
		if err != nil {
			r["Err"] = err.Error()
		}
		if lost, ok := errors.AsType[*mpi.PeerError](err); ok {
			r["Lost"] = lost.Rank
		}
		must(json.NewEncoder(conn).Encode(r))
	}
	reply(fmt.Sprint(rank, os.Getpid()), nil)
	world, err = mpi.Init(ctx)
	reply("", err)
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		var (
			name string
			a, b int
		)
		_, _ = fmt.Sscan(lines.Text(), &name, &a, &b) // The numbers are optional.
		reply(commands[name](a, b))
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
