package mpi

import (
	"encoding"
	"encoding/gob"
	"fmt"
	"reflect"
)

// flawOf says why gob would lose a part of a value or never reach its end, if so.
func flawOf[T any](value T) string {
	in := inspection{seen: map[reflect.Type]bool{}, open: map[reflect.Type]bool{}, path: map[reference]bool{}}
	return in.inspect(reflect.ValueOf(&value).Elem(), 0)
}

func encodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[gob.GobEncoder]()) || pointer.Implements(reflect.TypeFor[encoding.BinaryMarshaler]())
}

// droppedField describes a field within a type that gob would silently leave
// out, if there is one.
func droppedField(t reflect.Type, seen map[reflect.Type]bool) string {
	if seen[t] || encodesItself(t) {
		return ""
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Map:
		return droppedField(t.Key(), seen) + droppedField(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return droppedField(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			switch kind := f.Type.Kind(); {
			case f.Name == "_":
			case !f.IsExported():
				return fmt.Sprintf("field %s of %s is not exported", f.Name, t)
			case kind == reflect.Chan || kind == reflect.Func:
				return fmt.Sprintf("field %s of %s is a %s", f.Name, t, kind)
			default:
				if found := droppedField(f.Type, seen); found != "" {
					return found
				}
			}
		}
	}
	return ""
}

// inspection finds what a value's type does not tell: its cycles, and the types in
// its interfaces.
type inspection struct {
	seen map[reflect.Type]bool // by droppedField
	open map[reflect.Type]bool
	path map[reference]bool
}

// reference identifies a pointer, a map or a slice.
type reference struct {
	typ     reflect.Type
	address uintptr
	length  int
}

// shallow is the depth down to which a walk spares itself the search for cycles.
const shallow = 100

// isOpen reports whether a type leads to an interface or to a recursive type.
func (in *inspection) isOpen(t reflect.Type) bool {
	open, known := in.open[t]
	if known {
		return open
	}
	in.open[t] = true // If it is met on the way, it is recursive.
	switch kind := t.Kind(); {
	case kind == reflect.Interface:
		open = true
	case encodesItself(t):
	case kind == reflect.Map:
		open = in.isOpen(t.Key()) || in.isOpen(t.Elem())
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array:
		open = in.isOpen(t.Elem())
	case kind == reflect.Struct:
		for f := range t.Fields() {
			open = open || in.isOpen(f.Type)
		}
	}
	in.open[t] = open
	return open
}

func (in *inspection) inspect(v reflect.Value, depth int) string {
	if flaw := droppedField(v.Type(), in.seen); flaw != "" {
		return flaw
	}
	return in.walk(v, depth)
}

func (in *inspection) walk(v reflect.Value, depth int) (flaw string) {
	if !v.IsValid() || !in.isOpen(v.Type()) {
		return ""
	}
	kind := v.Kind()
	if depth++; depth > shallow && (kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice) {
		r := reference{typ: v.Type(), address: v.Pointer()}
		if kind == reflect.Slice {
			r.length = v.Len()
		}
		if in.path[r] {
			return fmt.Sprintf("a %s in it contains itself", r.typ)
		}
		in.path[r] = true
		defer delete(in.path, r)
	}
	switch kind {
	case reflect.Interface:
		if !v.IsNil() {
			flaw = in.inspect(v.Elem(), depth)
		}
	case reflect.Pointer:
		flaw = in.walk(v.Elem(), depth)
	case reflect.Map:
		for entry := v.MapRange(); flaw == "" && entry.Next(); {
			if flaw = in.walk(entry.Key(), depth); flaw == "" {
				flaw = in.walk(entry.Value(), depth)
			}
		}
	case reflect.Struct:
		for i := 0; flaw == "" && i < v.NumField(); i++ {
			flaw = in.walk(v.Field(i), depth)
		}
	default:
		for i := 0; flaw == "" && i < v.Len(); i++ {
			flaw = in.walk(v.Index(i), depth)
		}
	}
	return flaw
}
