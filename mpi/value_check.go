package mpi

import (
	"encoding"
	"encoding/gob"
	"fmt"
	"reflect"
	"slices"
)

func encodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[gob.GobEncoder]()) || pointer.Implements(reflect.TypeFor[encoding.BinaryMarshaler]())
}

func isInterface(t reflect.Type) bool { return t.Kind() == reflect.Interface }

// partsOf returns the types to which gob goes on from a type.
func partsOf(t reflect.Type) (parts []reflect.Type) {
	switch kind := t.Kind(); {
	case encodesItself(t):
	case kind == reflect.Map:
		parts = append(parts, t.Key(), t.Elem())
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array:
		parts = append(parts, t.Elem())
	case kind == reflect.Struct:
		for f := range t.Fields() {
			parts = append(parts, f.Type)
		}
	}
	return parts
}

// leadsTo reports whether a type or any of its parts, however deep, matches.
func leadsTo(t reflect.Type, matches func(reflect.Type) bool, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	return matches(t) || slices.ContainsFunc(partsOf(t), func(part reflect.Type) bool { return leadsTo(part, matches, seen) })
}

// isEndless reports whether a type's pointers lead round in a circle.
func isEndless(t reflect.Type) bool {
	var chain []reflect.Type
	for ; t.Kind() == reflect.Pointer && !slices.Contains(chain, t); t = t.Elem() {
		chain = append(chain, t)
	}
	return t.Kind() == reflect.Pointer
}

// droppedField describes a part of a type that gob would silently leave out, or follow for
// ever, if there is one.
func droppedField(t reflect.Type, seen map[reflect.Type]bool) string {
	if seen[t] {
		return ""
	}
	if seen[t] = true; encodesItself(t) {
		return ""
	} else if isEndless(t) {
		return fmt.Sprintf("%s points to nothing but itself", t)
	}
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
// its interfaces. It remembers the types that it has passed, and so may be used again
// until it finds a flaw.
type inspection struct {
	seen map[reflect.Type]bool // by droppedField
	open map[reflect.Type]bool
	path map[reference]bool
}

func newInspection() *inspection {
	return &inspection{seen: map[reflect.Type]bool{}, open: map[reflect.Type]bool{}, path: map[reference]bool{}}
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
	open = isInterface(t) || slices.ContainsFunc(partsOf(t), in.isOpen)
	in.open[t] = open
	return open
}

// inspect says why gob would lose a part of a value or never reach its end, if so.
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
