package fabric

// Every constant in this file names its C counterpart first in its comment, and
// a test compares the two.

// Caps is a set of capabilities, as in fi_getinfo(3).
type Caps uint64

// Capabilities.
const (
	CapMsg          Caps = 1 << 1  // FI_MSG
	CapRMA          Caps = 1 << 2  // FI_RMA
	CapTagged       Caps = 1 << 3  // FI_TAGGED
	CapAtomic       Caps = 1 << 4  // FI_ATOMIC
	CapMulticast    Caps = 1 << 5  // FI_MULTICAST
	CapRead         Caps = 1 << 8  // FI_READ
	CapWrite        Caps = 1 << 9  // FI_WRITE
	CapRecv         Caps = 1 << 10 // FI_RECV
	CapSend         Caps = 1 << 11 // FI_SEND
	CapRemoteRead   Caps = 1 << 12 // FI_REMOTE_READ
	CapRemoteWrite  Caps = 1 << 13 // FI_REMOTE_WRITE
	CapMultiRecv    Caps = 1 << 16 // FI_MULTI_RECV
	CapFence        Caps = 1 << 21 // FI_FENCE
	CapSourceErr    Caps = 1 << 50 // FI_SOURCE_ERR
	CapLocalComm    Caps = 1 << 51 // FI_LOCAL_COMM
	CapRemoteComm   Caps = 1 << 52 // FI_REMOTE_COMM
	CapSharedAV     Caps = 1 << 53 // FI_SHARED_AV
	CapRMAEvent     Caps = 1 << 56 // FI_RMA_EVENT
	CapSource       Caps = 1 << 57 // FI_SOURCE
	CapNamedRxCtx   Caps = 1 << 58 // FI_NAMED_RX_CTX
	CapDirectedRecv Caps = 1 << 59 // FI_DIRECTED_RECV
)

// Flags modify an operation or a binding, and describe a completion.
type Flags uint64

// Flags that say what kind of operation completed. Those from FlagRead to
// FlagRemoteWrite also say what a binding covers.
const (
	FlagMsg         Flags = 1 << 1  // FI_MSG
	FlagRMA         Flags = 1 << 2  // FI_RMA
	FlagTagged      Flags = 1 << 3  // FI_TAGGED
	FlagAtomic      Flags = 1 << 4  // FI_ATOMIC
	FlagRead        Flags = 1 << 8  // FI_READ
	FlagWrite       Flags = 1 << 9  // FI_WRITE
	FlagRecv        Flags = 1 << 10 // FI_RECV
	FlagSend        Flags = 1 << 11 // FI_SEND
	FlagTransmit    Flags = 1 << 11 // FI_TRANSMIT
	FlagRemoteRead  Flags = 1 << 12 // FI_REMOTE_READ
	FlagRemoteWrite Flags = 1 << 13 // FI_REMOTE_WRITE
)

// Flags of operations.
const (
	FlagMulticast        Flags = 1 << 5  // FI_MULTICAST
	FlagMultiRecv        Flags = 1 << 16 // FI_MULTI_RECV
	FlagRemoteCQData     Flags = 1 << 17 // FI_REMOTE_CQ_DATA
	FlagMore             Flags = 1 << 18 // FI_MORE
	FlagPeek             Flags = 1 << 19 // FI_PEEK
	FlagFence            Flags = 1 << 21 // FI_FENCE
	FlagCompletion       Flags = 1 << 24 // FI_COMPLETION
	FlagInject           Flags = 1 << 25 // FI_INJECT
	FlagInjectComplete   Flags = 1 << 26 // FI_INJECT_COMPLETE
	FlagTransmitComplete Flags = 1 << 27 // FI_TRANSMIT_COMPLETE
	FlagDeliveryComplete Flags = 1 << 28 // FI_DELIVERY_COMPLETE
	FlagCommitComplete   Flags = 1 << 30 // FI_COMMIT_COMPLETE
	FlagMatchComplete    Flags = 1 << 31 // FI_MATCH_COMPLETE
	FlagDiscard          Flags = 1 << 58 // FI_DISCARD
	FlagClaim            Flags = 1 << 59 // FI_CLAIM
)

// Flags of single calls.
const (
	FlagNumericHost         Flags = 1 << 55 // FI_NUMERICHOST, for GetInfo
	FlagSource              Flags = 1 << 57 // FI_SOURCE, for GetInfo
	FlagRMAEvent            Flags = 1 << 56 // FI_RMA_EVENT, for registration
	FlagSelectiveCompletion Flags = 1 << 59 // FI_SELECTIVE_COMPLETION, for binding a CQ
	FlagSymmetric           Flags = 1 << 59 // FI_SYMMETRIC, for opening an AV

	flagTrigger       Flags = 1 << 20 // FI_TRIGGER
	flagFetchAtomic   Flags = 1 << 58 // FI_FETCH_ATOMIC
	flagCompareAtomic Flags = 1 << 59 // FI_COMPARE_ATOMIC
)

// Access says what a memory region may be used for.
type Access uint64

// Kinds of access.
const (
	AccessRead        Access = 1 << 8  // FI_READ: where a read or a fetch puts its result
	AccessWrite       Access = 1 << 9  // FI_WRITE: the source of a write or an atomic operation
	AccessRecv        Access = 1 << 10 // FI_RECV
	AccessSend        Access = 1 << 11 // FI_SEND
	AccessRemoteRead  Access = 1 << 12 // FI_REMOTE_READ
	AccessRemoteWrite Access = 1 << 13 // FI_REMOTE_WRITE
)

// Mode is a set of demands that a provider makes of its user. In hints it holds
// those that the user can meet.
type Mode uint64

// Modes. The package itself meets those of the contexts and ModeAsyncIOV.
const (
	ModeContext2  Mode = 1 << 52 // FI_CONTEXT2
	ModeRxCQData  Mode = 1 << 56 // FI_RX_CQ_DATA
	ModeAsyncIOV  Mode = 1 << 57 // FI_ASYNC_IOV
	ModeMsgPrefix Mode = 1 << 58 // FI_MSG_PREFIX
	ModeContext   Mode = 1 << 59 // FI_CONTEXT
)

// MRMode is a set of demands on memory registration, as in fi_mr(3).
type MRMode int32

// Registration modes.
const (
	MRLocal     MRMode = 1 << 2 // FI_MR_LOCAL
	MRRaw       MRMode = 1 << 3 // FI_MR_RAW
	MRVirtAddr  MRMode = 1 << 4 // FI_MR_VIRT_ADDR
	MRAllocated MRMode = 1 << 5 // FI_MR_ALLOCATED
	MRProvKey   MRMode = 1 << 6 // FI_MR_PROV_KEY
	MRMMUNotify MRMode = 1 << 7 // FI_MR_MMU_NOTIFY
	MRRMAEvent  MRMode = 1 << 8 // FI_MR_RMA_EVENT
	MREndpoint  MRMode = 1 << 9 // FI_MR_ENDPOINT
)

// Order is a set of ordering guarantees. OrderRAW is "read after write", and S
// stands for send.
type Order uint64

// Orderings.
const (
	OrderRAR       Order = 1 << 0  // FI_ORDER_RAR
	OrderRAW       Order = 1 << 1  // FI_ORDER_RAW
	OrderRAS       Order = 1 << 2  // FI_ORDER_RAS
	OrderWAR       Order = 1 << 3  // FI_ORDER_WAR
	OrderWAW       Order = 1 << 4  // FI_ORDER_WAW
	OrderWAS       Order = 1 << 5  // FI_ORDER_WAS
	OrderSAR       Order = 1 << 6  // FI_ORDER_SAR
	OrderSAW       Order = 1 << 7  // FI_ORDER_SAW
	OrderSAS       Order = 1 << 8  // FI_ORDER_SAS
	OrderStrict    Order = 0x1ff   // FI_ORDER_STRICT
	OrderData      Order = 1 << 16 // FI_ORDER_DATA
	OrderRMARAR    Order = 1 << 32 // FI_ORDER_RMA_RAR
	OrderRMARAW    Order = 1 << 33 // FI_ORDER_RMA_RAW
	OrderRMAWAR    Order = 1 << 34 // FI_ORDER_RMA_WAR
	OrderRMAWAW    Order = 1 << 35 // FI_ORDER_RMA_WAW
	OrderAtomicRAR Order = 1 << 36 // FI_ORDER_ATOMIC_RAR
	OrderAtomicRAW Order = 1 << 37 // FI_ORDER_ATOMIC_RAW
	OrderAtomicWAR Order = 1 << 38 // FI_ORDER_ATOMIC_WAR
	OrderAtomicWAW Order = 1 << 39 // FI_ORDER_ATOMIC_WAW
)

// EndpointType is the kind of service that an endpoint gives. Here and in the
// enumerations of attributes that follow, zero in hints means any.
type EndpointType int32

// Endpoint types.
const (
	EndpointMsg   EndpointType = 1 // FI_EP_MSG: reliable, connected
	EndpointDgram EndpointType = 2 // FI_EP_DGRAM: unreliable, unconnected
	EndpointRDM   EndpointType = 3 // FI_EP_RDM: reliable, unconnected
)

// AddrFormat is the layout of a raw address.
type AddrFormat uint32

// Address formats that belong to no one provider.
const (
	FormatSockaddr    AddrFormat = 1 // FI_SOCKADDR
	FormatSockaddrIn  AddrFormat = 2 // FI_SOCKADDR_IN
	FormatSockaddrIn6 AddrFormat = 3 // FI_SOCKADDR_IN6
	FormatSockaddrIB  AddrFormat = 4 // FI_SOCKADDR_IB
	FormatString      AddrFormat = 9 // FI_ADDR_STR
)

// Threading says which calls a provider allows at once.
type Threading int32

// Threading models.
const (
	ThreadSafe       Threading = 1 // FI_THREAD_SAFE
	ThreadDomain     Threading = 3 // FI_THREAD_DOMAIN
	ThreadCompletion Threading = 4 // FI_THREAD_COMPLETION
)

// Progress says who advances outstanding operations.
type Progress int32

// Progress models.
const (
	ProgressAuto   Progress = 1 // FI_PROGRESS_AUTO
	ProgressManual Progress = 2 // FI_PROGRESS_MANUAL: reading a queue or a counter does
)

// ResourceMgmt says whether a provider guards its queues against overrun.
type ResourceMgmt int32

// Resource management models.
const (
	ResourceMgmtDisabled ResourceMgmt = 1 // FI_RM_DISABLED
	ResourceMgmtEnabled  ResourceMgmt = 2 // FI_RM_ENABLED
)

// AVType says how an address vector numbers its addresses.
type AVType int32

// Address vector types.
const (
	AVMap   AVType = 1 // FI_AV_MAP
	AVTable AVType = 2 // FI_AV_TABLE: from 0, in the order inserted
)

// Addr is a peer's number in an address vector.
type Addr uint64

// Special addresses.
const (
	AddrAny     Addr = 1<<64 - 1 // FI_ADDR_UNSPEC: any source, or the connected peer
	AddrUnknown Addr = 1<<64 - 1 // FI_ADDR_NOTAVAIL: a source that is not in the vector
)

// SharedContext in [EndpointAttr.TxContexts] or RxContexts makes an endpoint
// use a shared context in place of its own.
const SharedContext = -1 // FI_SHARED_CONTEXT

// WaitObj is what a queue or a counter gives its user to sleep on.
type WaitObj int32

// Wait objects.
const (
	WaitNone WaitObj = 0 // FI_WAIT_NONE: waiting polls
	WaitFD   WaitObj = 3 // FI_WAIT_FD

	waitSet WaitObj = 2 // FI_WAIT_SET
)

// EventType is the kind of an [Event].
type EventType uint32

// Event types.
const (
	EventNotify       EventType = 0 // FI_NOTIFY
	EventConnRequest  EventType = 1 // FI_CONNREQ
	EventConnected    EventType = 2 // FI_CONNECTED
	EventShutdown     EventType = 3 // FI_SHUTDOWN
	EventJoinComplete EventType = 6 // FI_JOIN_COMPLETE
)

// Option names a setting of an endpoint whose value is a size.
type Option int32

// Options.
const (
	OptMinMultiRecv Option = 0 // FI_OPT_MIN_MULTI_RECV
	OptCMDataSize   Option = 1 // FI_OPT_CM_DATA_SIZE
	OptSendBufSize  Option = 4 // FI_OPT_SEND_BUF_SIZE
	OptRecvBufSize  Option = 5 // FI_OPT_RECV_BUF_SIZE
	OptTxSize       Option = 6 // FI_OPT_TX_SIZE
	OptRxSize       Option = 7 // FI_OPT_RX_SIZE

	optEndpoint = 0 // FI_OPT_ENDPOINT
)

// AtomicOp is what an atomic operation does to the target, as in fi_atomic(3).
type AtomicOp int32

// Atomic operations. AtomicRead is for fetching only, and those from AtomicCSwap
// on are for comparing only.
const (
	AtomicMin     AtomicOp = 0  // FI_MIN
	AtomicMax     AtomicOp = 1  // FI_MAX
	AtomicSum     AtomicOp = 2  // FI_SUM
	AtomicProd    AtomicOp = 3  // FI_PROD
	AtomicLOr     AtomicOp = 4  // FI_LOR
	AtomicLAnd    AtomicOp = 5  // FI_LAND
	AtomicBOr     AtomicOp = 6  // FI_BOR
	AtomicBAnd    AtomicOp = 7  // FI_BAND
	AtomicLXor    AtomicOp = 8  // FI_LXOR
	AtomicBXor    AtomicOp = 9  // FI_BXOR
	AtomicRead    AtomicOp = 10 // FI_ATOMIC_READ
	AtomicWrite   AtomicOp = 11 // FI_ATOMIC_WRITE
	AtomicCSwap   AtomicOp = 12 // FI_CSWAP
	AtomicCSwapNE AtomicOp = 13 // FI_CSWAP_NE
	AtomicCSwapLE AtomicOp = 14 // FI_CSWAP_LE
	AtomicCSwapLT AtomicOp = 15 // FI_CSWAP_LT
	AtomicCSwapGE AtomicOp = 16 // FI_CSWAP_GE
	AtomicCSwapGT AtomicOp = 17 // FI_CSWAP_GT
	AtomicMSwap   AtomicOp = 18 // FI_MSWAP
)

type datatype int32

const (
	typeInt8       datatype = 0  // FI_INT8
	typeUint8      datatype = 1  // FI_UINT8
	typeInt16      datatype = 2  // FI_INT16
	typeUint16     datatype = 3  // FI_UINT16
	typeInt32      datatype = 4  // FI_INT32
	typeUint32     datatype = 5  // FI_UINT32
	typeInt64      datatype = 6  // FI_INT64
	typeUint64     datatype = 7  // FI_UINT64
	typeFloat32    datatype = 8  // FI_FLOAT
	typeFloat64    datatype = 9  // FI_DOUBLE
	typeComplex64  datatype = 10 // FI_FLOAT_COMPLEX
	typeComplex128 datatype = 11 // FI_DOUBLE_COMPLEX
)

// Errno is an error number of libfabric. Those below 256 are the system's, and
// match the [syscall.Errno] of the same value.
type Errno int32

// Errors that a caller may want to tell apart with [errors.Is].
const (
	ErrAgain     Errno = 11  // FI_EAGAIN: nothing was posted; read completions and try again
	ErrBusy      Errno = 16  // FI_EBUSY
	ErrInvalid   Errno = 22  // FI_EINVAL
	ErrNoMessage Errno = 42  // FI_ENOMSG: a peek matched nothing
	ErrNoData    Errno = 61  // FI_ENODATA: no provider fits
	ErrMsgSize   Errno = 90  // FI_EMSGSIZE
	ErrCanceled  Errno = 125 // FI_ECANCELED
	ErrBadState  Errno = 258 // FI_EOPBADSTATE
	ErrTruncated Errno = 265 // FI_ETRUNC
	ErrNoKey     Errno = 266 // FI_ENOKEY

	errNoMemory    Errno = 12  // FI_ENOMEM
	errNoSys       Errno = 38  // FI_ENOSYS
	errNoOption    Errno = 92  // FI_ENOPROTOOPT
	errNotSupp     Errno = 95  // FI_EOPNOTSUPP
	errUnavailable Errno = 99  // FI_EADDRNOTAVAIL
	errTimedOut    Errno = 110 // FI_ETIMEDOUT
	errOther       Errno = 256 // FI_EOTHER
	errAvail       Errno = 259 // FI_EAVAIL
	errBadFlags    Errno = 260 // FI_EBADFLAGS
	errNoEQ        Errno = 261 // FI_ENOEQ
	errDomain      Errno = 262 // FI_EDOMAIN
	errNoAV        Errno = 267 // FI_ENOAV
)

// Commands of fi_control, and other values that only the package passes.
const (
	ctlGetOpsFlag = 2  // FI_GETOPSFLAG
	ctlSetOpsFlag = 3  // FI_SETOPSFLAG
	ctlAlias      = 4  // FI_ALIAS
	ctlGetWait    = 5  // FI_GETWAIT
	ctlEnable     = 6  // FI_ENABLE
	ctlBacklog    = 7  // FI_BACKLOG
	ctlGetRawMR   = 8  // FI_GET_RAW_MR
	ctlMapRawMR   = 9  // FI_MAP_RAW_MR
	ctlUnmapKey   = 10 // FI_UNMAP_KEY
	ctlRefresh    = 14 // FI_REFRESH

	cqFormatData   = 3 // FI_CQ_FORMAT_DATA
	cqFormatTagged = 4 // FI_CQ_FORMAT_TAGGED
	typeInfo       = 0 // FI_TYPE_INFO
	busPCI         = 1 // FI_BUS_PCI
	linkUp         = 2 // FI_LINK_UP
)
