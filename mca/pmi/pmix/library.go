//go:build !mcalite

package pmix

import (
	"bytes"
	"fmt"
	"structs"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/gomca/gomca/internal/dl"
)

// Constants of pmix_common.h. TestABI compares them, and the structs, with it.
const (
	typeBool          = 1
	typeUint32        = 14
	typeByteObject    = 27
	scopeGlobal       = 3
	rankWildcard      = 0xfffffffe
	errLostConnection = -61

	keyJobSize     = "pmix.job.size"
	keyCollectData = "pmix.collect"
)

// proc is pmix_proc_t.
type proc struct {
	_         structs.HostLayout
	namespace [256]byte
	rank      uint32
}

func (p proc) withRank(rank uint32) proc {
	p.rank = rank
	return p
}

// value is pmix_value_t. A number lies in the low bytes of data, and a byte
// object is data and size.
type value struct {
	_    structs.HostLayout
	kind uint16
	data uintptr
	size uintptr
	_    uintptr
}

// info is pmix_info_t.
type info struct {
	_     structs.HostLayout
	key   [512]byte
	flags uint32
	value value
}

func flag(key string) *info {
	i := &info{value: value{kind: typeBool, data: 1}}
	copy(i.key[:], key)
	return i
}

// library is the client's side of libpmix.
type library struct {
	name                                           string
	init, finalize, abort, put, commit, fence, get dl.Func
	valueDestruct, errorString, registerHandler    dl.Func
}

func load(name string, others ...string) (*library, error) {
	so, err := dl.Open(name, others...)
	if err != nil {
		return nil, err
	}
	lib := &library{name: so.Name()}
	for _, f := range []struct {
		symbol string
		into   *dl.Func
	}{
		{"PMIx_Init", &lib.init}, {"PMIx_Finalize", &lib.finalize}, {"PMIx_Abort", &lib.abort},
		{"PMIx_Put", &lib.put}, {"PMIx_Commit", &lib.commit}, {"PMIx_Fence", &lib.fence}, {"PMIx_Get", &lib.get},
		{"PMIx_Value_destruct", &lib.valueDestruct}, {"PMIx_Error_string", &lib.errorString},
		{"PMIx_Register_event_handler", &lib.registerHandler},
	} {
		if *f.into, err = so.Func(f.symbol); err != nil {
			return nil, err
		}
	}
	return lib, nil
}

func (l *library) check(function string, result uintptr) error {
	if status := int32(result); status != 0 {
		return fmt.Errorf("%s: %s (%d)", function, dl.GoString(l.errorString.Call(result)), status)
	}
	return nil
}

// Init connects to the launcher and returns this process's name.
func (l *library) Init() (self proc, err error) {
	dl.KeepSignals(func() {
		err = l.check("PMIx_Init", l.init.Call(uintptr(unsafe.Pointer(&self)), 0, 0))
	})
	return self, err
}

// OnLostConnection has the library's thread call f if the launcher goes away. It
// is never told that the event was handled, so the process must then end.
func (l *library) OnLostConnection(f func()) error {
	code := int32(errLostConnection)
	result := l.registerHandler.Call(uintptr(unsafe.Pointer(&code)), 1, 0, 0, purego.NewCallback(f), 0, 0)
	if int32(result) >= 0 { // the handler's number
		return nil
	}
	return l.check("PMIx_Register_event_handler", result)
}

func (l *library) Finalize() error { return l.check("PMIx_Finalize", l.finalize.Call(0, 0)) }

func (l *library) Abort(code int) error {
	message := dl.CString("a rank aborted the job")
	defer dl.Free(message)
	return l.check("PMIx_Abort", l.abort.Call(uintptr(code), message, 0, 0))
}

func (l *library) Put(key string, data []byte) error {
	cKey, v := dl.CString(key), &value{kind: typeByteObject, data: dl.CBytes(data), size: uintptr(len(data))}
	defer dl.Free(cKey)
	defer dl.Free(v.data)
	return l.check("PMIx_Put", l.put.Call(scopeGlobal, cKey, uintptr(unsafe.Pointer(v))))
}

// CommitAndFence brings what every rank has put to every host.
func (l *library) CommitAndFence() error {
	if err := l.check("PMIx_Commit", l.commit.Call()); err != nil {
		return err
	}
	return l.check("PMIx_Fence", l.fence.Call(0, 0, uintptr(unsafe.Pointer(flag(keyCollectData))), 1))
}

// lookUp passes use a value of the given kind, which is valid during the call.
// If the key is missing, the library waits for it.
func (l *library) lookUp(owner proc, key string, kind uint16, use func(*value)) error {
	cKey := dl.CString(key)
	defer dl.Free(cKey)
	var found uintptr
	result := l.get.Call(uintptr(unsafe.Pointer(&owner)), cKey, 0, 0, uintptr(unsafe.Pointer(&found)))
	if err := l.check("PMIx_Get", result); err != nil {
		return err
	}
	defer dl.Free(found)
	defer l.valueDestruct.Call(found)
	v := dl.At[value](found)
	if v.kind != kind {
		return fmt.Errorf("PMIx_Get: %s has type %d, not %d", key, v.kind, kind)
	}
	use(v)
	return nil
}

func (l *library) JobSize(self proc) (size int, err error) {
	err = l.lookUp(self.withRank(rankWildcard), keyJobSize, typeUint32, func(v *value) { size = int(uint32(v.data)) })
	return size, err
}

// Bytes returns what Put was given.
func (l *library) Bytes(owner proc, key string) (data []byte, err error) {
	err = l.lookUp(owner, key, typeByteObject, func(v *value) {
		data = bytes.Clone(dl.Slice[byte](v.data, int(v.size)))
	})
	return data, err
}
