package fabric

import (
	"math"
	"reflect"
)

// Number is a type that atomic operations work on.
type Number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 |
		~float32 | ~float64 | ~complex64 | ~complex128
}

var datatypes = [...]datatype{
	reflect.Int8: typeInt8, reflect.Uint8: typeUint8, reflect.Int16: typeInt16, reflect.Uint16: typeUint16,
	reflect.Int32: typeInt32, reflect.Uint32: typeUint32, reflect.Int64: typeInt64, reflect.Uint64: typeUint64,
	reflect.Float32: typeFloat32, reflect.Float64: typeFloat64,
	reflect.Complex64: typeComplex64, reflect.Complex128: typeComplex128,
}

func datatypeOf[T Number]() datatype { return datatypes[reflect.TypeFor[T]().Kind()] }

// AtomicClass is one of the three kinds of atomic call.
type AtomicClass uint8

// Classes of atomic call.
const (
	ClassWrite   AtomicClass = iota // Atomic and its forms
	ClassFetch                      // FetchAtomic and its forms
	ClassCompare                    // CompareAtomic and its forms
)

// includes reports whether op belongs to the class. Providers index tables by it.
func (c AtomicClass) includes(op AtomicOp) bool {
	if op >= AtomicCSwap {
		return c == ClassCompare && op <= AtomicMSwap
	}
	return op >= 0 && (c == ClassFetch || c == ClassWrite && op != AtomicRead)
}

// atomicLimits remembers an endpoint's answers, so that each post can be checked.
// Zero is "not asked, or not valid".
type atomicLimits [ClassCompare + 1][typeComplex128 + 1][AtomicMSwap + 1]int32

// AtomicValid returns the most elements of T that one call of the class can apply
// op to (fi_atomicvalid, fi_fetch_atomicvalid and fi_compare_atomicvalid). If the
// endpoint cannot, the error matches [errors.ErrUnsupported].
func AtomicValid[T Number](e *Endpoint, class AtomicClass, op AtomicOp) (int, error) {
	e.lock()
	defer e.unlock()
	return e.atomicLimit(class, datatypeOf[T](), op)
}

func (e *Endpoint) atomicLimit(class AtomicClass, typ datatype, aop AtomicOp) (int, error) {
	if !class.includes(aop) {
		return 0, e.fail(opAtomicValid, errNotSupp, "operation %d in class %d", aop, class)
	}
	if e.atomics == nil {
		e.atomics = new(atomicLimits)
	}
	limit := &e.atomics[class][typ][aop]
	if *limit == 0 || e.fid == 0 {
		query := [...]*op{opAtomicValid, opFetchValid, opCompareValid}[class]
		if e.fid != 0 && e.info.Caps&CapAtomic == 0 {
			return 0, e.fail(query, errNoSys, "the endpoint was opened without the capability")
		}
		var mem arena
		defer mem.free()
		count, countAddr := place(&mem, uint64(0))
		if err := e.call(query, uintptr(typ), uintptr(aop), countAddr); err != nil {
			return 0, err
		}
		*limit = int32(min(*count, math.MaxInt32))
	}
	return int(*limit), nil
}

// QueryAtomic is [AtomicValid] for a domain, before any endpoint is open
// (fi_query_atomic).
func QueryAtomic[T Number](d *Domain, class AtomicClass, op AtomicOp) (int, error) {
	if !class.includes(op) {
		return 0, d.fail(opQueryAtomic, errNotSupp, "operation %d in class %d", op, class)
	}
	var mem arena
	defer mem.free()
	attr, addr := place(&mem, cAtomicAttr{})
	flags := [...]Flags{0, flagFetchAtomic, flagCompareAtomic}[class]
	err := d.locked(opQueryAtomic, uintptr(datatypeOf[T]()), uintptr(op), addr, uintptr(flags))
	return int(min(attr.count, math.MaxInt32)), err
}
