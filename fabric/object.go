package fabric

import (
	"fmt"
	"slices"

	"github.com/gomca/gomca/internal/dl"
)

// Object is anything that has been opened: what C calls a fid.
type Object interface {
	// Close closes the object, and first all that was opened under it
	// (fi_close). It fails with [ErrBusy] while another object is bound to it.
	Close() error

	base() *object
}

// An object is the part that all fids share. The lock of its fabric guards it,
// and lower-case methods expect that lock to be held.
type object struct {
	fab      *Fabric
	self     Object
	fid      uintptr // zero once closed
	parent   *object
	children map[*object]struct{}
	holds    []*object // what must stay open while this is
	users    int       // objects and operations that hold this one
	mem      arena     // C memory that the provider may refer to until the close
	cleanups []func()  // run after the close
}

func (o *object) base() *object { return o }

func (o *object) lock()   { o.fab.mu.Lock() }
func (o *object) unlock() { o.fab.mu.Unlock() }

func (o *object) fail(op *op, cause error, format string, args ...any) error {
	return &Error{Provider: o.fab.provider, Op: op.name, Err: cause, Detail: fmt.Sprintf(format, args...)}
}

// function finds the function behind op, or returns zero. Every call into a provider
// passes here, which is what keeps a closed object, an absent or short table and an
// empty slot from being called.
func (o *object) function(op *op) dl.Func {
	const word = 8
	if o.fid != 0 {
		if table := *dl.At[uintptr](o.fid + op.offset); table != 0 && *dl.At[uintptr](table) > op.slot*word {
			return *dl.At[dl.Func](table + op.slot*word)
		}
	}
	return 0
}

// missing says why there is no function.
func (o *object) missing(op *op) error {
	if o.fid == 0 {
		return o.fail(op, ErrClosed, "")
	}
	return o.fail(op, errNoSys, "")
}

func (o *object) lookup(op *op) (dl.Func, error) {
	if fn := o.function(op); fn != 0 {
		return fn, nil
	}
	return 0, o.missing(op)
}

// status turns what a provider returned into a count or an error. Some functions
// return int and others ssize_t, and no count or error needs more than 32 bits.
func (o *object) status(op *op, result uintptr) (int, error) {
	n := int32(result)
	switch {
	case n >= 0:
		return int(n), nil
	case Errno(-n) == ErrAgain:
		return 0, ErrAgain
	}
	return 0, o.fail(op, Errno(-n), "")
}

// raw calls op with the object itself as the first argument.
func (o *object) raw(op *op, args ...uintptr) (uintptr, error) {
	fn, err := o.lookup(op)
	if err != nil {
		return 0, err
	}
	var all [dl.MaxDirectArgs]uintptr
	all[0] = o.fid
	return fn.Direct(all[:1+copy(all[1:], args)]...), nil
}

// count is raw for a function that returns a count or an error.
func (o *object) count(op *op, args ...uintptr) (int, error) {
	result, err := o.raw(op, args...)
	if err != nil {
		return 0, err
	}
	return o.status(op, result)
}

// call is raw for a function that returns zero or an error.
func (o *object) call(op *op, args ...uintptr) error {
	_, err := o.count(op, args...)
	return err
}

// locked is call for a caller that does not hold the lock.
func (o *object) locked(op *op, args ...uintptr) error {
	o.lock()
	defer o.unlock()
	return o.call(op, args...)
}

// control is fi_control, with errors that name the C function it stands for.
func (o *object) control(name string, command, arg uintptr) error {
	named := *opControl
	named.name = name
	return o.call(&named, command, arg)
}

// open makes child by calling op with args, then a place for the new fid, then a
// null context, which is how nearly every object comes to be. On failure it
// frees what the child had been given.
func (o *object) open(child Object, op *op, args ...uintptr) error {
	return o.openWith(child, func(result uintptr) error { return o.call(op, append(args, result, 0)...) })
}

func (o *object) openWith(child Object, create func(result uintptr) error) error {
	c := child.base()
	fid, fidAddr := place(&c.mem, uintptr(0))
	if err := create(fidAddr); err != nil {
		c.release()
		return err
	}
	c.fab, c.self, c.fid = o.fab, child, *fid
	c.moveUnder(o)
	o.fab.objects[c.fid] = child
	// Poll sets report an object by its context.
	dl.At[cFid](c.fid).context = c.fid
	return nil
}

func (o *object) moveUnder(parent *object) {
	if o.parent != nil {
		delete(o.parent.children, o)
	}
	if parent.children == nil {
		parent.children = map[*object]struct{}{}
	}
	o.parent, parent.children[o] = parent, struct{}{}
}

// cInfo converts info, for as long as the object is open.
func (o *object) cInfo(lib *Library, info *Info) uintptr {
	addr := lib.toC(info)
	o.cleanups = append(o.cleanups, func() { lib.freeInfo.Direct(addr) })
	return addr
}

// hold keeps other open until o is closed.
func (o *object) hold(other *object) {
	o.holds = append(o.holds, other)
	other.users++
}

// sibling returns the fid of an object that is to be passed to op of o.
func (o *object) sibling(op *op, other Object) (uintptr, error) {
	switch b := other.base(); {
	case b.fab != o.fab:
		return 0, o.fail(op, errDomain, "the %T belongs to another fabric", other)
	case b.fid == 0:
		return 0, o.fail(op, ErrClosed, "the %T", other)
	default:
		return b.fid, nil
	}
}

// bindOnly is fi_bind, without the hold.
func (o *object) bindOnly(other Object, flags Flags) error {
	fid, err := o.sibling(opBind, other)
	if err != nil {
		return err
	}
	return o.call(opBind, fid, uintptr(flags))
}

func (o *object) bind(other Object, flags Flags) error {
	err := o.bindOnly(other, flags)
	if err == nil {
		o.hold(other.base())
	}
	return err
}

// Close closes the object, and first all that was opened under it (fi_close).
// It fails with [ErrBusy] while another object is bound to this one.
func (o *object) Close() error {
	o.lock()
	defer o.unlock()
	if o.users > 0 && o.fid != 0 {
		return o.fail(opClose, ErrBusy, "%d objects or operations still use the %T", o.users, o.self)
	}
	return o.close()
}

func (o *object) close() error {
	for len(o.children) > 0 {
		if err := o.nextToClose().close(); err != nil {
			return err
		}
	}
	if e, ok := o.self.(*Endpoint); ok {
		e.prepareToClose()
	}
	if err := o.call(opClose); err != nil {
		return err
	}
	delete(o.fab.objects, o.fid)
	if o.parent != nil {
		delete(o.parent.children, o)
	}
	o.fid = 0
	o.release()
	return nil
}

// nextToClose picks a child that nothing holds. If all are held, they are regions
// bound to o, held by operations that will end with it.
func (o *object) nextToClose() (next *object) {
	for next = range o.children {
		if next.users == 0 {
			break
		}
	}
	return next
}

func (o *object) release() {
	for _, held := range o.holds {
		held.users--
	}
	for _, cleanup := range slices.Backward(o.cleanups) {
		cleanup()
	}
	o.holds, o.cleanups = nil, nil
	o.mem.free()
}
