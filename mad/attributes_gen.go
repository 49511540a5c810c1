// Code generated from fields.txt by mad/internal/gen. DO NOT EDIT.

package mad

import "github.com/gomca/gomca/mad/field"

// Attribute numbers. Each has its meaning within one class.
const (
	AttrClassPortInfo                 AttrID = 0x01
	AttrNotice                        AttrID = 0x02
	AttrNodeDescription               AttrID = 0x10
	AttrNodeInfo                      AttrID = 0x11
	AttrSwitchInfo                    AttrID = 0x12
	AttrGUIDInfo                      AttrID = 0x14
	AttrPortInfoExt                   AttrID = 0x33
	AttrPortInfo                      AttrID = 0x15
	AttrPKeyTable                     AttrID = 0x16
	AttrSLToVL                        AttrID = 0x17
	AttrVLArbitration                 AttrID = 0x18
	AttrLinearForwarding              AttrID = 0x19
	AttrMulticastForwarding           AttrID = 0x1b
	AttrSMInfo                        AttrID = 0x20
	AttrMlnxExtPortInfo               AttrID = 0xff90
	AttrNodeRecord                    AttrID = 0x11
	AttrGUIDInfoRecord                AttrID = 0x30
	AttrServiceRecord                 AttrID = 0x31
	AttrPathRecord                    AttrID = 0x35
	AttrMCMemberRecord                AttrID = 0x38
	AttrMultiPathRecord               AttrID = 0x3a
	AttrPortSamplesControl            AttrID = 0x10
	AttrPortSamplesResult             AttrID = 0x11
	AttrPortCounters                  AttrID = 0x12
	AttrPortRcvErrorDetails           AttrID = 0x15
	AttrPortXmitDiscardDetails        AttrID = 0x16
	AttrPortOpRcvCounters             AttrID = 0x17
	AttrPortFlowCtlCounters           AttrID = 0x18
	AttrPortVLOpPackets               AttrID = 0x19
	AttrPortVLOpData                  AttrID = 0x1a
	AttrPortVLXmitFlowCtlUpdateErrors AttrID = 0x1b
	AttrPortVLXmitWait                AttrID = 0x1c
	AttrPortCountersExt               AttrID = 0x1d
	AttrPortRSFECCounters             AttrID = 0x1f
	AttrPortExtSpeedsCounters         AttrID = 0x1f
	AttrSwPortVLCongestion            AttrID = 0x30
	AttrPortRcvConCtrl                AttrID = 0x31
	AttrPortSLRcvFECN                 AttrID = 0x32
	AttrPortSLRcvBECN                 AttrID = 0x33
	AttrPortXmitConCtrl               AttrID = 0x34
	AttrPortVLXmitTimeCong            AttrID = 0x35
	AttrPortXmitDataSL                AttrID = 0x36
	AttrPortRcvDataSL                 AttrID = 0x37
	AttrCongestionInfo                AttrID = 0x11
	AttrCongestionKeyInfo             AttrID = 0x12
	AttrCongestionLog                 AttrID = 0x13
	AttrSwitchCongestionSetting       AttrID = 0x14
	AttrCACongestionSetting           AttrID = 0x16
	AttrCongestionTable               AttrID = 0x17
	AttrCongestionTimestamp           AttrID = 0x18
)

// homes gives the class and number of each layout that is an attribute.
var homes = [...]home{
	field.ClassPortInfo:                 {ClassPerformance, AttrClassPortInfo},
	field.Notice:                        {ClassSubnet, AttrNotice},
	field.NodeDescription:               {ClassSubnet, AttrNodeDescription},
	field.NodeInfo:                      {ClassSubnet, AttrNodeInfo},
	field.SwitchInfo:                    {ClassSubnet, AttrSwitchInfo},
	field.GUIDInfo:                      {ClassSubnet, AttrGUIDInfo},
	field.PortInfoExt:                   {ClassSubnet, AttrPortInfoExt},
	field.PortInfo:                      {ClassSubnet, AttrPortInfo},
	field.PKeyTable:                     {ClassSubnet, AttrPKeyTable},
	field.SLToVL:                        {ClassSubnet, AttrSLToVL},
	field.VLArbitration:                 {ClassSubnet, AttrVLArbitration},
	field.LinearForwarding:              {ClassSubnet, AttrLinearForwarding},
	field.MulticastForwarding:           {ClassSubnet, AttrMulticastForwarding},
	field.SMInfo:                        {ClassSubnet, AttrSMInfo},
	field.MlnxExtPortInfo:               {ClassSubnet, AttrMlnxExtPortInfo},
	field.NodeRecord:                    {ClassSA, AttrNodeRecord},
	field.GUIDInfoRecord:                {ClassSA, AttrGUIDInfoRecord},
	field.ServiceRecord:                 {ClassSA, AttrServiceRecord},
	field.PathRecord:                    {ClassSA, AttrPathRecord},
	field.MCMemberRecord:                {ClassSA, AttrMCMemberRecord},
	field.MultiPathRecord:               {ClassSA, AttrMultiPathRecord},
	field.PortSamplesControl:            {ClassPerformance, AttrPortSamplesControl},
	field.PortSamplesResult:             {ClassPerformance, AttrPortSamplesResult},
	field.PortCounters:                  {ClassPerformance, AttrPortCounters},
	field.PortRcvErrorDetails:           {ClassPerformance, AttrPortRcvErrorDetails},
	field.PortXmitDiscardDetails:        {ClassPerformance, AttrPortXmitDiscardDetails},
	field.PortOpRcvCounters:             {ClassPerformance, AttrPortOpRcvCounters},
	field.PortFlowCtlCounters:           {ClassPerformance, AttrPortFlowCtlCounters},
	field.PortVLOpPackets:               {ClassPerformance, AttrPortVLOpPackets},
	field.PortVLOpData:                  {ClassPerformance, AttrPortVLOpData},
	field.PortVLXmitFlowCtlUpdateErrors: {ClassPerformance, AttrPortVLXmitFlowCtlUpdateErrors},
	field.PortVLXmitWait:                {ClassPerformance, AttrPortVLXmitWait},
	field.PortCountersExt:               {ClassPerformance, AttrPortCountersExt},
	field.PortRSFECCounters:             {ClassPerformance, AttrPortRSFECCounters},
	field.PortExtSpeedsCounters:         {ClassPerformance, AttrPortExtSpeedsCounters},
	field.SwPortVLCongestion:            {ClassPerformance, AttrSwPortVLCongestion},
	field.PortRcvConCtrl:                {ClassPerformance, AttrPortRcvConCtrl},
	field.PortSLRcvFECN:                 {ClassPerformance, AttrPortSLRcvFECN},
	field.PortSLRcvBECN:                 {ClassPerformance, AttrPortSLRcvBECN},
	field.PortXmitConCtrl:               {ClassPerformance, AttrPortXmitConCtrl},
	field.PortVLXmitTimeCong:            {ClassPerformance, AttrPortVLXmitTimeCong},
	field.PortXmitDataSL:                {ClassPerformance, AttrPortXmitDataSL},
	field.PortRcvDataSL:                 {ClassPerformance, AttrPortRcvDataSL},
	field.CongestionInfo:                {ClassCongestion, AttrCongestionInfo},
	field.CongestionKeyInfo:             {ClassCongestion, AttrCongestionKeyInfo},
	field.CongestionLog:                 {ClassCongestion, AttrCongestionLog},
	field.SwitchCongestionSetting:       {ClassCongestion, AttrSwitchCongestionSetting},
	field.CACongestionSetting:           {ClassCongestion, AttrCACongestionSetting},
	field.CongestionTable:               {ClassCongestion, AttrCongestionTable},
	field.CongestionTimestamp:           {ClassCongestion, AttrCongestionTimestamp},
}

// ClassPortInfo is the capabilities of a class at one port, and where it redirects.
type ClassPortInfo struct {
	BaseVersion     uint8
	ClassVersion    uint8
	CapabilityMask  uint16
	CapabilityMask2 uint32
	RespTimeVal     uint8
	RedirectGID     GID
	RedirectTC      uint8
	RedirectSL      uint8
	RedirectFL      uint32
	RedirectLID     LID
	RedirectPKey    uint16
	RedirectQP      uint32
	RedirectQKey    uint32
	TrapGID         GID
	TrapTC          uint8
	TrapSL          uint8
	TrapFL          uint32
	TrapLID         LID
	TrapPKey        uint16
	TrapHL          uint8
	TrapQP          uint32
	TrapQKey        uint32
}

// Layout returns [field.ClassPortInfo].
func (*ClassPortInfo) Layout() field.Layout { return field.ClassPortInfo }

func (a *ClassPortInfo) visit(c *codec) {
	number(c, field.ClassPortInfoBaseVersion, &a.BaseVersion)
	number(c, field.ClassPortInfoClassVersion, &a.ClassVersion)
	number(c, field.ClassPortInfoCapabilityMask, &a.CapabilityMask)
	number(c, field.ClassPortInfoCapabilityMask2, &a.CapabilityMask2)
	number(c, field.ClassPortInfoRespTimeVal, &a.RespTimeVal)
	c.array(field.ClassPortInfoRedirectGID, a.RedirectGID[:])
	number(c, field.ClassPortInfoRedirectTC, &a.RedirectTC)
	number(c, field.ClassPortInfoRedirectSL, &a.RedirectSL)
	number(c, field.ClassPortInfoRedirectFL, &a.RedirectFL)
	number(c, field.ClassPortInfoRedirectLID, &a.RedirectLID)
	number(c, field.ClassPortInfoRedirectPKey, &a.RedirectPKey)
	number(c, field.ClassPortInfoRedirectQP, &a.RedirectQP)
	number(c, field.ClassPortInfoRedirectQKey, &a.RedirectQKey)
	c.array(field.ClassPortInfoTrapGID, a.TrapGID[:])
	number(c, field.ClassPortInfoTrapTC, &a.TrapTC)
	number(c, field.ClassPortInfoTrapSL, &a.TrapSL)
	number(c, field.ClassPortInfoTrapFL, &a.TrapFL)
	number(c, field.ClassPortInfoTrapLID, &a.TrapLID)
	number(c, field.ClassPortInfoTrapPKey, &a.TrapPKey)
	number(c, field.ClassPortInfoTrapHL, &a.TrapHL)
	number(c, field.ClassPortInfoTrapQP, &a.TrapQP)
	number(c, field.ClassPortInfoTrapQKey, &a.TrapQKey)
}

// NodeDescription is a node's name, which its owner chooses.
type NodeDescription struct {
	Text string
}

// Layout returns [field.NodeDescription].
func (*NodeDescription) Layout() field.Layout { return field.NodeDescription }

func (a *NodeDescription) visit(c *codec) {
	c.text(field.NodeDescriptionText, &a.Text)
}

// NodeInfo is the identity of a node.
type NodeInfo struct {
	BaseVers   uint8
	ClassVers  uint8
	Type       NodeType
	NumPorts   uint8
	SystemGUID GUID
	GUID       GUID
	PortGUID   GUID
	PartCap    uint16
	DevID      uint16
	Revision   uint32
	LocalPort  uint8
	VendorID   uint32
}

// Layout returns [field.NodeInfo].
func (*NodeInfo) Layout() field.Layout { return field.NodeInfo }

func (a *NodeInfo) visit(c *codec) {
	number(c, field.NodeInfoBaseVers, &a.BaseVers)
	number(c, field.NodeInfoClassVers, &a.ClassVers)
	number(c, field.NodeInfoType, &a.Type)
	number(c, field.NodeInfoNumPorts, &a.NumPorts)
	number(c, field.NodeInfoSystemGUID, &a.SystemGUID)
	number(c, field.NodeInfoGUID, &a.GUID)
	number(c, field.NodeInfoPortGUID, &a.PortGUID)
	number(c, field.NodeInfoPartCap, &a.PartCap)
	number(c, field.NodeInfoDevID, &a.DevID)
	number(c, field.NodeInfoRevision, &a.Revision)
	number(c, field.NodeInfoLocalPort, &a.LocalPort)
	number(c, field.NodeInfoVendorID, &a.VendorID)
}

// SwitchInfo is the capacities and settings of a switch.
type SwitchInfo struct {
	LinearFDBCap        uint16
	RandomFDBCap        uint16
	McastFDBCap         uint16
	LinearFDBTop        uint16
	DefPort             uint8
	DefMcastPrimPort    uint8
	DefMcastNotPrimPort uint8
	LifeTime            uint8
	StateChange         bool
	OptSLtoVLMapping    uint8
	LIDsPerPort         uint16
	PartEnforceCap      uint16
	InboundPartEnf      bool
	OutboundPartEnf     bool
	FilterRawInbound    bool
	FilterRawOutbound   bool
	EnhancedPort0       bool
	MulticastFDBTop     uint16
}

// Layout returns [field.SwitchInfo].
func (*SwitchInfo) Layout() field.Layout { return field.SwitchInfo }

func (a *SwitchInfo) visit(c *codec) {
	number(c, field.SwitchInfoLinearFDBCap, &a.LinearFDBCap)
	number(c, field.SwitchInfoRandomFDBCap, &a.RandomFDBCap)
	number(c, field.SwitchInfoMcastFDBCap, &a.McastFDBCap)
	number(c, field.SwitchInfoLinearFDBTop, &a.LinearFDBTop)
	number(c, field.SwitchInfoDefPort, &a.DefPort)
	number(c, field.SwitchInfoDefMcastPrimPort, &a.DefMcastPrimPort)
	number(c, field.SwitchInfoDefMcastNotPrimPort, &a.DefMcastNotPrimPort)
	number(c, field.SwitchInfoLifeTime, &a.LifeTime)
	c.flag(field.SwitchInfoStateChange, &a.StateChange)
	number(c, field.SwitchInfoOptSLtoVLMapping, &a.OptSLtoVLMapping)
	number(c, field.SwitchInfoLIDsPerPort, &a.LIDsPerPort)
	number(c, field.SwitchInfoPartEnforceCap, &a.PartEnforceCap)
	c.flag(field.SwitchInfoInboundPartEnf, &a.InboundPartEnf)
	c.flag(field.SwitchInfoOutboundPartEnf, &a.OutboundPartEnf)
	c.flag(field.SwitchInfoFilterRawInbound, &a.FilterRawInbound)
	c.flag(field.SwitchInfoFilterRawOutbound, &a.FilterRawOutbound)
	c.flag(field.SwitchInfoEnhancedPort0, &a.EnhancedPort0)
	number(c, field.SwitchInfoMulticastFDBTop, &a.MulticastFDBTop)
}

// PortInfo is the state and settings of a port.
type PortInfo struct {
	MKey                            uint64
	GIDPrefix                       uint64
	LID                             LID
	SMLID                           LID
	CapMask                         Capability
	DiagCode                        uint16
	MKeyLeasePeriod                 uint16
	LocalPort                       uint8
	LinkWidthEnabled                uint8
	LinkWidthSupported              uint8
	LinkWidthActive                 uint8
	LinkSpeedSupported              uint8
	State                           PortState
	PhysState                       PhysState
	LinkDownDefState                uint8
	ProtectBits                     uint8
	LMC                             uint8
	LinkSpeedActive                 uint8
	LinkSpeedEnabled                uint8
	NeighborMTU                     uint8
	SMSL                            uint8
	VLCap                           uint8
	InitType                        uint8
	VLHighLimit                     uint8
	VLArbHighCap                    uint8
	VLArbLowCap                     uint8
	InitReply                       uint8
	MTUCap                          uint8
	VLStallCount                    uint8
	HOQLife                         uint8
	OperVLs                         uint8
	PartEnforceInb                  bool
	PartEnforceOutb                 bool
	FilterRawInb                    bool
	FilterRawOutb                   bool
	MKeyViolations                  uint16
	PKeyViolations                  uint16
	QKeyViolations                  uint16
	GUIDCap                         uint8
	ClientReregister                bool
	McastPKeyTrapSuppressionEnabled uint8
	SubnetTimeout                   uint8
	RespTimeVal                     uint8
	LocalPhysErr                    uint8
	OverrunErr                      uint8
	MaxCreditHint                   uint16
	RoundTrip                       uint32
	CapabilityMask2                 uint16
	LinkSpeedExtActive              uint8
	LinkSpeedExtSupported           uint8
	LinkSpeedExtEnabled             uint8
	LinkSpeedExtActive2             uint8
	LinkSpeedExtSupported2          uint8
	LinkSpeedExtEnabled2            uint8
}

// Layout returns [field.PortInfo].
func (*PortInfo) Layout() field.Layout { return field.PortInfo }

func (a *PortInfo) visit(c *codec) {
	number(c, field.PortInfoMKey, &a.MKey)
	number(c, field.PortInfoGIDPrefix, &a.GIDPrefix)
	number(c, field.PortInfoLID, &a.LID)
	number(c, field.PortInfoSMLID, &a.SMLID)
	number(c, field.PortInfoCapMask, &a.CapMask)
	number(c, field.PortInfoDiagCode, &a.DiagCode)
	number(c, field.PortInfoMKeyLeasePeriod, &a.MKeyLeasePeriod)
	number(c, field.PortInfoLocalPort, &a.LocalPort)
	number(c, field.PortInfoLinkWidthEnabled, &a.LinkWidthEnabled)
	number(c, field.PortInfoLinkWidthSupported, &a.LinkWidthSupported)
	number(c, field.PortInfoLinkWidthActive, &a.LinkWidthActive)
	number(c, field.PortInfoLinkSpeedSupported, &a.LinkSpeedSupported)
	number(c, field.PortInfoState, &a.State)
	number(c, field.PortInfoPhysState, &a.PhysState)
	number(c, field.PortInfoLinkDownDefState, &a.LinkDownDefState)
	number(c, field.PortInfoProtectBits, &a.ProtectBits)
	number(c, field.PortInfoLMC, &a.LMC)
	number(c, field.PortInfoLinkSpeedActive, &a.LinkSpeedActive)
	number(c, field.PortInfoLinkSpeedEnabled, &a.LinkSpeedEnabled)
	number(c, field.PortInfoNeighborMTU, &a.NeighborMTU)
	number(c, field.PortInfoSMSL, &a.SMSL)
	number(c, field.PortInfoVLCap, &a.VLCap)
	number(c, field.PortInfoInitType, &a.InitType)
	number(c, field.PortInfoVLHighLimit, &a.VLHighLimit)
	number(c, field.PortInfoVLArbHighCap, &a.VLArbHighCap)
	number(c, field.PortInfoVLArbLowCap, &a.VLArbLowCap)
	number(c, field.PortInfoInitReply, &a.InitReply)
	number(c, field.PortInfoMTUCap, &a.MTUCap)
	number(c, field.PortInfoVLStallCount, &a.VLStallCount)
	number(c, field.PortInfoHOQLife, &a.HOQLife)
	number(c, field.PortInfoOperVLs, &a.OperVLs)
	c.flag(field.PortInfoPartEnforceInb, &a.PartEnforceInb)
	c.flag(field.PortInfoPartEnforceOutb, &a.PartEnforceOutb)
	c.flag(field.PortInfoFilterRawInb, &a.FilterRawInb)
	c.flag(field.PortInfoFilterRawOutb, &a.FilterRawOutb)
	number(c, field.PortInfoMKeyViolations, &a.MKeyViolations)
	number(c, field.PortInfoPKeyViolations, &a.PKeyViolations)
	number(c, field.PortInfoQKeyViolations, &a.QKeyViolations)
	number(c, field.PortInfoGUIDCap, &a.GUIDCap)
	c.flag(field.PortInfoClientReregister, &a.ClientReregister)
	number(c, field.PortInfoMcastPKeyTrapSuppressionEnabled, &a.McastPKeyTrapSuppressionEnabled)
	number(c, field.PortInfoSubnetTimeout, &a.SubnetTimeout)
	number(c, field.PortInfoRespTimeVal, &a.RespTimeVal)
	number(c, field.PortInfoLocalPhysErr, &a.LocalPhysErr)
	number(c, field.PortInfoOverrunErr, &a.OverrunErr)
	number(c, field.PortInfoMaxCreditHint, &a.MaxCreditHint)
	number(c, field.PortInfoRoundTrip, &a.RoundTrip)
	number(c, field.PortInfoCapabilityMask2, &a.CapabilityMask2)
	number(c, field.PortInfoLinkSpeedExtActive, &a.LinkSpeedExtActive)
	number(c, field.PortInfoLinkSpeedExtSupported, &a.LinkSpeedExtSupported)
	number(c, field.PortInfoLinkSpeedExtEnabled, &a.LinkSpeedExtEnabled)
	number(c, field.PortInfoLinkSpeedExtActive2, &a.LinkSpeedExtActive2)
	number(c, field.PortInfoLinkSpeedExtSupported2, &a.LinkSpeedExtSupported2)
	number(c, field.PortInfoLinkSpeedExtEnabled2, &a.LinkSpeedExtEnabled2)
}

// SMInfo is the state of a subnet manager.
type SMInfo struct {
	GUID     GUID
	Key      uint64
	Activity uint32
	Priority uint8
	State    SMState
}

// Layout returns [field.SMInfo].
func (*SMInfo) Layout() field.Layout { return field.SMInfo }

func (a *SMInfo) visit(c *codec) {
	number(c, field.SMInfoGUID, &a.GUID)
	number(c, field.SMInfoKey, &a.Key)
	number(c, field.SMInfoActivity, &a.Activity)
	number(c, field.SMInfoPriority, &a.Priority)
	number(c, field.SMInfoState, &a.State)
}

// NodeRecord is the subnet administrator's record of one port of a node.
type NodeRecord struct {
	LID         LID
	BaseVers    uint8
	ClassVers   uint8
	Type        NodeType
	NumPorts    uint8
	SystemGUID  GUID
	GUID        GUID
	PortGUID    GUID
	PartCap     uint16
	DevID       uint16
	Revision    uint32
	LocalPort   uint8
	VendorID    uint32
	Description string
}

// Layout returns [field.NodeRecord].
func (*NodeRecord) Layout() field.Layout { return field.NodeRecord }

func (a *NodeRecord) visit(c *codec) {
	number(c, field.NodeRecordLID, &a.LID)
	number(c, field.NodeRecordBaseVers, &a.BaseVers)
	number(c, field.NodeRecordClassVers, &a.ClassVers)
	number(c, field.NodeRecordType, &a.Type)
	number(c, field.NodeRecordNumPorts, &a.NumPorts)
	number(c, field.NodeRecordSystemGUID, &a.SystemGUID)
	number(c, field.NodeRecordGUID, &a.GUID)
	number(c, field.NodeRecordPortGUID, &a.PortGUID)
	number(c, field.NodeRecordPartCap, &a.PartCap)
	number(c, field.NodeRecordDevID, &a.DevID)
	number(c, field.NodeRecordRevision, &a.Revision)
	number(c, field.NodeRecordLocalPort, &a.LocalPort)
	number(c, field.NodeRecordVendorID, &a.VendorID)
	c.text(field.NodeRecordDescription, &a.Description)
}

// PathRecord is a path between two ports.
type PathRecord struct {
	ServiceID        uint64
	DGID             GID
	SGID             GID
	DLID             LID
	SLID             LID
	RawTraffic       bool
	FlowLabel        uint32
	HopLimit         uint8
	TClass           uint8
	Reversible       bool
	NumPath          uint8
	PKey             uint16
	QoSClass         uint16
	SL               uint8
	MTUSelector      uint8
	MTU              uint8
	RateSelector     uint8
	Rate             uint8
	LifetimeSelector uint8
	Lifetime         uint8
	Preference       uint8
}

// Layout returns [field.PathRecord].
func (*PathRecord) Layout() field.Layout { return field.PathRecord }

func (a *PathRecord) visit(c *codec) {
	number(c, field.PathRecordServiceID, &a.ServiceID)
	c.array(field.PathRecordDGID, a.DGID[:])
	c.array(field.PathRecordSGID, a.SGID[:])
	number(c, field.PathRecordDLID, &a.DLID)
	number(c, field.PathRecordSLID, &a.SLID)
	c.flag(field.PathRecordRawTraffic, &a.RawTraffic)
	number(c, field.PathRecordFlowLabel, &a.FlowLabel)
	number(c, field.PathRecordHopLimit, &a.HopLimit)
	number(c, field.PathRecordTClass, &a.TClass)
	c.flag(field.PathRecordReversible, &a.Reversible)
	number(c, field.PathRecordNumPath, &a.NumPath)
	number(c, field.PathRecordPKey, &a.PKey)
	number(c, field.PathRecordQoSClass, &a.QoSClass)
	number(c, field.PathRecordSL, &a.SL)
	number(c, field.PathRecordMTUSelector, &a.MTUSelector)
	number(c, field.PathRecordMTU, &a.MTU)
	number(c, field.PathRecordRateSelector, &a.RateSelector)
	number(c, field.PathRecordRate, &a.Rate)
	number(c, field.PathRecordLifetimeSelector, &a.LifetimeSelector)
	number(c, field.PathRecordLifetime, &a.Lifetime)
	number(c, field.PathRecordPreference, &a.Preference)
}

// PortCounters is a port's error and 32-bit traffic counters, which stick at their maximum.
type PortCounters struct {
	PortSelect                   uint8
	CounterSelect                uint16
	SymbolErrorCounter           uint16
	LinkErrorRecoveryCounter     uint8
	LinkDownedCounter            uint8
	RcvErrors                    uint16
	RcvRemotePhysicalErrors      uint16
	RcvSwitchRelayErrors         uint16
	XmitDiscards                 uint16
	XmitConstraintErrors         uint8
	RcvConstraintErrors          uint8
	CounterSelect2               uint8
	LocalLinkIntegrityErrors     uint8
	ExcessiveBufferOverrunErrors uint8
	QP1Dropped                   uint16
	VL15Dropped                  uint16
	XmitData                     uint32
	RcvData                      uint32
	XmitPkts                     uint32
	RcvPkts                      uint32
	XmitWait                     uint32
}

// Layout returns [field.PortCounters].
func (*PortCounters) Layout() field.Layout { return field.PortCounters }

func (a *PortCounters) visit(c *codec) {
	number(c, field.PortCountersPortSelect, &a.PortSelect)
	number(c, field.PortCountersCounterSelect, &a.CounterSelect)
	number(c, field.PortCountersSymbolErrorCounter, &a.SymbolErrorCounter)
	number(c, field.PortCountersLinkErrorRecoveryCounter, &a.LinkErrorRecoveryCounter)
	number(c, field.PortCountersLinkDownedCounter, &a.LinkDownedCounter)
	number(c, field.PortCountersRcvErrors, &a.RcvErrors)
	number(c, field.PortCountersRcvRemotePhysicalErrors, &a.RcvRemotePhysicalErrors)
	number(c, field.PortCountersRcvSwitchRelayErrors, &a.RcvSwitchRelayErrors)
	number(c, field.PortCountersXmitDiscards, &a.XmitDiscards)
	number(c, field.PortCountersXmitConstraintErrors, &a.XmitConstraintErrors)
	number(c, field.PortCountersRcvConstraintErrors, &a.RcvConstraintErrors)
	number(c, field.PortCountersCounterSelect2, &a.CounterSelect2)
	number(c, field.PortCountersLocalLinkIntegrityErrors, &a.LocalLinkIntegrityErrors)
	number(c, field.PortCountersExcessiveBufferOverrunErrors, &a.ExcessiveBufferOverrunErrors)
	number(c, field.PortCountersQP1Dropped, &a.QP1Dropped)
	number(c, field.PortCountersVL15Dropped, &a.VL15Dropped)
	number(c, field.PortCountersXmitData, &a.XmitData)
	number(c, field.PortCountersRcvData, &a.RcvData)
	number(c, field.PortCountersXmitPkts, &a.XmitPkts)
	number(c, field.PortCountersRcvPkts, &a.RcvPkts)
	number(c, field.PortCountersXmitWait, &a.XmitWait)
}

// PortCountersExt is a port's 64-bit counters.
type PortCountersExt struct {
	PortSelect                   uint8
	CounterSelect                uint16
	XmitData                     uint64
	RcvData                      uint64
	XmitPkts                     uint64
	RcvPkts                      uint64
	UnicastXmitPkts              uint64
	UnicastRcvPkts               uint64
	MulticastXmitPkts            uint64
	MulticastRcvPkts             uint64
	CounterSelect2               uint32
	SymbolErrorCounter           uint64
	LinkErrorRecoveryCounter     uint64
	LinkDownedCounter            uint64
	RcvErrors                    uint64
	RcvRemotePhysicalErrors      uint64
	RcvSwitchRelayErrors         uint64
	XmitDiscards                 uint64
	XmitConstraintErrors         uint64
	RcvConstraintErrors          uint64
	LocalLinkIntegrityErrors     uint64
	ExcessiveBufferOverrunErrors uint64
	VL15Dropped                  uint64
	XmitWait                     uint64
	QP1Dropped                   uint64
}

// Layout returns [field.PortCountersExt].
func (*PortCountersExt) Layout() field.Layout { return field.PortCountersExt }

func (a *PortCountersExt) visit(c *codec) {
	number(c, field.PortCountersExtPortSelect, &a.PortSelect)
	number(c, field.PortCountersExtCounterSelect, &a.CounterSelect)
	number(c, field.PortCountersExtXmitData, &a.XmitData)
	number(c, field.PortCountersExtRcvData, &a.RcvData)
	number(c, field.PortCountersExtXmitPkts, &a.XmitPkts)
	number(c, field.PortCountersExtRcvPkts, &a.RcvPkts)
	number(c, field.PortCountersExtUnicastXmitPkts, &a.UnicastXmitPkts)
	number(c, field.PortCountersExtUnicastRcvPkts, &a.UnicastRcvPkts)
	number(c, field.PortCountersExtMulticastXmitPkts, &a.MulticastXmitPkts)
	number(c, field.PortCountersExtMulticastRcvPkts, &a.MulticastRcvPkts)
	number(c, field.PortCountersExtCounterSelect2, &a.CounterSelect2)
	number(c, field.PortCountersExtSymbolErrorCounter, &a.SymbolErrorCounter)
	number(c, field.PortCountersExtLinkErrorRecoveryCounter, &a.LinkErrorRecoveryCounter)
	number(c, field.PortCountersExtLinkDownedCounter, &a.LinkDownedCounter)
	number(c, field.PortCountersExtRcvErrors, &a.RcvErrors)
	number(c, field.PortCountersExtRcvRemotePhysicalErrors, &a.RcvRemotePhysicalErrors)
	number(c, field.PortCountersExtRcvSwitchRelayErrors, &a.RcvSwitchRelayErrors)
	number(c, field.PortCountersExtXmitDiscards, &a.XmitDiscards)
	number(c, field.PortCountersExtXmitConstraintErrors, &a.XmitConstraintErrors)
	number(c, field.PortCountersExtRcvConstraintErrors, &a.RcvConstraintErrors)
	number(c, field.PortCountersExtLocalLinkIntegrityErrors, &a.LocalLinkIntegrityErrors)
	number(c, field.PortCountersExtExcessiveBufferOverrunErrors, &a.ExcessiveBufferOverrunErrors)
	number(c, field.PortCountersExtVL15Dropped, &a.VL15Dropped)
	number(c, field.PortCountersExtXmitWait, &a.XmitWait)
	number(c, field.PortCountersExtQP1Dropped, &a.QP1Dropped)
}

// CongestionInfo is what congestion control a port supports.
type CongestionInfo struct {
	Flags           uint16
	ControlTableCap uint8
}

// Layout returns [field.CongestionInfo].
func (*CongestionInfo) Layout() field.Layout { return field.CongestionInfo }

func (a *CongestionInfo) visit(c *codec) {
	number(c, field.CongestionInfoFlags, &a.Flags)
	number(c, field.CongestionInfoControlTableCap, &a.ControlTableCap)
}

// SwitchCongestionSetting is when a switch marks packets.
type SwitchCongestionSetting struct {
	ControlMap    uint32
	VictimMask    [32]byte
	CreditMask    [32]byte
	Threshold     uint8
	PacketSize    uint8
	CSThreshold   uint8
	CSReturnDelay uint16
	MarkingRate   uint16
}

// Layout returns [field.SwitchCongestionSetting].
func (*SwitchCongestionSetting) Layout() field.Layout { return field.SwitchCongestionSetting }

func (a *SwitchCongestionSetting) visit(c *codec) {
	number(c, field.SwitchCongestionSettingControlMap, &a.ControlMap)
	c.array(field.SwitchCongestionSettingVictimMask, a.VictimMask[:])
	c.array(field.SwitchCongestionSettingCreditMask, a.CreditMask[:])
	number(c, field.SwitchCongestionSettingThreshold, &a.Threshold)
	number(c, field.SwitchCongestionSettingPacketSize, &a.PacketSize)
	number(c, field.SwitchCongestionSettingCSThreshold, &a.CSThreshold)
	number(c, field.SwitchCongestionSettingCSReturnDelay, &a.CSReturnDelay)
	number(c, field.SwitchCongestionSettingMarkingRate, &a.MarkingRate)
}
