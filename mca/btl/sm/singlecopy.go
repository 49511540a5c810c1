package sm

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/mca/msgbuf"
)

// process lets a peer check that a process id, which may be another namespace's,
// names this process for it too: the token must be at the address.
type process struct {
	pid     int
	address uint64
	token   []byte
}

var thisProcess = sync.OnceValue(func() process {
	token := []byte(rand.Text())
	return process{os.Getpid(), datatype.Address(token), token}
})

func (p process) pack(b *msgbuf.Buffer) { b.PackInt(p.pid).PackUint64(p.address).PackBytes(p.token) }

func unpackProcess(b *msgbuf.Buffer) process {
	return process{b.UnpackInt(), b.UnpackUint64(), b.UnpackBytes()}
}

func (p process) probe() error {
	found := make([]byte, len(p.token))
	if err := p.read(found, p.address); err != nil {
		return err
	}
	if !bytes.Equal(found, p.token) {
		return fmt.Errorf("process %d is not the peer", p.pid)
	}
	return nil
}

func (p process) read(dst []byte, address uint64) error {
	return os.NewSyscallError("process_vm_readv", p.copy(unix.SYS_PROCESS_VM_READV, dst, address))
}

func (p process) write(address uint64, src []byte) error {
	return os.NewSyscallError("process_vm_writev", p.copy(unix.SYS_PROCESS_VM_WRITEV, src, address))
}

// copy does not tell Go's scheduler, as a copy within the process would not. That would take
// a rank which loses its core meanwhile for blocked, and start other threads.
func (p process) copy(call uintptr, local []byte, address uint64) error {
	here, there := unix.Iovec{Base: &local[0], Len: uint64(len(local))}, unix.RemoteIovec{Base: uintptr(address), Len: len(local)}
	n, _, errno := unix.RawSyscall6(call, uintptr(p.pid), uintptr(unsafe.Pointer(&here)), 1, uintptr(unsafe.Pointer(&there)), 1, 0)
	switch {
	case errno != 0:
		return errno
	case int(n) < len(local):
		return io.ErrUnexpectedEOF
	}
	return nil
}

func (l *link) permitted() error {
	if !l.probed && l.refusal == nil {
		l.probed, l.refusal = true, l.process.probe()
	}
	return l.refusal
}

func (l *link) ReadPeer(dst []byte, address uint64) error {
	if err := l.permitted(); err != nil {
		return err
	}
	return l.process.read(dst, address)
}

func (l *link) WritePeer(address uint64, src []byte) error {
	if err := l.permitted(); err != nil {
		return err
	}
	return l.process.write(address, src)
}

// singleCopyAllowed says why sibling processes could not copy from each other.
func singleCopyAllowed() error {
	if err := thisProcess().probe(); err != nil {
		return fmt.Errorf("%w; a container needs a seccomp profile that allows the call", err)
	}
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // Without Yama there is no limit.
	if level := strings.TrimSpace(string(scope)); level != "" && level != "0" && (os.Geteuid() != 0 || level == "3") {
		return errors.New("kernel.yama.ptrace_scope is " + level + "; set it to 0")
	}
	return nil
}
