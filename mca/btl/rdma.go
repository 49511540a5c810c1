package btl

// RDMA is a module that reads and writes the memory of its peers without their
// help. The framework emulates, with frames, whatever a module lacks.
type RDMA interface {
	// Features says what Post can do. It does not change.
	Features() Features

	// Register opens memory to the module's peers until the registration is
	// closed. The memory is not empty, and is on the Go heap or mapped.
	Register(mem []byte) (Registration, error)

	// Post starts an operation, or returns false if there is no room for it now.
	// The module registers op.Local if it must, and splits what is too long. It
	// keeps op until it calls op.Done, which for a put means that the data is in
	// the peer's memory. Operations are not ordered, with each other or with
	// frames. The framework has checked the range.
	Post(op *Op) bool
}

// Features is a set of things that an [RDMA] module can do.
type Features uint8

// The features.
const (
	// CanPutGet stands for OpPut and OpGet.
	CanPutGet Features = 1 << iota
	// CanNotify means that a put can carry Op.Data, which the target's module
	// gives to [Sink.Notified] once the whole payload is in place.
	CanNotify
	// CanAtomics stands for OpFetchAdd, OpSwap and OpCompareSwap. They need be
	// atomic only among themselves, not with the target's processor.
	CanAtomics
	// CoherentAtomics means that they are atomic with that processor's too.
	CoherentAtomics
)

// Registration is memory that peers can reach.
type Registration interface {
	// Remote names the first byte, for a peer.
	Remote() Remote
	// Close is called when no peer uses the memory any more.
	Close() error
}

// Remote names registered memory. Byte i of it is at Address+i.
type Remote struct{ Address, Key uint64 }

// OpKind says what an [Op] does.
type OpKind uint8

// The operations. The atomic ones work on an aligned 64-bit integer.
const (
	OpPut OpKind = iota
	OpGet
	OpFetchAdd
	OpSwap
	OpCompareSwap
)

// Op is an operation on a peer's memory.
type Op struct {
	Kind   OpKind
	Rank   int
	Remote Remote
	// Local is the source of a put or the destination of a get. It may be empty
	// in a put that notifies.
	Local []byte
	// Notify makes a put carry Data.
	Notify bool
	// Data is the notification of a put, or the operand of an atomic operation.
	Data uint64
	// Compare is the value that OpCompareSwap expects.
	Compare uint64
	// Result receives the value that an atomic operation found.
	Result uint64
	Done   Completion
}

// Notified reports that a put with a notification has landed.
func (s *Sink) Notified(data uint64) {
	s.e.oneSided.notify(data&(1<<tagBits-1), data>>tagBits)
}
