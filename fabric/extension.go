package fabric

import (
	"errors"
	"fmt"

	"github.com/gomca/gomca/internal/dl"
)

// Control sends a command that belongs to one provider (fi_control), with arg as
// the memory that its argument points to. The provider's header gives the layout,
// which the package cannot check. The standard commands have methods of their own.
func (o *object) Control(command int, arg []byte) error {
	return o.withBytes(arg, func(addr uintptr) error { return o.call(opControl, uintptr(command), addr) })
}

// withBytes calls f, locked, on a copy of b in C memory, and copies it back.
func (o *object) withBytes(b []byte, f func(addr uintptr) error) error {
	var mem arena
	defer mem.free()
	addr := mem.address(b)
	o.lock()
	defer o.unlock()
	err := f(addr)
	copy(b, dl.Slice[byte](addr, len(b)))
	return err
}

// Extension is a table of functions that belongs to one provider.
type Extension struct {
	owner *object
	name  string
	table uintptr
}

// OpenOps returns the provider's extension of the given name (fi_open_ops).
func (o *object) OpenOps(name string, flags Flags) (*Extension, error) {
	var mem arena
	defer mem.free()
	table, tableAddr := place(&mem, uintptr(0))
	err := o.locked(opOpenOps, mem.address([]byte(name)), uintptr(flags), tableAddr, 0)
	// Providers disagree on how to say that they do not know a name.
	if errors.Is(err, ErrInvalid) || err == nil && *table == 0 {
		err = o.fail(opOpenOps, errNoSys, "no extension %q", name)
	}
	if err != nil {
		return nil, err
	}
	return &Extension{owner: o, name: name, table: *table}, nil
}

// Call calls the function in word index of the table, and returns its result.
// Each argument is an [Object], a uint64, or a []byte that the function may read
// and write during the call. The provider's header gives the table's length and
// each signature, which the package cannot check.
func (x *Extension) Call(index int, args ...any) (int, error) {
	o, op := x.owner, &op{name: fmt.Sprintf("%s[%d]", x.name, index)}
	var mem arena
	defer mem.free()
	o.lock()
	defer o.unlock()
	if o.fid == 0 {
		return 0, o.fail(op, ErrClosed, "")
	}
	if index < 0 || len(args) > dl.MaxDirectArgs {
		return 0, o.fail(op, ErrInvalid, "a negative index, or more than %d arguments", dl.MaxDirectArgs)
	}
	fn := dl.Slice[dl.Func](x.table, index+1)[index]
	if fn == 0 {
		return 0, o.fail(op, errNoSys, "")
	}
	words := make([]uintptr, len(args))
	for i, arg := range args {
		var err error
		switch arg := arg.(type) {
		case Object:
			words[i], err = o.sibling(op, arg)
		case uint64:
			words[i] = uintptr(arg)
		case []byte:
			words[i] = mem.address(arg)
			defer copy(arg, dl.Slice[byte](words[i], len(arg)))
		default:
			err = o.fail(op, ErrInvalid, "argument %d is a %T", i, arg)
		}
		if err != nil {
			return 0, err
		}
	}
	return o.status(op, fn.Direct(words...))
}
