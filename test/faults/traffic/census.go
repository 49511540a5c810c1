package traffic

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
)

// Census counts what a rank's process holds.
type Census struct {
	Rank                              int
	Heap, Resident                    int // bytes
	Goroutines, Descriptors, Segments int
}

// TakeCensus collects the garbage first.
func TakeCensus(rank int) Census {
	debug.FreeOSMemory()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/proc/self/fd") // A count of zero shows the failure.
	mappings, _ := os.ReadFile("/proc/self/maps")
	pages, _ := os.ReadFile("/proc/self/statm")
	var size, resident int
	_, _ = fmt.Sscan(string(pages), &size, &resident)
	return Census{
		Rank: rank, Heap: int(memory.HeapAlloc), Resident: resident * os.Getpagesize(),
		Goroutines: runtime.NumGoroutine(), Descriptors: len(descriptors), Segments: bytes.Count(mappings, []byte(" rw-s ")),
	}
}

// String returns a line of JSON.
func (c Census) String() string {
	line, _ := json.Marshal(c) // Integers cannot fail.
	return string(line)
}
