package shmem

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/mca/msgbuf"
)

// A Descriptor is all that a process needs to attach a segment. It is a plain
// value: assignment copies it, and it stays valid after a detach.
type Descriptor struct {
	// Component is the name of the component that made the segment.
	Component string
	// Size is the size in bytes that the creator asked for.
	Size int
	// Path is the file to map, for a segment that can be opened as one.
	Path string
	// ID is the component's own number for the segment. For a file it is zero, or
	// the inode's generation.
	ID int
	// Stamp tells the segment from others that had or will have its Path or ID.
	// For a file it is the inode number.
	Stamp uint64
}

// maxComponentName bounds the name in a packed descriptor.
const maxComponentName = 255

// Pack appends the descriptor to b, and returns b.
func (d Descriptor) Pack(b *msgbuf.Buffer) *msgbuf.Buffer {
	return b.PackString(d.Component).PackInt(d.Size).PackString(d.Path).PackInt(d.ID).PackUint64(d.Stamp)
}

// UnpackDescriptor consumes what [Descriptor.Pack] appended. On failure it
// returns the zero Descriptor, which nothing attaches, and b has the error.
func UnpackDescriptor(b *msgbuf.Buffer) Descriptor {
	d := Descriptor{
		Component: b.UnpackStringMax(maxComponentName),
		Size:      b.UnpackInt(),
		Path:      b.UnpackStringMax(unix.PathMax),
		ID:        b.UnpackInt(),
		Stamp:     b.UnpackUint64(),
	}
	if b.Err() != nil {
		return Descriptor{}
	}
	return d
}

// String gives the segment's size, component and place, for messages.
func (d Descriptor) String() string {
	if d.Path == "" {
		return fmt.Sprintf("%s segment %d (%d bytes)", d.Component, d.ID, d.Size)
	}
	return fmt.Sprintf("%s segment %s (%d bytes)", d.Component, d.Path, d.Size)
}
