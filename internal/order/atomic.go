//go:build !amd64 || race

package order

import "sync/atomic"

// Release32 stores v after all earlier loads and stores.
func Release32(p *atomic.Uint32, v uint32) { p.Store(v) }

// Release64 stores v after all earlier loads and stores.
func Release64(p *atomic.Uint64, v uint64) { p.Store(v) }

// Do is the fence, which the stores above have been already.
func (*Fence) Do() {}
