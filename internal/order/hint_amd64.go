package order

import "unsafe"

// Pause belongs between two looks at a word that another core will write.
// Without it the processor runs ahead into many loads, all of which it must undo
// when the word changes, and a hand-over takes a third longer.
func Pause()

// Own starts to fetch the cache lines of n bytes at p, for writing.
//
//go:noescape
func Own(p unsafe.Pointer, n int)

// Fetch starts to fetch the cache lines of n bytes at p, for reading.
//
//go:noescape
func Fetch(p unsafe.Pointer, n int)
