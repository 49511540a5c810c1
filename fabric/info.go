package fabric

// Info describes one way to reach a network: a provider, a device and what they
// can do (struct fi_info). As hints, its zero fields mean "any". A program may
// change or copy an Info before it opens something with it.
type Info struct {
	Caps       Caps
	Mode       Mode
	AddrFormat AddrFormat
	SrcAddr    []byte
	DestAddr   []byte
	Tx         TxAttr
	Rx         RxAttr
	Endpoint   EndpointAttr
	Domain     DomainAttr
	Fabric     FabricAttr
	NIC        *NIC // nil if the provider does not say; ignored in hints

	origin  *origin
	request *request
}

// TxAttr describes a transmit context (struct fi_tx_attr).
type TxAttr struct {
	Caps         Caps
	Mode         Mode
	OpFlags      Flags // for the operations that take none
	MsgOrder     Order
	CompOrder    Order
	InjectSize   int
	Size         int // operations outstanding
	IOVLimit     int
	RMAIOVLimit  int
	TrafficClass uint32
}

// RxAttr describes a receive context (struct fi_rx_attr).
type RxAttr struct {
	Caps              Caps
	Mode              Mode
	OpFlags           Flags // for the operations that take none
	MsgOrder          Order
	CompOrder         Order
	TotalBufferedRecv int
	Size              int // receives outstanding
	IOVLimit          int
}

// EndpointAttr describes an endpoint (struct fi_ep_attr).
type EndpointAttr struct {
	Type            EndpointType
	Protocol        uint32
	ProtocolVersion uint32
	MaxMsgSize      uint64
	MsgPrefixSize   int
	MaxOrderRAWSize uint64
	MaxOrderWARSize uint64
	MaxOrderWAWSize uint64
	TagFormat       uint64
	TxContexts      int // or SharedContext
	RxContexts      int // or SharedContext
	AuthKey         []byte
}

// DomainAttr describes a domain, which is usually one device (struct
// fi_domain_attr).
type DomainAttr struct {
	Name            string
	Threading       Threading
	ControlProgress Progress
	DataProgress    Progress
	ResourceMgmt    ResourceMgmt
	AVType          AVType
	MRMode          MRMode
	MRKeySize       int // bytes
	CQDataSize      int // bytes of remote completion data
	MaxCQs          uint64
	MaxEndpoints    uint64
	MaxTxContexts   uint64
	MaxRxContexts   uint64
	MaxCounters     uint64
	MaxRegions      uint64
	TxPerEndpoint   int
	RxPerEndpoint   int
	SharersOfTx     int // endpoints that may share one context
	SharersOfRx     int
	MRIOVLimit      int
	Caps            Caps
	Mode            Mode
	AuthKey         []byte
	MaxErrData      int
	TrafficClass    uint32
}

// FabricAttr names a network and its provider (struct fi_fabric_attr).
type FabricAttr struct { //nolint:revive // the attributes of a Fabric, as DomainAttr is of a Domain
	Name            string
	Provider        string // layers are joined by ";", as in "tcp;ofi_rxm"
	ProviderVersion Version
}

// NIC describes a network device (struct fid_nic).
type NIC struct {
	Name, DeviceID, DeviceVersion, VendorID, Driver, Firmware string

	PCIAddress  string // such as "0000:3b:00.0"; empty on another bus
	LinkAddress string
	Network     string // such as "InfiniBand"
	MTU         int
	Speed       uint64 // bits per second
	Up          bool
}
