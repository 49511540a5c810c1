//go:build !amd64

package order

import "unsafe"

// Pause belongs between two looks at a word that another core will write.
func Pause() {}

// Own starts to fetch the cache lines of n bytes at p, for writing.
func Own(unsafe.Pointer, int) {}

// Fetch starts to fetch the cache lines of n bytes at p, for reading.
func Fetch(unsafe.Pointer, int) {}
