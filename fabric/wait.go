package fabric

import (
	"context"
	"errors"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/dl"
)

const (
	// maxSleep bounds a sleep on a descriptor. Some providers lose a wake-up when
	// one goroutine makes progress while another is about to sleep, and some retry
	// connections only when they are called.
	maxSleep = 50 * time.Millisecond
	// Without a descriptor, a wait polls at intervals that double between these.
	minNap, maxNap = time.Microsecond, time.Millisecond
)

// Waitable is a [CQ], an [EQ], a [Counter] or a [WaitSet].
type Waitable interface {
	Object
	// FD returns the descriptor to sleep on, for a program with a loop of its own.
	FD() (int, error)

	waits() *waitable
}

type waitable struct {
	object
	fd       int       // the provider's, or -1
	sleepsOn *waitable // itself, or its wait set
	signaled bool
	spoiled  bool // asking the provider before a sleep would crash it
	sleepers map[*context.CancelCauseFunc]struct{}
}

func (w *waitable) waits() *waitable { return w }

// openWaitable opens a child whose attributes, at attr, have the two members
// that say how it is waited for.
func (o *object) openWaitable(child Waitable, op *op, attr uintptr, obj WaitObj, set *WaitSet, cObj *WaitObj, cSet *uintptr) error {
	w := child.waits()
	w.fab, w.fd, w.sleepsOn = o.fab, -1, w
	err := o.openWith(child, func(result uintptr) (err error) {
		*cObj = obj
		if set != nil {
			*cObj, w.sleepsOn = waitSet, &set.waitable
			if *cSet, err = o.sibling(op, set); err != nil {
				return err
			}
			w.hold(&set.object)
		} else if obj != WaitNone && obj != WaitFD {
			return o.fail(op, ErrInvalid, "wait object %d", obj)
		}
		return o.call(op, attr, result, 0)
	})
	if err != nil {
		return err
	}
	w.cleanups = append(w.cleanups, func() { w.wake(ErrClosed) })
	if set != nil {
		w.fd = set.fd
	} else if obj == WaitFD {
		fd, addr := place(&w.mem, int32(-1))
		if err := w.control("fi_control(FI_GETWAIT)", ctlGetWait, addr); err != nil || *fd < 0 {
			return errors.Join(o.fail(op, errNoSys, "no descriptor to wait on"), w.close())
		}
		w.fd = int(*fd)
	}
	return nil
}

// FD returns the descriptor to sleep on, for a program with a loop of its own
// (FI_GETWAIT). It remains the provider's. [Fabric.TryWait] must come before
// every sleep.
func (w *waitable) FD() (int, error) {
	op := &op{name: "fi_control(FI_GETWAIT)"}
	w.lock()
	defer w.unlock()
	switch {
	case w.fid == 0:
		return -1, w.fail(op, ErrClosed, "")
	case w.fd < 0:
		return -1, w.fail(op, errNoSys, "opened without WaitFD")
	}
	return w.fd, nil
}

// TryWait reports whether it is safe to sleep on the descriptors of the objects
// (fi_trywait). If it is not, read them and ask again.
func (f *Fabric) TryWait(objects ...Waitable) (bool, error) {
	f.lock()
	defer f.unlock()
	for _, o := range objects {
		if _, err := f.sibling(opTryWait, o); err != nil {
			return false, err
		}
		w := o.waits().sleepsOn
		if w.fd < 0 {
			return false, f.fail(opTryWait, errNoSys, "the %T was opened without WaitFD", w.self)
		}
		if w.spoiled {
			return false, f.fail(opTryWait, errNoSys, "an endpoint of the %T has been closed", w.self)
		}
		// An object's context is its own address, and so serves as an array of one.
		err := f.call(opTryWait, addressOf(&dl.At[cFid](w.fid).context), 1)
		if errors.Is(err, ErrAgain) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

func (w *waitable) wake(cause error) {
	for cancel := range w.sleepers {
		(*cancel)(cause)
	}
}

// wait calls ready until it reports true or fails, and sleeps in between. It is
// called without the lock.
func (w *waitable) wait(ctx context.Context, op *op, ready func() (bool, error)) error {
	parent := ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	file, err := w.enter(op, &cancel)
	if err != nil {
		return err
	}
	defer w.leave(&cancel)
	done := false
	check := func() bool {
		done, err = ready()
		done = done || err != nil
		return done
	}
	sleepErr := errors.ErrUnsupported
	if file != nil {
		sleepErr = w.sleep(ctx, file, check)
	}
	if errors.Is(sleepErr, errors.ErrUnsupported) {
		nap(ctx, check)
	} else if sleepErr != nil {
		return sleepErr
	}
	switch cause := context.Cause(ctx); {
	case done:
		return err
	case parent.Err() != nil:
		return parent.Err()
	case errors.Is(cause, ErrClosed):
		return w.fail(op, ErrClosed, "")
	default:
		return cause
	}
}

// enter registers a sleeper and returns its own copy of the descriptor, if any.
func (w *waitable) enter(op *op, cancel *context.CancelCauseFunc) (file *os.File, err error) {
	w.lock()
	defer w.unlock()
	if w.fid == 0 {
		return nil, w.fail(op, ErrClosed, "")
	}
	if w.signaled {
		w.signaled = false
		return nil, ErrSignaled
	}
	if w.fd >= 0 {
		fd, err := unix.FcntlInt(uintptr(w.fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return nil, w.fail(op, err, "copying the wait descriptor")
		}
		_ = unix.SetNonblock(fd, true) // cannot fail on an open descriptor
		file = os.NewFile(uintptr(fd), "libfabric wait object")
	}
	if w.sleepers == nil {
		w.sleepers = map[*context.CancelCauseFunc]struct{}{}
	}
	w.sleepers[cancel] = struct{}{}
	return file, nil
}

func (w *waitable) leave(cancel *context.CancelCauseFunc) {
	w.lock()
	defer w.unlock()
	delete(w.sleepers, cancel)
}

// sleep waits in the netpoller until check is true or ctx ends, and closes file.
func (w *waitable) sleep(ctx context.Context, file *os.File, check func() bool) error {
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	conn, err := file.SyscallConn()
	for done := false; err == nil && !done && ctx.Err() == nil; {
		var tryErr error
		if err = file.SetReadDeadline(time.Now().Add(maxSleep)); err != nil {
			break
		}
		err = conn.Read(func(uintptr) bool {
			if done = check(); done {
				return true
			}
			var safe bool
			if safe, tryErr = w.fab.TryWait(w); !safe {
				runtime.Gosched()
				return true
			}
			// Asking resets the descriptor, and a counter may have moved before that.
			done = check()
			return done
		})
		if errors.Is(err, os.ErrDeadlineExceeded) || err == nil {
			err = tryErr
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// nap polls until check is true or ctx ends.
func nap(ctx context.Context, check func() bool) {
	timer := time.NewTimer(maxNap)
	defer timer.Stop()
	for interval := minNap; !check(); interval = min(2*interval, maxNap) {
		timer.Reset(interval)
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
	}
}
