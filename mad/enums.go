package mad

import "github.com/gomca/gomca/mad/field"

// NodeType is the kind of a node.
type NodeType uint8

// The kinds of node.
const (
	NodeCA NodeType = iota + 1
	NodeSwitch
	NodeRouter
)

func (t NodeType) String() string { return field.NodeInfoType.FormatValue(uint64(t)) }

// PortState is the logical state of a link. Only a subnet manager takes it past
// PortInit.
type PortState uint8

// The logical states.
const (
	PortDown PortState = iota + 1
	PortInit
	PortArmed
	PortActive
)

func (s PortState) String() string { return field.PortInfoState.FormatValue(uint64(s)) }

// PhysState is the physical state of a link.
type PhysState uint8

// The physical states.
const (
	PhysSleep PhysState = iota + 1
	PhysPolling
	PhysDisabled
	PhysTraining
	PhysLinkUp
	PhysErrorRecovery
	PhysTest
)

func (s PhysState) String() string { return field.PortInfoPhysState.FormatValue(uint64(s)) }

// SMState is the state of a subnet manager.
type SMState uint8

// The states of a subnet manager.
const (
	SMNotActive SMState = iota
	SMDiscovering
	SMStandby
	SMMaster
)

// Capability is a port's capability mask. A switch has its mask in port 0.
type Capability uint32

// The capabilities that change how a port is read.
const (
	CapIsSM           Capability = 1 << 1
	CapExtendedSpeeds Capability = 1 << 14
	CapMask2          Capability = 1 << 15
)
