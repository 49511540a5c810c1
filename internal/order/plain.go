//go:build amd64 && !race

package order

import (
	"sync/atomic"
	"unsafe"
)

// Release32 stores v after all earlier loads and stores.
func Release32(p *atomic.Uint32, v uint32) { *(*uint32)(unsafe.Pointer(p)) = v }

// Release64 stores v after all earlier loads and stores.
func Release64(p *atomic.Uint64, v uint64) { *(*uint64)(unsafe.Pointer(p)) = v }

// Do is the fence.
func (f *Fence) Do() { f.word.Store(0) }
