package shmem

import (
	"errors"
	"fmt"
	"sync/atomic"
)

// A Segment is one mapping of shared memory. Its methods are safe for
// concurrent use, and all may be called more than once.
type Segment struct {
	manager    *Manager
	module     Module
	descriptor Descriptor
	created    bool
	memory     atomic.Pointer[[]byte] // the module's whole mapping; nil once detached
}

// Bytes returns the segment's memory, which starts on a page boundary and has
// the size that the creator asked for, or nil once the segment is detached.
// Touching the memory after that crashes the program. It is outside Go's heap,
// so it must not hold pointers.
func (s *Segment) Bytes() []byte {
	if memory := s.memory.Load(); memory != nil {
		return (*memory)[:s.descriptor.Size:s.descriptor.Size]
	}
	return nil
}

// Descriptor returns what another process needs to attach the segment.
func (s *Segment) Descriptor() Descriptor { return s.descriptor }

// Unlink lets the segment end with its last mapping; all mappings stay valid.
// The creator should call it as soon as everyone has attached, since from then
// on no crash can leave anything behind. After the manager's Close it does nothing.
func (s *Segment) Unlink() error {
	s.manager.life.RLock()
	defer s.manager.life.RUnlock()
	if s.manager.closed {
		return nil
	}
	return s.wrap("unlink", s.module.Unlink(s.descriptor))
}

// Detach unmaps the segment from this process, without unlinking it.
func (s *Segment) Detach() error {
	s.manager.life.RLock()
	defer s.manager.life.RUnlock()
	return s.detach()
}

func (s *Segment) detach() error {
	memory := s.memory.Swap(nil)
	if memory == nil {
		return nil
	}
	s.manager.mu.Lock()
	delete(s.manager.attached, s)
	s.manager.mu.Unlock()
	return s.wrap("detach", s.module.Detach(*memory))
}

// Close detaches the segment, and also unlinks it if it came from Create or
// CreateNameless.
func (s *Segment) Close() error {
	if s.created {
		return errors.Join(s.Unlink(), s.Detach())
	}
	return s.Detach()
}

func (s *Segment) wrap(op string, err error) error {
	if err != nil {
		return fmt.Errorf("shmem: %s %v: %w", op, s.descriptor, err)
	}
	return nil
}
