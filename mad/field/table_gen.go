// Code generated from fields.txt by mad/internal/gen. DO NOT EDIT.

package field

// The fields, each named for its layout.
const (
	_ Field = iota

	GIDPrefix
	GIDGUID

	HeaderMethod
	HeaderIsResponse
	HeaderClassVersion
	HeaderMgmtClass
	HeaderBaseVersion
	HeaderStatus
	HeaderTID
	HeaderAttr
	HeaderModifier
	HeaderKey
	HeaderData

	DirectedHopCnt
	DirectedHopPtr
	DirectedStatus
	DirectedDirection
	DirectedDLID
	DirectedSLID
	DirectedPath
	DirectedRetPath

	RMPPVers
	RMPPType
	RMPPResp
	RMPPFlags
	RMPPStatus
	RMPPData1
	RMPPSegNum
	RMPPData2
	RMPPPayload
	RMPPNewWin

	SAKey
	SAAttrOffs
	SACompMask
	SAData

	VendorOUI
	VendorData

	CCKey

	ClassPortInfoBaseVersion
	ClassPortInfoClassVersion
	ClassPortInfoCapabilityMask
	ClassPortInfoCapabilityMask2
	ClassPortInfoRespTimeVal
	ClassPortInfoRedirectGID
	ClassPortInfoRedirectTC
	ClassPortInfoRedirectSL
	ClassPortInfoRedirectFL
	ClassPortInfoRedirectLID
	ClassPortInfoRedirectPKey
	ClassPortInfoRedirectQP
	ClassPortInfoRedirectQKey
	ClassPortInfoTrapGID
	ClassPortInfoTrapTC
	ClassPortInfoTrapSL
	ClassPortInfoTrapFL
	ClassPortInfoTrapLID
	ClassPortInfoTrapPKey
	ClassPortInfoTrapHL
	ClassPortInfoTrapQP
	ClassPortInfoTrapQKey

	NoticeIsGeneric
	NoticeType
	NoticeProducerType
	NoticeTrapNumber
	NoticeIssuerLID
	NoticeToggle
	NoticeCount
	NoticeDataDetails
	NoticeDataLID
	NoticeDataTrap144LID
	NoticeDataTrap144CapMask

	NodeDescriptionText

	NodeInfoBaseVers
	NodeInfoClassVers
	NodeInfoType
	NodeInfoNumPorts
	NodeInfoSystemGUID
	NodeInfoGUID
	NodeInfoPortGUID
	NodeInfoPartCap
	NodeInfoDevID
	NodeInfoRevision
	NodeInfoLocalPort
	NodeInfoVendorID

	SwitchInfoLinearFDBCap
	SwitchInfoRandomFDBCap
	SwitchInfoMcastFDBCap
	SwitchInfoLinearFDBTop
	SwitchInfoDefPort
	SwitchInfoDefMcastPrimPort
	SwitchInfoDefMcastNotPrimPort
	SwitchInfoLifeTime
	SwitchInfoStateChange
	SwitchInfoOptSLtoVLMapping
	SwitchInfoLIDsPerPort
	SwitchInfoPartEnforceCap
	SwitchInfoInboundPartEnf
	SwitchInfoOutboundPartEnf
	SwitchInfoFilterRawInbound
	SwitchInfoFilterRawOutbound
	SwitchInfoEnhancedPort0
	SwitchInfoMulticastFDBTop

	GUIDInfoGUID0
	GUIDInfoGUID1
	GUIDInfoGUID2
	GUIDInfoGUID3
	GUIDInfoGUID4
	GUIDInfoGUID5
	GUIDInfoGUID6
	GUIDInfoGUID7

	FirstGUIDValue

	PortInfoExtCapMask
	PortInfoExtFECModeActive
	PortInfoExtFDRFECModeSupported
	PortInfoExtFDRFECModeEnabled
	PortInfoExtEDRFECModeSupported
	PortInfoExtEDRFECModeEnabled
	PortInfoExtHDRFECModeSupported
	PortInfoExtHDRFECModeEnabled
	PortInfoExtNDRFECModeSupported
	PortInfoExtNDRFECModeEnabled

	PortInfoMKey
	PortInfoGIDPrefix
	PortInfoLID
	PortInfoSMLID
	PortInfoCapMask
	PortInfoDiagCode
	PortInfoMKeyLeasePeriod
	PortInfoLocalPort
	PortInfoLinkWidthEnabled
	PortInfoLinkWidthSupported
	PortInfoLinkWidthActive
	PortInfoLinkSpeedSupported
	PortInfoState
	PortInfoPhysState
	PortInfoLinkDownDefState
	PortInfoProtectBits
	PortInfoLMC
	PortInfoLinkSpeedActive
	PortInfoLinkSpeedEnabled
	PortInfoNeighborMTU
	PortInfoSMSL
	PortInfoVLCap
	PortInfoInitType
	PortInfoVLHighLimit
	PortInfoVLArbHighCap
	PortInfoVLArbLowCap
	PortInfoInitReply
	PortInfoMTUCap
	PortInfoVLStallCount
	PortInfoHOQLife
	PortInfoOperVLs
	PortInfoPartEnforceInb
	PortInfoPartEnforceOutb
	PortInfoFilterRawInb
	PortInfoFilterRawOutb
	PortInfoMKeyViolations
	PortInfoPKeyViolations
	PortInfoQKeyViolations
	PortInfoGUIDCap
	PortInfoClientReregister
	PortInfoMcastPKeyTrapSuppressionEnabled
	PortInfoSubnetTimeout
	PortInfoRespTimeVal
	PortInfoLocalPhysErr
	PortInfoOverrunErr
	PortInfoMaxCreditHint
	PortInfoRoundTrip
	PortInfoCapabilityMask2
	PortInfoLinkSpeedExtActive
	PortInfoLinkSpeedExtSupported
	PortInfoLinkSpeedExtEnabled
	PortInfoLinkSpeedExtActive2
	PortInfoLinkSpeedExtSupported2
	PortInfoLinkSpeedExtEnabled2

	PKeyTablePKey0
	PKeyTablePKey1
	PKeyTablePKey2
	PKeyTablePKey3
	PKeyTablePKey4
	PKeyTablePKey5
	PKeyTablePKey6
	PKeyTablePKey7
	PKeyTablePKey8
	PKeyTablePKey9
	PKeyTablePKey10
	PKeyTablePKey11
	PKeyTablePKey12
	PKeyTablePKey13
	PKeyTablePKey14
	PKeyTablePKey15
	PKeyTablePKey16
	PKeyTablePKey17
	PKeyTablePKey18
	PKeyTablePKey19
	PKeyTablePKey20
	PKeyTablePKey21
	PKeyTablePKey22
	PKeyTablePKey23
	PKeyTablePKey24
	PKeyTablePKey25
	PKeyTablePKey26
	PKeyTablePKey27
	PKeyTablePKey28
	PKeyTablePKey29
	PKeyTablePKey30
	PKeyTablePKey31

	SLToVLMap

	VLArbitrationTable

	LinearForwardingTable

	MulticastForwardingTable

	SMInfoGUID
	SMInfoKey
	SMInfoActivity
	SMInfoPriority
	SMInfoState

	MlnxExtPortInfoStateChangeEnable
	MlnxExtPortInfoLinkSpeedSupported
	MlnxExtPortInfoLinkSpeedEnabled
	MlnxExtPortInfoLinkSpeedActive

	NodeRecordLID
	NodeRecordBaseVers
	NodeRecordClassVers
	NodeRecordType
	NodeRecordNumPorts
	NodeRecordSystemGUID
	NodeRecordGUID
	NodeRecordPortGUID
	NodeRecordPartCap
	NodeRecordDevID
	NodeRecordRevision
	NodeRecordLocalPort
	NodeRecordVendorID
	NodeRecordDescription

	GUIDInfoRecordLID
	GUIDInfoRecordBlockNum
	GUIDInfoRecordGUID0
	GUIDInfoRecordGUID1
	GUIDInfoRecordGUID2
	GUIDInfoRecordGUID3
	GUIDInfoRecordGUID4
	GUIDInfoRecordGUID5
	GUIDInfoRecordGUID6
	GUIDInfoRecordGUID7

	ServiceRecordID
	ServiceRecordGID
	ServiceRecordPKey
	ServiceRecordLease
	ServiceRecordKey
	ServiceRecordName
	ServiceRecordData

	ATSNodeAddr
	ATSMagicKey
	ATSNodeType
	ATSNodeName

	PathRecordServiceID
	PathRecordDGID
	PathRecordSGID
	PathRecordDLID
	PathRecordSLID
	PathRecordRawTraffic
	PathRecordFlowLabel
	PathRecordHopLimit
	PathRecordTClass
	PathRecordReversible
	PathRecordNumPath
	PathRecordPKey
	PathRecordQoSClass
	PathRecordSL
	PathRecordMTUSelector
	PathRecordMTU
	PathRecordRateSelector
	PathRecordRate
	PathRecordLifetimeSelector
	PathRecordLifetime
	PathRecordPreference

	MCMemberRecordMGID
	MCMemberRecordPortGID
	MCMemberRecordQKey
	MCMemberRecordMLID
	MCMemberRecordSL
	MCMemberRecordMTU
	MCMemberRecordRate
	MCMemberRecordTClass
	MCMemberRecordPKey
	MCMemberRecordFlowLbl
	MCMemberRecordJoinState
	MCMemberRecordProxyJoin

	MultiPathRecordNumPath
	MultiPathRecordNumSrc
	MultiPathRecordNumDest
	MultiPathRecordGID

	PortSamplesControlOpCode
	PortSamplesControlPortSelect
	PortSamplesControlTick
	PortSamplesControlCounterWidth
	PortSamplesControlCounterMask0
	PortSamplesControlCounterMasks1to9
	PortSamplesControlCounterMasks10to14
	PortSamplesControlSampleMechanisms
	PortSamplesControlSampleStatus
	PortSamplesControlOptionMask
	PortSamplesControlVendorMask
	PortSamplesControlSampleStart
	PortSamplesControlSampleInterval
	PortSamplesControlTag
	PortSamplesControlCounterSelect0
	PortSamplesControlCounterSelect1
	PortSamplesControlCounterSelect2
	PortSamplesControlCounterSelect3
	PortSamplesControlCounterSelect4
	PortSamplesControlCounterSelect5
	PortSamplesControlCounterSelect6
	PortSamplesControlCounterSelect7
	PortSamplesControlCounterSelect8
	PortSamplesControlCounterSelect9
	PortSamplesControlCounterSelect10
	PortSamplesControlCounterSelect11
	PortSamplesControlCounterSelect12
	PortSamplesControlCounterSelect13
	PortSamplesControlCounterSelect14
	PortSamplesControlSamplesOnlyOptionMask

	PortSamplesResultTag
	PortSamplesResultSampleStatus
	PortSamplesResultCounter0
	PortSamplesResultCounter1
	PortSamplesResultCounter2
	PortSamplesResultCounter3
	PortSamplesResultCounter4
	PortSamplesResultCounter5
	PortSamplesResultCounter6
	PortSamplesResultCounter7
	PortSamplesResultCounter8
	PortSamplesResultCounter9
	PortSamplesResultCounter10
	PortSamplesResultCounter11
	PortSamplesResultCounter12
	PortSamplesResultCounter13
	PortSamplesResultCounter14

	PortCountersPortSelect
	PortCountersCounterSelect
	PortCountersSymbolErrorCounter
	PortCountersLinkErrorRecoveryCounter
	PortCountersLinkDownedCounter
	PortCountersRcvErrors
	PortCountersRcvRemotePhysicalErrors
	PortCountersRcvSwitchRelayErrors
	PortCountersXmitDiscards
	PortCountersXmitConstraintErrors
	PortCountersRcvConstraintErrors
	PortCountersCounterSelect2
	PortCountersLocalLinkIntegrityErrors
	PortCountersExcessiveBufferOverrunErrors
	PortCountersQP1Dropped
	PortCountersVL15Dropped
	PortCountersXmitData
	PortCountersRcvData
	PortCountersXmitPkts
	PortCountersRcvPkts
	PortCountersXmitWait

	PortRcvErrorDetailsLocalPhysicalErrors
	PortRcvErrorDetailsMalformedPktErrors
	PortRcvErrorDetailsBufferOverrunErrors
	PortRcvErrorDetailsDLIDMappingErrors
	PortRcvErrorDetailsVLMappingErrors
	PortRcvErrorDetailsLoopingErrors

	PortXmitDiscardDetailsInactiveDiscards
	PortXmitDiscardDetailsNeighborMTUDiscards
	PortXmitDiscardDetailsSwLifetimeLimitDiscards
	PortXmitDiscardDetailsSwHOQLifetimeLimitDiscards

	PortOpRcvCountersPkts
	PortOpRcvCountersData

	PortFlowCtlCountersXmitFlowPkts
	PortFlowCtlCountersRcvFlowPkts

	PortVLOpPackets0
	PortVLOpPackets1
	PortVLOpPackets2
	PortVLOpPackets3
	PortVLOpPackets4
	PortVLOpPackets5
	PortVLOpPackets6
	PortVLOpPackets7
	PortVLOpPackets8
	PortVLOpPackets9
	PortVLOpPackets10
	PortVLOpPackets11
	PortVLOpPackets12
	PortVLOpPackets13
	PortVLOpPackets14
	PortVLOpPackets15

	PortVLOpData0
	PortVLOpData1
	PortVLOpData2
	PortVLOpData3
	PortVLOpData4
	PortVLOpData5
	PortVLOpData6
	PortVLOpData7
	PortVLOpData8
	PortVLOpData9
	PortVLOpData10
	PortVLOpData11
	PortVLOpData12
	PortVLOpData13
	PortVLOpData14
	PortVLOpData15

	PortVLXmitFlowCtlUpdateErrors0
	PortVLXmitFlowCtlUpdateErrors1
	PortVLXmitFlowCtlUpdateErrors2
	PortVLXmitFlowCtlUpdateErrors3
	PortVLXmitFlowCtlUpdateErrors4
	PortVLXmitFlowCtlUpdateErrors5
	PortVLXmitFlowCtlUpdateErrors6
	PortVLXmitFlowCtlUpdateErrors7
	PortVLXmitFlowCtlUpdateErrors8
	PortVLXmitFlowCtlUpdateErrors9
	PortVLXmitFlowCtlUpdateErrors10
	PortVLXmitFlowCtlUpdateErrors11
	PortVLXmitFlowCtlUpdateErrors12
	PortVLXmitFlowCtlUpdateErrors13
	PortVLXmitFlowCtlUpdateErrors14
	PortVLXmitFlowCtlUpdateErrors15

	PortVLXmitWait0
	PortVLXmitWait1
	PortVLXmitWait2
	PortVLXmitWait3
	PortVLXmitWait4
	PortVLXmitWait5
	PortVLXmitWait6
	PortVLXmitWait7
	PortVLXmitWait8
	PortVLXmitWait9
	PortVLXmitWait10
	PortVLXmitWait11
	PortVLXmitWait12
	PortVLXmitWait13
	PortVLXmitWait14
	PortVLXmitWait15

	PortCountersExtPortSelect
	PortCountersExtCounterSelect
	PortCountersExtXmitData
	PortCountersExtRcvData
	PortCountersExtXmitPkts
	PortCountersExtRcvPkts
	PortCountersExtUnicastXmitPkts
	PortCountersExtUnicastRcvPkts
	PortCountersExtMulticastXmitPkts
	PortCountersExtMulticastRcvPkts
	PortCountersExtCounterSelect2
	PortCountersExtSymbolErrorCounter
	PortCountersExtLinkErrorRecoveryCounter
	PortCountersExtLinkDownedCounter
	PortCountersExtRcvErrors
	PortCountersExtRcvRemotePhysicalErrors
	PortCountersExtRcvSwitchRelayErrors
	PortCountersExtXmitDiscards
	PortCountersExtXmitConstraintErrors
	PortCountersExtRcvConstraintErrors
	PortCountersExtLocalLinkIntegrityErrors
	PortCountersExtExcessiveBufferOverrunErrors
	PortCountersExtVL15Dropped
	PortCountersExtXmitWait
	PortCountersExtQP1Dropped

	PortRSFECCountersPortSelect
	PortRSFECCountersCounterSelect
	PortRSFECCountersSyncHeaderErrorCounter
	PortRSFECCountersUnknownBlockCounter
	PortRSFECCountersFECCorrectableSymbolCtrLane0
	PortRSFECCountersFECCorrectableSymbolCtrLane1
	PortRSFECCountersFECCorrectableSymbolCtrLane2
	PortRSFECCountersFECCorrectableSymbolCtrLane3
	PortRSFECCountersFECCorrectableSymbolCtrLane4
	PortRSFECCountersFECCorrectableSymbolCtrLane5
	PortRSFECCountersFECCorrectableSymbolCtrLane6
	PortRSFECCountersFECCorrectableSymbolCtrLane7
	PortRSFECCountersFECCorrectableSymbolCtrLane8
	PortRSFECCountersFECCorrectableSymbolCtrLane9
	PortRSFECCountersFECCorrectableSymbolCtrLane10
	PortRSFECCountersFECCorrectableSymbolCtrLane11
	PortRSFECCountersPortFECCorrectableBlockCtr
	PortRSFECCountersPortFECUncorrectableBlockCtr
	PortRSFECCountersPortFECCorrectedSymbolCtr

	PortExtSpeedsCountersPortSelect
	PortExtSpeedsCountersCounterSelect
	PortExtSpeedsCountersSyncHeaderErrorCounter
	PortExtSpeedsCountersUnknownBlockCounter
	PortExtSpeedsCountersErrorDetectionCounterLane0
	PortExtSpeedsCountersErrorDetectionCounterLane1
	PortExtSpeedsCountersErrorDetectionCounterLane2
	PortExtSpeedsCountersErrorDetectionCounterLane3
	PortExtSpeedsCountersErrorDetectionCounterLane4
	PortExtSpeedsCountersErrorDetectionCounterLane5
	PortExtSpeedsCountersErrorDetectionCounterLane6
	PortExtSpeedsCountersErrorDetectionCounterLane7
	PortExtSpeedsCountersErrorDetectionCounterLane8
	PortExtSpeedsCountersErrorDetectionCounterLane9
	PortExtSpeedsCountersErrorDetectionCounterLane10
	PortExtSpeedsCountersErrorDetectionCounterLane11
	PortExtSpeedsCountersFECCorrectableBlockCtrLane0
	PortExtSpeedsCountersFECCorrectableBlockCtrLane1
	PortExtSpeedsCountersFECCorrectableBlockCtrLane2
	PortExtSpeedsCountersFECCorrectableBlockCtrLane3
	PortExtSpeedsCountersFECCorrectableBlockCtrLane4
	PortExtSpeedsCountersFECCorrectableBlockCtrLane5
	PortExtSpeedsCountersFECCorrectableBlockCtrLane6
	PortExtSpeedsCountersFECCorrectableBlockCtrLane7
	PortExtSpeedsCountersFECCorrectableBlockCtrLane8
	PortExtSpeedsCountersFECCorrectableBlockCtrLane9
	PortExtSpeedsCountersFECCorrectableBlockCtrLane10
	PortExtSpeedsCountersFECCorrectableBlockCtrLane11
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane0
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane1
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane2
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane3
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane4
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane5
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane6
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane7
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane8
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane9
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane10
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane11

	SwPortVLCongestion0
	SwPortVLCongestion1
	SwPortVLCongestion2
	SwPortVLCongestion3
	SwPortVLCongestion4
	SwPortVLCongestion5
	SwPortVLCongestion6
	SwPortVLCongestion7
	SwPortVLCongestion8
	SwPortVLCongestion9
	SwPortVLCongestion10
	SwPortVLCongestion11
	SwPortVLCongestion12
	SwPortVLCongestion13
	SwPortVLCongestion14
	SwPortVLCongestion15

	PortRcvConCtrlFECN
	PortRcvConCtrlBECN

	PortSLRcvFECN0
	PortSLRcvFECN1
	PortSLRcvFECN2
	PortSLRcvFECN3
	PortSLRcvFECN4
	PortSLRcvFECN5
	PortSLRcvFECN6
	PortSLRcvFECN7
	PortSLRcvFECN8
	PortSLRcvFECN9
	PortSLRcvFECN10
	PortSLRcvFECN11
	PortSLRcvFECN12
	PortSLRcvFECN13
	PortSLRcvFECN14
	PortSLRcvFECN15

	PortSLRcvBECN0
	PortSLRcvBECN1
	PortSLRcvBECN2
	PortSLRcvBECN3
	PortSLRcvBECN4
	PortSLRcvBECN5
	PortSLRcvBECN6
	PortSLRcvBECN7
	PortSLRcvBECN8
	PortSLRcvBECN9
	PortSLRcvBECN10
	PortSLRcvBECN11
	PortSLRcvBECN12
	PortSLRcvBECN13
	PortSLRcvBECN14
	PortSLRcvBECN15

	PortXmitConCtrlTimeCong

	PortVLXmitTimeCong0
	PortVLXmitTimeCong1
	PortVLXmitTimeCong2
	PortVLXmitTimeCong3
	PortVLXmitTimeCong4
	PortVLXmitTimeCong5
	PortVLXmitTimeCong6
	PortVLXmitTimeCong7
	PortVLXmitTimeCong8
	PortVLXmitTimeCong9
	PortVLXmitTimeCong10
	PortVLXmitTimeCong11
	PortVLXmitTimeCong12
	PortVLXmitTimeCong13
	PortVLXmitTimeCong14

	PortXmitDataSL0
	PortXmitDataSL1
	PortXmitDataSL2
	PortXmitDataSL3
	PortXmitDataSL4
	PortXmitDataSL5
	PortXmitDataSL6
	PortXmitDataSL7
	PortXmitDataSL8
	PortXmitDataSL9
	PortXmitDataSL10
	PortXmitDataSL11
	PortXmitDataSL12
	PortXmitDataSL13
	PortXmitDataSL14
	PortXmitDataSL15

	PortRcvDataSL0
	PortRcvDataSL1
	PortRcvDataSL2
	PortRcvDataSL3
	PortRcvDataSL4
	PortRcvDataSL5
	PortRcvDataSL6
	PortRcvDataSL7
	PortRcvDataSL8
	PortRcvDataSL9
	PortRcvDataSL10
	PortRcvDataSL11
	PortRcvDataSL12
	PortRcvDataSL13
	PortRcvDataSL14
	PortRcvDataSL15

	CongestionInfoFlags
	CongestionInfoControlTableCap

	CongestionKeyInfoKey
	CongestionKeyInfoKeyProtectBit
	CongestionKeyInfoKeyLeasePeriod
	CongestionKeyInfoKeyViolations

	SwitchLogEntrySLID
	SwitchLogEntryDLID
	SwitchLogEntrySL
	SwitchLogEntryTimestamp

	CALogEntryLocalQP
	CALogEntrySL
	CALogEntryServiceType
	CALogEntryRemoteQPNumber
	CALogEntryLocalLID
	CALogEntryRemoteLID
	CALogEntryTimestamp

	SwitchLogLogEventsCounter
	SwitchLogCurrentTimeStamp
	SwitchLogPortMap

	CALogThresholdEventCounter
	CALogThresholdCongestionEventMap
	CALogCurrentTimeStamp

	CongestionLogLogType
	CongestionLogCongestionFlags

	SwitchCongestionSettingControlMap
	SwitchCongestionSettingVictimMask
	SwitchCongestionSettingCreditMask
	SwitchCongestionSettingThreshold
	SwitchCongestionSettingPacketSize
	SwitchCongestionSettingCSThreshold
	SwitchCongestionSettingCSReturnDelay
	SwitchCongestionSettingMarkingRate

	SwitchPortCongestionElementValid
	SwitchPortCongestionElementControlType
	SwitchPortCongestionElementThreshold
	SwitchPortCongestionElementPacketSize
	SwitchPortCongestionElementCongParmMarkingRate

	CACongestionSettingPortControl
	CACongestionSettingControlMap

	CACongestionEntryCCTITimer
	CACongestionEntryCCTIIncrease
	CACongestionEntryTriggerThreshold
	CACongestionEntryCCTIMin

	CongestionTableEntryShift
	CongestionTableEntryMultiplier

	CongestionTableCCTILimit

	CongestionTimestampValue
)

// The layouts.
const (
	_                             Layout = iota
	GID                                  // a global identifier
	Header                               // the header that every MAD starts with, and the key and data of most classes
	Directed                             // a whole directed-route SMP
	RMPP                                 // the multi-packet header, counted from the start of the MAD
	SA                                   // a whole subnet administration MAD
	Vendor                               // a whole MAD of the second vendor range
	CC                                   // the header of a congestion control MAD
	ClassPortInfo                        // the capabilities of a class at one port, and where it redirects
	Notice                               // a trap or a report
	NodeDescription                      // a node's name, which its owner chooses
	NodeInfo                             // the identity of a node
	SwitchInfo                           // the capacities and settings of a switch
	GUIDInfo                             // a block of a port's GUIDs
	FirstGUID                            // the first entry of a GUID table
	PortInfoExt                          // a port's error correction modes
	PortInfo                             // the state and settings of a port
	PKeyTable                            // a block of a port's partition keys
	SLToVL                               // the virtual lane of each service level
	VLArbitration                        // a block of arbitration weights
	LinearForwarding                     // the output ports of 64 LIDs
	MulticastForwarding                  // the output ports of 32 multicast LIDs
	SMInfo                               // the state of a subnet manager
	MlnxExtPortInfo                      // Mellanox's extension of PortInfo, which tells FDR10 from QDR
	NodeRecord                           // the subnet administrator's record of one port of a node
	GUIDInfoRecord                       // the subnet administrator's record of a block of GUIDs
	ServiceRecord                        // a registered service
	ATS                                  // the service data of the address translation service
	PathRecord                           // a path between two ports
	MCMemberRecord                       // a member of a multicast group
	MultiPathRecord                      // a request for several paths
	PortSamplesControl                   // the settings of counter sampling
	PortSamplesResult                    // the result of counter sampling
	PortCounters                         // a port's error and 32-bit traffic counters, which stick at their maximum
	PortRcvErrorDetails                  // the causes of receive errors
	PortXmitDiscardDetails               // the causes of discards
	PortOpRcvCounters                    // traffic received with one opcode
	PortFlowCtlCounters                  // counts of flow control packets
	PortVLOpPackets                      // packets with one opcode, by virtual lane
	PortVLOpData                         // data with one opcode, by virtual lane
	PortVLXmitFlowCtlUpdateErrors        // flow control errors, by virtual lane
	PortVLXmitWait                       // ticks spent waiting to send, by virtual lane
	PortCountersExt                      // a port's 64-bit counters
	PortRSFECCounters                    // PortExtSpeedsCounters while Reed-Solomon correction is active
	PortExtSpeedsCounters                // error and correction counts, by physical lane
	SwPortVLCongestion                   // discards for congestion, by virtual lane
	PortRcvConCtrl                       // congestion notifications received
	PortSLRcvFECN                        // forward notifications, by service level
	PortSLRcvBECN                        // backward notifications, by service level
	PortXmitConCtrl                      // time spent congested
	PortVLXmitTimeCong                   // time spent congested, by virtual lane
	PortXmitDataSL                       // data sent, by service level
	PortRcvDataSL                        // data received, by service level
	CongestionInfo                       // what congestion control a port supports
	CongestionKeyInfo                    // the key that guards congestion control
	SwitchLogEntry                       // an event in a switch's congestion log; the first is at byte 40
	CALogEntry                           // an event in an adapter's congestion log; the first is at byte 12
	SwitchLog                            // the start of a switch's congestion log
	CALog                                // the start of an adapter's congestion log
	CongestionLog                        // the start of any congestion log
	SwitchCongestionSetting              // when a switch marks packets
	SwitchPortCongestionElement          // one of the 32 ports in a SwitchPortCongestionSetting
	CACongestionSetting                  // the start of an adapter's settings
	CACongestionEntry                    // one of the 16 service levels that follow CACongestionSetting
	CongestionTableEntry                 // one of the 64 delays that follow CongestionTable
	CongestionTable                      // the start of a block of the congestion control table
	CongestionTimestamp                  // a node's free-running clock
)

var fields = [...]fieldSpec{
	GIDPrefix:                                     {"GidPrefix", 0, 64, asBareHex},
	GIDGUID:                                       {"GidGuid", 64, 64, asBareHex},
	HeaderMethod:                                  {"MadMethod", 25, 7, asHex},
	HeaderIsResponse:                              {"MadIsResponse", 24, 1, asDec},
	HeaderClassVersion:                            {"MadClassVersion", 16, 8, asDec},
	HeaderMgmtClass:                               {"MadMgmtClass", 8, 8, asDec},
	HeaderBaseVersion:                             {"MadBaseVersion", 0, 8, asDec},
	HeaderStatus:                                  {"MadStatus", 32, 16, asHex},
	HeaderTID:                                     {"MadTRID", 64, 64, asHex},
	HeaderAttr:                                    {"MadAttr", 128, 16, asHex},
	HeaderModifier:                                {"MadModifier", 160, 32, asHex},
	HeaderKey:                                     {"MadMkey", 192, 64, asKey},
	HeaderData:                                    {"GsData", 512, 1536, asBytes},
	DirectedHopCnt:                                {"DrSmpHopCnt", 56, 8, asDec},
	DirectedHopPtr:                                {"DrSmpHopPtr", 48, 8, asDec},
	DirectedStatus:                                {"DrSmpStatus", 33, 15, asHex},
	DirectedDirection:                             {"DrSmpDirection", 32, 1, asDec},
	DirectedDLID:                                  {"DrSmpDLID", 272, 16, asDec},
	DirectedSLID:                                  {"DrSmpSLID", 256, 16, asDec},
	DirectedPath:                                  {"DrSmpPath", 1024, 512, asBytes},
	DirectedRetPath:                               {"DrSmpRetPath", 1536, 512, asBytes},
	RMPPVers:                                      {"RmppVers", 192, 8, asDec},
	RMPPType:                                      {"RmppType", 200, 8, asDec},
	RMPPResp:                                      {"RmppResp", 208, 5, asDec},
	RMPPFlags:                                     {"RmppFlags", 213, 3, asHex},
	RMPPStatus:                                    {"RmppStatus", 216, 8, asHex},
	RMPPData1:                                     {"RmppData1", 224, 32, asHex},
	RMPPSegNum:                                    {"RmppSegNum", 224, 32, asDec},
	RMPPData2:                                     {"RmppData2", 256, 32, asHex},
	RMPPPayload:                                   {"RmppPayload", 256, 32, asDec},
	RMPPNewWin:                                    {"RmppNewWin", 256, 32, asDec},
	SAKey:                                         {"SaSMkey", 288, 64, asKey},
	SAAttrOffs:                                    {"SaAttrOffs", 352, 16, asDec},
	SACompMask:                                    {"SaCompMask", 384, 64, asHex},
	SAData:                                        {"SaData", 448, 1600, asBytes},
	VendorOUI:                                     {"OUI", 296, 24, asHex},
	VendorData:                                    {"Vendor2Data", 320, 1728, asBytes},
	CCKey:                                         {"CC_Key", 192, 64, asKey},
	ClassPortInfoBaseVersion:                      {"BaseVersion", 0, 8, asDec},
	ClassPortInfoClassVersion:                     {"ClassVersion", 8, 8, asDec},
	ClassPortInfoCapabilityMask:                   {"CapabilityMask", 16, 16, asHex},
	ClassPortInfoCapabilityMask2:                  {"CapabilityMask2", 32, 27, asHex},
	ClassPortInfoRespTimeVal:                      {"RespTimeVal", 59, 5, asDec},
	ClassPortInfoRedirectGID:                      {"RedirectGID", 64, 128, asBytes},
	ClassPortInfoRedirectTC:                       {"RedirectTC", 192, 8, asHex},
	ClassPortInfoRedirectSL:                       {"RedirectSL", 200, 4, asDec},
	ClassPortInfoRedirectFL:                       {"RedirectFL", 204, 20, asHex},
	ClassPortInfoRedirectLID:                      {"RedirectLID", 224, 16, asDec},
	ClassPortInfoRedirectPKey:                     {"RedirectPKey", 240, 16, asHex},
	ClassPortInfoRedirectQP:                       {"RedirectQP", 264, 24, asHex},
	ClassPortInfoRedirectQKey:                     {"RedirectQKey", 288, 32, asHex},
	ClassPortInfoTrapGID:                          {"TrapGID", 320, 128, asBytes},
	ClassPortInfoTrapTC:                           {"TrapTC", 448, 8, asHex},
	ClassPortInfoTrapSL:                           {"TrapSL", 456, 4, asDec},
	ClassPortInfoTrapFL:                           {"TrapFL", 460, 20, asHex},
	ClassPortInfoTrapLID:                          {"TrapLID", 480, 16, asDec},
	ClassPortInfoTrapPKey:                         {"TrapPKey", 496, 16, asHex},
	ClassPortInfoTrapHL:                           {"TrapHL", 512, 8, asDec},
	ClassPortInfoTrapQP:                           {"TrapQP", 520, 24, asHex},
	ClassPortInfoTrapQKey:                         {"TrapQKey", 544, 32, asHex},
	NoticeIsGeneric:                               {"NoticeIsGeneric", 0, 1, asDec},
	NoticeType:                                    {"NoticeType", 1, 7, asDec},
	NoticeProducerType:                            {"NoticeProducerType", 8, 24, asNodeType},
	NoticeTrapNumber:                              {"NoticeTrapNumber", 32, 16, asDec},
	NoticeIssuerLID:                               {"NoticeIssuerLID", 48, 16, asDec},
	NoticeToggle:                                  {"NoticeToggle", 64, 1, asDec},
	NoticeCount:                                   {"NoticeCount", 65, 15, asDec},
	NoticeDataDetails:                             {"NoticeDataDetails", 80, 432, asBytes},
	NoticeDataLID:                                 {"NoticeDataLID", 80, 16, asDec},
	NoticeDataTrap144LID:                          {"NoticeDataTrap144LID", 96, 16, asDec},
	NoticeDataTrap144CapMask:                      {"NoticeDataTrap144CapMask", 128, 32, asDec},
	NodeDescriptionText:                           {"NodeDesc", 0, 512, asText},
	NodeInfoBaseVers:                              {"BaseVers", 0, 8, asDec},
	NodeInfoClassVers:                             {"ClassVers", 8, 8, asDec},
	NodeInfoType:                                  {"NodeType", 16, 8, asNodeType},
	NodeInfoNumPorts:                              {"NumPorts", 24, 8, asDec},
	NodeInfoSystemGUID:                            {"SystemGuid", 32, 64, asHex},
	NodeInfoGUID:                                  {"Guid", 96, 64, asHex},
	NodeInfoPortGUID:                              {"PortGuid", 160, 64, asHex},
	NodeInfoPartCap:                               {"PartCap", 224, 16, asDec},
	NodeInfoDevID:                                 {"DevId", 240, 16, asHex},
	NodeInfoRevision:                              {"Revision", 256, 32, asHex},
	NodeInfoLocalPort:                             {"LocalPort", 288, 8, asDec},
	NodeInfoVendorID:                              {"VendorId", 296, 24, asHex},
	SwitchInfoLinearFDBCap:                        {"LinearFdbCap", 0, 16, asDec},
	SwitchInfoRandomFDBCap:                        {"RandomFdbCap", 16, 16, asDec},
	SwitchInfoMcastFDBCap:                         {"McastFdbCap", 32, 16, asDec},
	SwitchInfoLinearFDBTop:                        {"LinearFdbTop", 48, 16, asDec},
	SwitchInfoDefPort:                             {"DefPort", 64, 8, asDec},
	SwitchInfoDefMcastPrimPort:                    {"DefMcastPrimPort", 72, 8, asDec},
	SwitchInfoDefMcastNotPrimPort:                 {"DefMcastNotPrimPort", 80, 8, asDec},
	SwitchInfoLifeTime:                            {"LifeTime", 88, 5, asDec},
	SwitchInfoStateChange:                         {"StateChange", 93, 1, asDec},
	SwitchInfoOptSLtoVLMapping:                    {"OptSLtoVLMapping", 94, 2, asDec},
	SwitchInfoLIDsPerPort:                         {"LidsPerPort", 96, 16, asDec},
	SwitchInfoPartEnforceCap:                      {"PartEnforceCap", 112, 16, asDec},
	SwitchInfoInboundPartEnf:                      {"InboundPartEnf", 128, 1, asDec},
	SwitchInfoOutboundPartEnf:                     {"OutboundPartEnf", 129, 1, asDec},
	SwitchInfoFilterRawInbound:                    {"FilterRawInbound", 130, 1, asDec},
	SwitchInfoFilterRawOutbound:                   {"FilterRawOutbound", 131, 1, asDec},
	SwitchInfoEnhancedPort0:                       {"EnhancedPort0", 132, 1, asDec},
	SwitchInfoMulticastFDBTop:                     {"MulticastFDBTop", 144, 16, asHex},
	GUIDInfoGUID0:                                 {"GUID0", 0, 64, asHex},
	GUIDInfoGUID1:                                 {"GUID1", 64, 64, asHex},
	GUIDInfoGUID2:                                 {"GUID2", 128, 64, asHex},
	GUIDInfoGUID3:                                 {"GUID3", 192, 64, asHex},
	GUIDInfoGUID4:                                 {"GUID4", 256, 64, asHex},
	GUIDInfoGUID5:                                 {"GUID5", 320, 64, asHex},
	GUIDInfoGUID6:                                 {"GUID6", 384, 64, asHex},
	GUIDInfoGUID7:                                 {"GUID7", 448, 64, asHex},
	FirstGUIDValue:                                {"GUID0", 0, 64, asHex},
	PortInfoExtCapMask:                            {"CapMask", 0, 32, asHex},
	PortInfoExtFECModeActive:                      {"FECModeActive", 32, 16, asDec},
	PortInfoExtFDRFECModeSupported:                {"FDRFECModeSupported", 48, 16, asHex},
	PortInfoExtFDRFECModeEnabled:                  {"FDRFECModeEnabled", 64, 16, asHex},
	PortInfoExtEDRFECModeSupported:                {"EDRFECModeSupported", 80, 16, asHex},
	PortInfoExtEDRFECModeEnabled:                  {"EDRFECModeEnabled", 96, 16, asHex},
	PortInfoExtHDRFECModeSupported:                {"HDRFECModeSupported", 112, 16, asHex},
	PortInfoExtHDRFECModeEnabled:                  {"HDRFECModeEnabled", 128, 16, asHex},
	PortInfoExtNDRFECModeSupported:                {"NDRFECModeSupported", 144, 16, asHex},
	PortInfoExtNDRFECModeEnabled:                  {"NDRFECModeEnabled", 160, 16, asHex},
	PortInfoMKey:                                  {"Mkey", 0, 64, asKey},
	PortInfoGIDPrefix:                             {"GidPrefix", 64, 64, asHex},
	PortInfoLID:                                   {"Lid", 128, 16, asDec},
	PortInfoSMLID:                                 {"SMLid", 144, 16, asDec},
	PortInfoCapMask:                               {"CapMask", 160, 32, asCaps},
	PortInfoDiagCode:                              {"DiagCode", 192, 16, asHex},
	PortInfoMKeyLeasePeriod:                       {"MkeyLeasePeriod", 208, 16, asDec},
	PortInfoLocalPort:                             {"LocalPort", 224, 8, asDec},
	PortInfoLinkWidthEnabled:                      {"LinkWidthEnabled", 232, 8, asWidths},
	PortInfoLinkWidthSupported:                    {"LinkWidthSupported", 240, 8, asWidthsSupported},
	PortInfoLinkWidthActive:                       {"LinkWidthActive", 248, 8, asWidth},
	PortInfoLinkSpeedSupported:                    {"LinkSpeedSupported", 256, 4, asSpeeds},
	PortInfoState:                                 {"LinkState", 260, 4, asState},
	PortInfoPhysState:                             {"PhysLinkState", 264, 4, asPhysState},
	PortInfoLinkDownDefState:                      {"LinkDownDefState", 268, 4, asDownState},
	PortInfoProtectBits:                           {"ProtectBits", 272, 2, asDec},
	PortInfoLMC:                                   {"LMC", 277, 3, asDec},
	PortInfoLinkSpeedActive:                       {"LinkSpeedActive", 280, 4, asSpeed},
	PortInfoLinkSpeedEnabled:                      {"LinkSpeedEnabled", 284, 4, asSpeeds},
	PortInfoNeighborMTU:                           {"NeighborMTU", 288, 4, asMtu},
	PortInfoSMSL:                                  {"SMSL", 292, 4, asDec},
	PortInfoVLCap:                                 {"VLCap", 296, 4, asVlCap},
	PortInfoInitType:                              {"InitType", 300, 4, asHex},
	PortInfoVLHighLimit:                           {"VLHighLimit", 304, 8, asDec},
	PortInfoVLArbHighCap:                          {"VLArbHighCap", 312, 8, asDec},
	PortInfoVLArbLowCap:                           {"VLArbLowCap", 320, 8, asDec},
	PortInfoInitReply:                             {"InitReply", 328, 4, asHex},
	PortInfoMTUCap:                                {"MtuCap", 332, 4, asMtu},
	PortInfoVLStallCount:                          {"VLStallCount", 336, 3, asDec},
	PortInfoHOQLife:                               {"HoqLife", 339, 5, asDec},
	PortInfoOperVLs:                               {"OperVLs", 344, 4, asOperVLs},
	PortInfoPartEnforceInb:                        {"PartEnforceInb", 348, 1, asDec},
	PortInfoPartEnforceOutb:                       {"PartEnforceOutb", 349, 1, asDec},
	PortInfoFilterRawInb:                          {"FilterRawInb", 350, 1, asDec},
	PortInfoFilterRawOutb:                         {"FilterRawOutb", 351, 1, asDec},
	PortInfoMKeyViolations:                        {"MkeyViolations", 352, 16, asDec},
	PortInfoPKeyViolations:                        {"PkeyViolations", 368, 16, asDec},
	PortInfoQKeyViolations:                        {"QkeyViolations", 384, 16, asDec},
	PortInfoGUIDCap:                               {"GuidCap", 400, 8, asDec},
	PortInfoClientReregister:                      {"ClientReregister", 408, 1, asDec},
	PortInfoMcastPKeyTrapSuppressionEnabled:       {"McastPkeyTrapSuppressionEnabled", 409, 2, asDec},
	PortInfoSubnetTimeout:                         {"SubnetTimeout", 411, 5, asDec},
	PortInfoRespTimeVal:                           {"RespTimeVal", 419, 5, asDec},
	PortInfoLocalPhysErr:                          {"LocalPhysErr", 424, 4, asDec},
	PortInfoOverrunErr:                            {"OverrunErr", 428, 4, asDec},
	PortInfoMaxCreditHint:                         {"MaxCreditHint", 432, 16, asDec},
	PortInfoRoundTrip:                             {"RoundTrip", 456, 24, asDec},
	PortInfoCapabilityMask2:                       {"CapabilityMask2", 480, 16, asCaps2},
	PortInfoLinkSpeedExtActive:                    {"LinkSpeedExtActive", 496, 4, asExtSpeed},
	PortInfoLinkSpeedExtSupported:                 {"LinkSpeedExtSupported", 500, 4, asExtSpeeds},
	PortInfoLinkSpeedExtEnabled:                   {"LinkSpeedExtEnabled", 507, 5, asExtSpeedsEnabled},
	PortInfoLinkSpeedExtActive2:                   {"LinkSpeedExtActive2", 449, 2, asHex},
	PortInfoLinkSpeedExtSupported2:                {"LinkSpeedExtSupported2", 451, 2, asHex},
	PortInfoLinkSpeedExtEnabled2:                  {"LinkSpeedExtEnabled2", 453, 3, asHex},
	PKeyTablePKey0:                                {"PKey0", 0, 16, asHex},
	PKeyTablePKey1:                                {"PKey1", 16, 16, asHex},
	PKeyTablePKey2:                                {"PKey2", 32, 16, asHex},
	PKeyTablePKey3:                                {"PKey3", 48, 16, asHex},
	PKeyTablePKey4:                                {"PKey4", 64, 16, asHex},
	PKeyTablePKey5:                                {"PKey5", 80, 16, asHex},
	PKeyTablePKey6:                                {"PKey6", 96, 16, asHex},
	PKeyTablePKey7:                                {"PKey7", 112, 16, asHex},
	PKeyTablePKey8:                                {"PKey8", 128, 16, asHex},
	PKeyTablePKey9:                                {"PKey9", 144, 16, asHex},
	PKeyTablePKey10:                               {"PKey10", 160, 16, asHex},
	PKeyTablePKey11:                               {"PKey11", 176, 16, asHex},
	PKeyTablePKey12:                               {"PKey12", 192, 16, asHex},
	PKeyTablePKey13:                               {"PKey13", 208, 16, asHex},
	PKeyTablePKey14:                               {"PKey14", 224, 16, asHex},
	PKeyTablePKey15:                               {"PKey15", 240, 16, asHex},
	PKeyTablePKey16:                               {"PKey16", 256, 16, asHex},
	PKeyTablePKey17:                               {"PKey17", 272, 16, asHex},
	PKeyTablePKey18:                               {"PKey18", 288, 16, asHex},
	PKeyTablePKey19:                               {"PKey19", 304, 16, asHex},
	PKeyTablePKey20:                               {"PKey20", 320, 16, asHex},
	PKeyTablePKey21:                               {"PKey21", 336, 16, asHex},
	PKeyTablePKey22:                               {"PKey22", 352, 16, asHex},
	PKeyTablePKey23:                               {"PKey23", 368, 16, asHex},
	PKeyTablePKey24:                               {"PKey24", 384, 16, asHex},
	PKeyTablePKey25:                               {"PKey25", 400, 16, asHex},
	PKeyTablePKey26:                               {"PKey26", 416, 16, asHex},
	PKeyTablePKey27:                               {"PKey27", 432, 16, asHex},
	PKeyTablePKey28:                               {"PKey28", 448, 16, asHex},
	PKeyTablePKey29:                               {"PKey29", 464, 16, asHex},
	PKeyTablePKey30:                               {"PKey30", 480, 16, asHex},
	PKeyTablePKey31:                               {"PKey31", 496, 16, asHex},
	SLToVLMap:                                     {"SLToVLMap", 0, 64, asHex},
	VLArbitrationTable:                            {"VLArbTbl", 0, 512, asBytes},
	LinearForwardingTable:                         {"LinearForwTbl", 0, 512, asBytes},
	MulticastForwardingTable:                      {"MulticastForwTbl", 0, 512, asBytes},
	SMInfoGUID:                                    {"SmInfoGuid", 0, 64, asHex},
	SMInfoKey:                                     {"SmInfoKey", 64, 64, asKey},
	SMInfoActivity:                                {"SmActivity", 128, 32, asDec},
	SMInfoPriority:                                {"SmPriority", 160, 4, asDec},
	SMInfoState:                                   {"SmState", 164, 4, asDec},
	MlnxExtPortInfoStateChangeEnable:              {"StateChangeEnable", 24, 8, asHex},
	MlnxExtPortInfoLinkSpeedSupported:             {"LinkSpeedSupported", 56, 8, asHex},
	MlnxExtPortInfoLinkSpeedEnabled:               {"LinkSpeedEnabled", 88, 8, asHex},
	MlnxExtPortInfoLinkSpeedActive:                {"LinkSpeedActive", 120, 8, asHex},
	NodeRecordLID:                                 {"Lid", 0, 16, asDec},
	NodeRecordBaseVers:                            {"BaseVers", 32, 8, asDec},
	NodeRecordClassVers:                           {"ClassVers", 40, 8, asDec},
	NodeRecordType:                                {"NodeType", 48, 8, asNodeType},
	NodeRecordNumPorts:                            {"NumPorts", 56, 8, asDec},
	NodeRecordSystemGUID:                          {"SystemGuid", 64, 64, asHex},
	NodeRecordGUID:                                {"Guid", 128, 64, asHex},
	NodeRecordPortGUID:                            {"PortGuid", 192, 64, asHex},
	NodeRecordPartCap:                             {"PartCap", 256, 16, asDec},
	NodeRecordDevID:                               {"DevId", 272, 16, asHex},
	NodeRecordRevision:                            {"Revision", 288, 32, asHex},
	NodeRecordLocalPort:                           {"LocalPort", 320, 8, asDec},
	NodeRecordVendorID:                            {"VendorId", 328, 24, asHex},
	NodeRecordDescription:                         {"NodeDesc", 352, 512, asText},
	GUIDInfoRecordLID:                             {"Lid", 0, 16, asDec},
	GUIDInfoRecordBlockNum:                        {"BlockNum", 16, 8, asDec},
	GUIDInfoRecordGUID0:                           {"Guid0", 64, 64, asHex},
	GUIDInfoRecordGUID1:                           {"Guid1", 128, 64, asHex},
	GUIDInfoRecordGUID2:                           {"Guid2", 192, 64, asHex},
	GUIDInfoRecordGUID3:                           {"Guid3", 256, 64, asHex},
	GUIDInfoRecordGUID4:                           {"Guid4", 320, 64, asHex},
	GUIDInfoRecordGUID5:                           {"Guid5", 384, 64, asHex},
	GUIDInfoRecordGUID6:                           {"Guid6", 448, 64, asHex},
	GUIDInfoRecordGUID7:                           {"Guid7", 512, 64, asHex},
	ServiceRecordID:                               {"ServRecID", 0, 64, asHex},
	ServiceRecordGID:                              {"ServRecGid", 64, 128, asBytes},
	ServiceRecordPKey:                             {"ServRecPkey", 192, 16, asHex},
	ServiceRecordLease:                            {"ServRecLease", 224, 32, asHex},
	ServiceRecordKey:                              {"ServRecKey", 256, 128, asKey},
	ServiceRecordName:                             {"ServRecName", 384, 512, asText},
	ServiceRecordData:                             {"ServRecData", 896, 512, asBytes},
	ATSNodeAddr:                                   {"ATSNodeAddr", 96, 32, asHex},
	ATSMagicKey:                                   {"ATSMagicKey", 128, 16, asHex},
	ATSNodeType:                                   {"ATSNodeType", 144, 16, asHex},
	ATSNodeName:                                   {"ATSNodeName", 256, 256, asText},
	PathRecordServiceID:                           {"PathRecServiceID", 0, 64, asHex},
	PathRecordDGID:                                {"PathRecDGid", 64, 128, asBytes},
	PathRecordSGID:                                {"PathRecSGid", 192, 128, asBytes},
	PathRecordDLID:                                {"PathRecDLid", 320, 16, asDec},
	PathRecordSLID:                                {"PathRecSLid", 336, 16, asDec},
	PathRecordRawTraffic:                          {"PathRecRawTraffic", 352, 1, asDec},
	PathRecordFlowLabel:                           {"PathRecFlowLabel", 356, 20, asHex},
	PathRecordHopLimit:                            {"PathRecHopLimit", 376, 8, asDec},
	PathRecordTClass:                              {"PathRecTClass", 384, 8, asDec},
	PathRecordReversible:                          {"PathRecReversible", 392, 1, asDec},
	PathRecordNumPath:                             {"PathRecNumPath", 393, 7, asDec},
	PathRecordPKey:                                {"PathRecPKey", 400, 16, asHex},
	PathRecordQoSClass:                            {"PathRecQoSClass", 416, 12, asDec},
	PathRecordSL:                                  {"PathRecSL", 428, 4, asDec},
	PathRecordMTUSelector:                         {"PathRecMTUSelector", 432, 2, asDec},
	PathRecordMTU:                                 {"PathRecMTU", 434, 6, asMtu},
	PathRecordRateSelector:                        {"PathRecRateSelector", 440, 2, asDec},
	PathRecordRate:                                {"PathRecRate", 442, 6, asDec},
	PathRecordLifetimeSelector:                    {"PathRecLifetimeSelector", 448, 2, asDec},
	PathRecordLifetime:                            {"PathRecLifetime", 450, 6, asDec},
	PathRecordPreference:                          {"PathRecPreference", 456, 8, asDec},
	MCMemberRecordMGID:                            {"McastMemMGid", 0, 128, asBytes},
	MCMemberRecordPortGID:                         {"McastMemPortGid", 128, 128, asBytes},
	MCMemberRecordQKey:                            {"McastMemQkey", 256, 32, asHex},
	MCMemberRecordMLID:                            {"McastMemMLid", 288, 16, asHex},
	MCMemberRecordSL:                              {"McastMemSL", 352, 4, asDec},
	MCMemberRecordMTU:                             {"McastMemMTU", 306, 6, asDec},
	MCMemberRecordRate:                            {"McastMemRate", 338, 6, asDec},
	MCMemberRecordTClass:                          {"McastMemTClass", 312, 8, asDec},
	MCMemberRecordPKey:                            {"McastMemPkey", 320, 16, asDec},
	MCMemberRecordFlowLbl:                         {"McastMemFlowLbl", 356, 20, asDec},
	MCMemberRecordJoinState:                       {"McastMemJoinState", 388, 4, asDec},
	MCMemberRecordProxyJoin:                       {"McastMemProxyJoin", 392, 1, asDec},
	MultiPathRecordNumPath:                        {"MultiPathNumPath", 41, 7, asDec},
	MultiPathRecordNumSrc:                         {"MultiPathNumSrc", 120, 8, asDec},
	MultiPathRecordNumDest:                        {"MultiPathNumDest", 128, 8, asDec},
	MultiPathRecordGID:                            {"MultiPathGid", 192, 128, asBytes},
	PortSamplesControlOpCode:                      {"OpCode", 0, 8, asHex},
	PortSamplesControlPortSelect:                  {"PortSelect", 8, 8, asDec},
	PortSamplesControlTick:                        {"Tick", 16, 8, asHex},
	PortSamplesControlCounterWidth:                {"CounterWidth", 29, 3, asDec},
	PortSamplesControlCounterMask0:                {"CounterMask0", 34, 3, asHex},
	PortSamplesControlCounterMasks1to9:            {"CounterMasks1to9", 37, 27, asHex},
	PortSamplesControlCounterMasks10to14:          {"CounterMasks10to14", 65, 15, asHex},
	PortSamplesControlSampleMechanisms:            {"SampleMechanisms", 80, 8, asDec},
	PortSamplesControlSampleStatus:                {"SampleStatus", 94, 2, asDec},
	PortSamplesControlOptionMask:                  {"OptionMask", 96, 64, asHex},
	PortSamplesControlVendorMask:                  {"VendorMask", 160, 64, asHex},
	PortSamplesControlSampleStart:                 {"SampleStart", 224, 32, asDec},
	PortSamplesControlSampleInterval:              {"SampleInterval", 256, 32, asDec},
	PortSamplesControlTag:                         {"Tag", 288, 16, asHex},
	PortSamplesControlCounterSelect0:              {"CounterSelect0", 304, 16, asHex},
	PortSamplesControlCounterSelect1:              {"CounterSelect1", 320, 16, asHex},
	PortSamplesControlCounterSelect2:              {"CounterSelect2", 336, 16, asHex},
	PortSamplesControlCounterSelect3:              {"CounterSelect3", 352, 16, asHex},
	PortSamplesControlCounterSelect4:              {"CounterSelect4", 368, 16, asHex},
	PortSamplesControlCounterSelect5:              {"CounterSelect5", 384, 16, asHex},
	PortSamplesControlCounterSelect6:              {"CounterSelect6", 400, 16, asHex},
	PortSamplesControlCounterSelect7:              {"CounterSelect7", 416, 16, asHex},
	PortSamplesControlCounterSelect8:              {"CounterSelect8", 432, 16, asHex},
	PortSamplesControlCounterSelect9:              {"CounterSelect9", 448, 16, asHex},
	PortSamplesControlCounterSelect10:             {"CounterSelect10", 464, 16, asHex},
	PortSamplesControlCounterSelect11:             {"CounterSelect11", 480, 16, asHex},
	PortSamplesControlCounterSelect12:             {"CounterSelect12", 496, 16, asHex},
	PortSamplesControlCounterSelect13:             {"CounterSelect13", 512, 16, asHex},
	PortSamplesControlCounterSelect14:             {"CounterSelect14", 528, 16, asHex},
	PortSamplesControlSamplesOnlyOptionMask:       {"SamplesOnlyOptionMask", 576, 64, asHex},
	PortSamplesResultTag:                          {"Tag", 0, 16, asHex},
	PortSamplesResultSampleStatus:                 {"SampleStatus", 30, 2, asHex},
	PortSamplesResultCounter0:                     {"Counter0", 32, 32, asDec},
	PortSamplesResultCounter1:                     {"Counter1", 64, 32, asDec},
	PortSamplesResultCounter2:                     {"Counter2", 96, 32, asDec},
	PortSamplesResultCounter3:                     {"Counter3", 128, 32, asDec},
	PortSamplesResultCounter4:                     {"Counter4", 160, 32, asDec},
	PortSamplesResultCounter5:                     {"Counter5", 192, 32, asDec},
	PortSamplesResultCounter6:                     {"Counter6", 224, 32, asDec},
	PortSamplesResultCounter7:                     {"Counter7", 256, 32, asDec},
	PortSamplesResultCounter8:                     {"Counter8", 288, 32, asDec},
	PortSamplesResultCounter9:                     {"Counter9", 320, 32, asDec},
	PortSamplesResultCounter10:                    {"Counter10", 352, 32, asDec},
	PortSamplesResultCounter11:                    {"Counter11", 384, 32, asDec},
	PortSamplesResultCounter12:                    {"Counter12", 416, 32, asDec},
	PortSamplesResultCounter13:                    {"Counter13", 448, 32, asDec},
	PortSamplesResultCounter14:                    {"Counter14", 480, 32, asDec},
	PortCountersPortSelect:                        {"PortSelect", 8, 8, asDec},
	PortCountersCounterSelect:                     {"CounterSelect", 16, 16, asHex},
	PortCountersSymbolErrorCounter:                {"SymbolErrorCounter", 32, 16, asDec},
	PortCountersLinkErrorRecoveryCounter:          {"LinkErrorRecoveryCounter", 48, 8, asDec},
	PortCountersLinkDownedCounter:                 {"LinkDownedCounter", 56, 8, asDec},
	PortCountersRcvErrors:                         {"PortRcvErrors", 64, 16, asDec},
	PortCountersRcvRemotePhysicalErrors:           {"PortRcvRemotePhysicalErrors", 80, 16, asDec},
	PortCountersRcvSwitchRelayErrors:              {"PortRcvSwitchRelayErrors", 96, 16, asDec},
	PortCountersXmitDiscards:                      {"PortXmitDiscards", 112, 16, asDec},
	PortCountersXmitConstraintErrors:              {"PortXmitConstraintErrors", 128, 8, asDec},
	PortCountersRcvConstraintErrors:               {"PortRcvConstraintErrors", 136, 8, asDec},
	PortCountersCounterSelect2:                    {"CounterSelect2", 144, 8, asHex},
	PortCountersLocalLinkIntegrityErrors:          {"LocalLinkIntegrityErrors", 152, 4, asDec},
	PortCountersExcessiveBufferOverrunErrors:      {"ExcessiveBufferOverrunErrors", 156, 4, asDec},
	PortCountersQP1Dropped:                        {"QP1Dropped", 160, 16, asDec},
	PortCountersVL15Dropped:                       {"VL15Dropped", 176, 16, asDec},
	PortCountersXmitData:                          {"PortXmitData", 192, 32, asDec},
	PortCountersRcvData:                           {"PortRcvData", 224, 32, asDec},
	PortCountersXmitPkts:                          {"PortXmitPkts", 256, 32, asDec},
	PortCountersRcvPkts:                           {"PortRcvPkts", 288, 32, asDec},
	PortCountersXmitWait:                          {"PortXmitWait", 320, 32, asDec},
	PortRcvErrorDetailsLocalPhysicalErrors:        {"PortLocalPhysicalErrors", 32, 16, asDec},
	PortRcvErrorDetailsMalformedPktErrors:         {"PortMalformedPktErrors", 48, 16, asDec},
	PortRcvErrorDetailsBufferOverrunErrors:        {"PortBufferOverrunErrors", 64, 16, asDec},
	PortRcvErrorDetailsDLIDMappingErrors:          {"PortDLIDMappingErrors", 80, 16, asDec},
	PortRcvErrorDetailsVLMappingErrors:            {"PortVLMappingErrors", 96, 16, asDec},
	PortRcvErrorDetailsLoopingErrors:              {"PortLoopingErrors", 112, 16, asDec},
	PortXmitDiscardDetailsInactiveDiscards:        {"PortInactiveDiscards", 32, 16, asDec},
	PortXmitDiscardDetailsNeighborMTUDiscards:     {"PortNeighborMTUDiscards", 48, 16, asDec},
	PortXmitDiscardDetailsSwLifetimeLimitDiscards: {"PortSwLifetimeLimitDiscards", 64, 16, asDec},
	PortXmitDiscardDetailsSwHOQLifetimeLimitDiscards:    {"PortSwHOQLifetimeLimitDiscards", 80, 16, asDec},
	PortOpRcvCountersPkts:                               {"PortOpRcvPkts", 32, 32, asDec},
	PortOpRcvCountersData:                               {"PortOpRcvData", 64, 32, asDec},
	PortFlowCtlCountersXmitFlowPkts:                     {"PortXmitFlowPkts", 32, 32, asDec},
	PortFlowCtlCountersRcvFlowPkts:                      {"PortRcvFlowPkts", 64, 32, asDec},
	PortVLOpPackets0:                                    {"PortVLOpPackets0", 32, 16, asDec},
	PortVLOpPackets1:                                    {"PortVLOpPackets1", 48, 16, asDec},
	PortVLOpPackets2:                                    {"PortVLOpPackets2", 64, 16, asDec},
	PortVLOpPackets3:                                    {"PortVLOpPackets3", 80, 16, asDec},
	PortVLOpPackets4:                                    {"PortVLOpPackets4", 96, 16, asDec},
	PortVLOpPackets5:                                    {"PortVLOpPackets5", 112, 16, asDec},
	PortVLOpPackets6:                                    {"PortVLOpPackets6", 128, 16, asDec},
	PortVLOpPackets7:                                    {"PortVLOpPackets7", 144, 16, asDec},
	PortVLOpPackets8:                                    {"PortVLOpPackets8", 160, 16, asDec},
	PortVLOpPackets9:                                    {"PortVLOpPackets9", 176, 16, asDec},
	PortVLOpPackets10:                                   {"PortVLOpPackets10", 192, 16, asDec},
	PortVLOpPackets11:                                   {"PortVLOpPackets11", 208, 16, asDec},
	PortVLOpPackets12:                                   {"PortVLOpPackets12", 224, 16, asDec},
	PortVLOpPackets13:                                   {"PortVLOpPackets13", 240, 16, asDec},
	PortVLOpPackets14:                                   {"PortVLOpPackets14", 256, 16, asDec},
	PortVLOpPackets15:                                   {"PortVLOpPackets15", 272, 16, asDec},
	PortVLOpData0:                                       {"PortVLOpData0", 32, 32, asDec},
	PortVLOpData1:                                       {"PortVLOpData1", 64, 32, asDec},
	PortVLOpData2:                                       {"PortVLOpData2", 96, 32, asDec},
	PortVLOpData3:                                       {"PortVLOpData3", 128, 32, asDec},
	PortVLOpData4:                                       {"PortVLOpData4", 160, 32, asDec},
	PortVLOpData5:                                       {"PortVLOpData5", 192, 32, asDec},
	PortVLOpData6:                                       {"PortVLOpData6", 224, 32, asDec},
	PortVLOpData7:                                       {"PortVLOpData7", 256, 32, asDec},
	PortVLOpData8:                                       {"PortVLOpData8", 288, 32, asDec},
	PortVLOpData9:                                       {"PortVLOpData9", 320, 32, asDec},
	PortVLOpData10:                                      {"PortVLOpData10", 352, 32, asDec},
	PortVLOpData11:                                      {"PortVLOpData11", 384, 32, asDec},
	PortVLOpData12:                                      {"PortVLOpData12", 416, 32, asDec},
	PortVLOpData13:                                      {"PortVLOpData13", 448, 32, asDec},
	PortVLOpData14:                                      {"PortVLOpData14", 480, 32, asDec},
	PortVLOpData15:                                      {"PortVLOpData15", 512, 32, asDec},
	PortVLXmitFlowCtlUpdateErrors0:                      {"PortVLXmitFlowCtlUpdateErrors0", 32, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors1:                      {"PortVLXmitFlowCtlUpdateErrors1", 34, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors2:                      {"PortVLXmitFlowCtlUpdateErrors2", 36, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors3:                      {"PortVLXmitFlowCtlUpdateErrors3", 38, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors4:                      {"PortVLXmitFlowCtlUpdateErrors4", 40, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors5:                      {"PortVLXmitFlowCtlUpdateErrors5", 42, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors6:                      {"PortVLXmitFlowCtlUpdateErrors6", 44, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors7:                      {"PortVLXmitFlowCtlUpdateErrors7", 46, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors8:                      {"PortVLXmitFlowCtlUpdateErrors8", 48, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors9:                      {"PortVLXmitFlowCtlUpdateErrors9", 50, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors10:                     {"PortVLXmitFlowCtlUpdateErrors10", 52, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors11:                     {"PortVLXmitFlowCtlUpdateErrors11", 54, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors12:                     {"PortVLXmitFlowCtlUpdateErrors12", 56, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors13:                     {"PortVLXmitFlowCtlUpdateErrors13", 58, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors14:                     {"PortVLXmitFlowCtlUpdateErrors14", 60, 2, asDec},
	PortVLXmitFlowCtlUpdateErrors15:                     {"PortVLXmitFlowCtlUpdateErrors15", 62, 2, asDec},
	PortVLXmitWait0:                                     {"PortVLXmitWait0", 32, 16, asDec},
	PortVLXmitWait1:                                     {"PortVLXmitWait1", 48, 16, asDec},
	PortVLXmitWait2:                                     {"PortVLXmitWait2", 64, 16, asDec},
	PortVLXmitWait3:                                     {"PortVLXmitWait3", 80, 16, asDec},
	PortVLXmitWait4:                                     {"PortVLXmitWait4", 96, 16, asDec},
	PortVLXmitWait5:                                     {"PortVLXmitWait5", 112, 16, asDec},
	PortVLXmitWait6:                                     {"PortVLXmitWait6", 128, 16, asDec},
	PortVLXmitWait7:                                     {"PortVLXmitWait7", 144, 16, asDec},
	PortVLXmitWait8:                                     {"PortVLXmitWait8", 160, 16, asDec},
	PortVLXmitWait9:                                     {"PortVLXmitWait9", 176, 16, asDec},
	PortVLXmitWait10:                                    {"PortVLXmitWait10", 192, 16, asDec},
	PortVLXmitWait11:                                    {"PortVLXmitWait11", 208, 16, asDec},
	PortVLXmitWait12:                                    {"PortVLXmitWait12", 224, 16, asDec},
	PortVLXmitWait13:                                    {"PortVLXmitWait13", 240, 16, asDec},
	PortVLXmitWait14:                                    {"PortVLXmitWait14", 256, 16, asDec},
	PortVLXmitWait15:                                    {"PortVLXmitWait15", 272, 16, asDec},
	PortCountersExtPortSelect:                           {"PortSelect", 8, 8, asDec},
	PortCountersExtCounterSelect:                        {"CounterSelect", 16, 16, asHex},
	PortCountersExtXmitData:                             {"PortXmitData", 64, 64, asDec},
	PortCountersExtRcvData:                              {"PortRcvData", 128, 64, asDec},
	PortCountersExtXmitPkts:                             {"PortXmitPkts", 192, 64, asDec},
	PortCountersExtRcvPkts:                              {"PortRcvPkts", 256, 64, asDec},
	PortCountersExtUnicastXmitPkts:                      {"PortUnicastXmitPkts", 320, 64, asDec},
	PortCountersExtUnicastRcvPkts:                       {"PortUnicastRcvPkts", 384, 64, asDec},
	PortCountersExtMulticastXmitPkts:                    {"PortMulticastXmitPkts", 448, 64, asDec},
	PortCountersExtMulticastRcvPkts:                     {"PortMulticastRcvPkts", 512, 64, asDec},
	PortCountersExtCounterSelect2:                       {"CounterSelect2", 32, 32, asHex},
	PortCountersExtSymbolErrorCounter:                   {"SymbolErrorCounter", 576, 64, asDec},
	PortCountersExtLinkErrorRecoveryCounter:             {"LinkErrorRecoveryCounter", 640, 64, asDec},
	PortCountersExtLinkDownedCounter:                    {"LinkDownedCounter", 704, 64, asDec},
	PortCountersExtRcvErrors:                            {"PortRcvErrors", 768, 64, asDec},
	PortCountersExtRcvRemotePhysicalErrors:              {"PortRcvRemotePhysicalErrors", 832, 64, asDec},
	PortCountersExtRcvSwitchRelayErrors:                 {"PortRcvSwitchRelayErrors", 896, 64, asDec},
	PortCountersExtXmitDiscards:                         {"PortXmitDiscards", 960, 64, asDec},
	PortCountersExtXmitConstraintErrors:                 {"PortXmitConstraintErrors", 1024, 64, asDec},
	PortCountersExtRcvConstraintErrors:                  {"PortRcvConstraintErrors", 1088, 64, asDec},
	PortCountersExtLocalLinkIntegrityErrors:             {"LocalLinkIntegrityErrors", 1152, 64, asDec},
	PortCountersExtExcessiveBufferOverrunErrors:         {"ExcessiveBufferOverrunErrors", 1216, 64, asDec},
	PortCountersExtVL15Dropped:                          {"VL15Dropped", 1280, 64, asDec},
	PortCountersExtXmitWait:                             {"PortXmitWait", 1344, 64, asDec},
	PortCountersExtQP1Dropped:                           {"QP1Dropped", 1408, 64, asDec},
	PortRSFECCountersPortSelect:                         {"PortSelect", 8, 8, asDec},
	PortRSFECCountersCounterSelect:                      {"CounterSelect", 64, 64, asHex},
	PortRSFECCountersSyncHeaderErrorCounter:             {"SyncHeaderErrorCounter", 128, 16, asDec},
	PortRSFECCountersUnknownBlockCounter:                {"UnknownBlockCounter", 144, 16, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane0:       {"FECCorrectableSymbolCtrLane0", 352, 32, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane1:       {"FECCorrectableSymbolCtrLane1", 384, 32, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane2:       {"FECCorrectableSymbolCtrLane2", 416, 32, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane3:       {"FECCorrectableSymbolCtrLane3", 448, 32, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane4:       {"FECCorrectableSymbolCtrLane4", 480, 32, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane5:       {"FECCorrectableSymbolCtrLane5", 512, 32, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane6:       {"FECCorrectableSymbolCtrLane6", 544, 32, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane7:       {"FECCorrectableSymbolCtrLane7", 576, 32, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane8:       {"FECCorrectableSymbolCtrLane8", 608, 32, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane9:       {"FECCorrectableSymbolCtrLane9", 640, 32, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane10:      {"FECCorrectableSymbolCtrLane10", 672, 32, asDec},
	PortRSFECCountersFECCorrectableSymbolCtrLane11:      {"FECCorrectableSymbolCtrLane11", 704, 32, asDec},
	PortRSFECCountersPortFECCorrectableBlockCtr:         {"PortFECCorrectableBlockCtr", 1120, 32, asDec},
	PortRSFECCountersPortFECUncorrectableBlockCtr:       {"PortFECUncorrectableBlockCtr", 1152, 32, asDec},
	PortRSFECCountersPortFECCorrectedSymbolCtr:          {"PortFECCorrectedSymbolCtr", 1184, 32, asDec},
	PortExtSpeedsCountersPortSelect:                     {"PortSelect", 8, 8, asDec},
	PortExtSpeedsCountersCounterSelect:                  {"CounterSelect", 64, 64, asHex},
	PortExtSpeedsCountersSyncHeaderErrorCounter:         {"SyncHeaderErrorCounter", 128, 16, asDec},
	PortExtSpeedsCountersUnknownBlockCounter:            {"UnknownBlockCounter", 144, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane0:     {"ErrorDetectionCounterLane0", 160, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane1:     {"ErrorDetectionCounterLane1", 176, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane2:     {"ErrorDetectionCounterLane2", 192, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane3:     {"ErrorDetectionCounterLane3", 208, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane4:     {"ErrorDetectionCounterLane4", 224, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane5:     {"ErrorDetectionCounterLane5", 240, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane6:     {"ErrorDetectionCounterLane6", 256, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane7:     {"ErrorDetectionCounterLane7", 272, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane8:     {"ErrorDetectionCounterLane8", 288, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane9:     {"ErrorDetectionCounterLane9", 304, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane10:    {"ErrorDetectionCounterLane10", 320, 16, asDec},
	PortExtSpeedsCountersErrorDetectionCounterLane11:    {"ErrorDetectionCounterLane11", 336, 16, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane0:    {"FECCorrectableBlockCtrLane0", 352, 32, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane1:    {"FECCorrectableBlockCtrLane1", 384, 32, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane2:    {"FECCorrectableBlockCtrLane2", 416, 32, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane3:    {"FECCorrectableBlockCtrLane3", 448, 32, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane4:    {"FECCorrectableBlockCtrLane4", 480, 32, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane5:    {"FECCorrectableBlockCtrLane5", 512, 32, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane6:    {"FECCorrectableBlockCtrLane6", 544, 32, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane7:    {"FECCorrectableBlockCtrLane7", 576, 32, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane8:    {"FECCorrectableBlockCtrLane8", 608, 32, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane9:    {"FECCorrectableBlockCtrLane9", 640, 32, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane10:   {"FECCorrectableBlockCtrLane10", 672, 32, asDec},
	PortExtSpeedsCountersFECCorrectableBlockCtrLane11:   {"FECCorrectableBlockCtrLane11", 704, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane0:  {"FECUncorrectableBlockCtrLane0", 736, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane1:  {"FECUncorrectableBlockCtrLane1", 768, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane2:  {"FECUncorrectableBlockCtrLane2", 800, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane3:  {"FECUncorrectableBlockCtrLane3", 832, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane4:  {"FECUncorrectableBlockCtrLane4", 864, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane5:  {"FECUncorrectableBlockCtrLane5", 896, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane6:  {"FECUncorrectableBlockCtrLane6", 928, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane7:  {"FECUncorrectableBlockCtrLane7", 960, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane8:  {"FECUncorrectableBlockCtrLane8", 992, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane9:  {"FECUncorrectableBlockCtrLane9", 1024, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane10: {"FECUncorrectableBlockCtrLane10", 1056, 32, asDec},
	PortExtSpeedsCountersFECUncorrectableBlockCtrLane11: {"FECUncorrectableBlockCtrLane11", 1088, 32, asDec},
	SwPortVLCongestion0:                                 {"SWPortVLCongestion0", 32, 16, asDec},
	SwPortVLCongestion1:                                 {"SWPortVLCongestion1", 48, 16, asDec},
	SwPortVLCongestion2:                                 {"SWPortVLCongestion2", 64, 16, asDec},
	SwPortVLCongestion3:                                 {"SWPortVLCongestion3", 80, 16, asDec},
	SwPortVLCongestion4:                                 {"SWPortVLCongestion4", 96, 16, asDec},
	SwPortVLCongestion5:                                 {"SWPortVLCongestion5", 112, 16, asDec},
	SwPortVLCongestion6:                                 {"SWPortVLCongestion6", 128, 16, asDec},
	SwPortVLCongestion7:                                 {"SWPortVLCongestion7", 144, 16, asDec},
	SwPortVLCongestion8:                                 {"SWPortVLCongestion8", 160, 16, asDec},
	SwPortVLCongestion9:                                 {"SWPortVLCongestion9", 176, 16, asDec},
	SwPortVLCongestion10:                                {"SWPortVLCongestion10", 192, 16, asDec},
	SwPortVLCongestion11:                                {"SWPortVLCongestion11", 208, 16, asDec},
	SwPortVLCongestion12:                                {"SWPortVLCongestion12", 224, 16, asDec},
	SwPortVLCongestion13:                                {"SWPortVLCongestion13", 240, 16, asDec},
	SwPortVLCongestion14:                                {"SWPortVLCongestion14", 256, 16, asDec},
	SwPortVLCongestion15:                                {"SWPortVLCongestion15", 272, 16, asDec},
	PortRcvConCtrlFECN:                                  {"PortPktRcvFECN", 32, 32, asDec},
	PortRcvConCtrlBECN:                                  {"PortPktRcvBECN", 64, 32, asDec},
	PortSLRcvFECN0:                                      {"PortSLRcvFECN0", 32, 32, asDec},
	PortSLRcvFECN1:                                      {"PortSLRcvFECN1", 64, 32, asDec},
	PortSLRcvFECN2:                                      {"PortSLRcvFECN2", 96, 32, asDec},
	PortSLRcvFECN3:                                      {"PortSLRcvFECN3", 128, 32, asDec},
	PortSLRcvFECN4:                                      {"PortSLRcvFECN4", 160, 32, asDec},
	PortSLRcvFECN5:                                      {"PortSLRcvFECN5", 192, 32, asDec},
	PortSLRcvFECN6:                                      {"PortSLRcvFECN6", 224, 32, asDec},
	PortSLRcvFECN7:                                      {"PortSLRcvFECN7", 256, 32, asDec},
	PortSLRcvFECN8:                                      {"PortSLRcvFECN8", 288, 32, asDec},
	PortSLRcvFECN9:                                      {"PortSLRcvFECN9", 320, 32, asDec},
	PortSLRcvFECN10:                                     {"PortSLRcvFECN10", 352, 32, asDec},
	PortSLRcvFECN11:                                     {"PortSLRcvFECN11", 384, 32, asDec},
	PortSLRcvFECN12:                                     {"PortSLRcvFECN12", 416, 32, asDec},
	PortSLRcvFECN13:                                     {"PortSLRcvFECN13", 448, 32, asDec},
	PortSLRcvFECN14:                                     {"PortSLRcvFECN14", 480, 32, asDec},
	PortSLRcvFECN15:                                     {"PortSLRcvFECN15", 512, 32, asDec},
	PortSLRcvBECN0:                                      {"PortSLRcvBECN0", 32, 32, asDec},
	PortSLRcvBECN1:                                      {"PortSLRcvBECN1", 64, 32, asDec},
	PortSLRcvBECN2:                                      {"PortSLRcvBECN2", 96, 32, asDec},
	PortSLRcvBECN3:                                      {"PortSLRcvBECN3", 128, 32, asDec},
	PortSLRcvBECN4:                                      {"PortSLRcvBECN4", 160, 32, asDec},
	PortSLRcvBECN5:                                      {"PortSLRcvBECN5", 192, 32, asDec},
	PortSLRcvBECN6:                                      {"PortSLRcvBECN6", 224, 32, asDec},
	PortSLRcvBECN7:                                      {"PortSLRcvBECN7", 256, 32, asDec},
	PortSLRcvBECN8:                                      {"PortSLRcvBECN8", 288, 32, asDec},
	PortSLRcvBECN9:                                      {"PortSLRcvBECN9", 320, 32, asDec},
	PortSLRcvBECN10:                                     {"PortSLRcvBECN10", 352, 32, asDec},
	PortSLRcvBECN11:                                     {"PortSLRcvBECN11", 384, 32, asDec},
	PortSLRcvBECN12:                                     {"PortSLRcvBECN12", 416, 32, asDec},
	PortSLRcvBECN13:                                     {"PortSLRcvBECN13", 448, 32, asDec},
	PortSLRcvBECN14:                                     {"PortSLRcvBECN14", 480, 32, asDec},
	PortSLRcvBECN15:                                     {"PortSLRcvBECN15", 512, 32, asDec},
	PortXmitConCtrlTimeCong:                             {"PortXmitTimeCong", 32, 32, asDec},
	PortVLXmitTimeCong0:                                 {"PortVLXmitTimeCong0", 32, 32, asDec},
	PortVLXmitTimeCong1:                                 {"PortVLXmitTimeCong1", 64, 32, asDec},
	PortVLXmitTimeCong2:                                 {"PortVLXmitTimeCong2", 96, 32, asDec},
	PortVLXmitTimeCong3:                                 {"PortVLXmitTimeCong3", 128, 32, asDec},
	PortVLXmitTimeCong4:                                 {"PortVLXmitTimeCong4", 160, 32, asDec},
	PortVLXmitTimeCong5:                                 {"PortVLXmitTimeCong5", 192, 32, asDec},
	PortVLXmitTimeCong6:                                 {"PortVLXmitTimeCong6", 224, 32, asDec},
	PortVLXmitTimeCong7:                                 {"PortVLXmitTimeCong7", 256, 32, asDec},
	PortVLXmitTimeCong8:                                 {"PortVLXmitTimeCong8", 288, 32, asDec},
	PortVLXmitTimeCong9:                                 {"PortVLXmitTimeCong9", 320, 32, asDec},
	PortVLXmitTimeCong10:                                {"PortVLXmitTimeCong10", 352, 32, asDec},
	PortVLXmitTimeCong11:                                {"PortVLXmitTimeCong11", 384, 32, asDec},
	PortVLXmitTimeCong12:                                {"PortVLXmitTimeCong12", 416, 32, asDec},
	PortVLXmitTimeCong13:                                {"PortVLXmitTimeCong13", 448, 32, asDec},
	PortVLXmitTimeCong14:                                {"PortVLXmitTimeCong14", 480, 32, asDec},
	PortXmitDataSL0:                                     {"XmtDataSL0", 32, 32, asDec},
	PortXmitDataSL1:                                     {"XmtDataSL1", 64, 32, asDec},
	PortXmitDataSL2:                                     {"XmtDataSL2", 96, 32, asDec},
	PortXmitDataSL3:                                     {"XmtDataSL3", 128, 32, asDec},
	PortXmitDataSL4:                                     {"XmtDataSL4", 160, 32, asDec},
	PortXmitDataSL5:                                     {"XmtDataSL5", 192, 32, asDec},
	PortXmitDataSL6:                                     {"XmtDataSL6", 224, 32, asDec},
	PortXmitDataSL7:                                     {"XmtDataSL7", 256, 32, asDec},
	PortXmitDataSL8:                                     {"XmtDataSL8", 288, 32, asDec},
	PortXmitDataSL9:                                     {"XmtDataSL9", 320, 32, asDec},
	PortXmitDataSL10:                                    {"XmtDataSL10", 352, 32, asDec},
	PortXmitDataSL11:                                    {"XmtDataSL11", 384, 32, asDec},
	PortXmitDataSL12:                                    {"XmtDataSL12", 416, 32, asDec},
	PortXmitDataSL13:                                    {"XmtDataSL13", 448, 32, asDec},
	PortXmitDataSL14:                                    {"XmtDataSL14", 480, 32, asDec},
	PortXmitDataSL15:                                    {"XmtDataSL15", 512, 32, asDec},
	PortRcvDataSL0:                                      {"RcvDataSL0", 32, 32, asDec},
	PortRcvDataSL1:                                      {"RcvDataSL1", 64, 32, asDec},
	PortRcvDataSL2:                                      {"RcvDataSL2", 96, 32, asDec},
	PortRcvDataSL3:                                      {"RcvDataSL3", 128, 32, asDec},
	PortRcvDataSL4:                                      {"RcvDataSL4", 160, 32, asDec},
	PortRcvDataSL5:                                      {"RcvDataSL5", 192, 32, asDec},
	PortRcvDataSL6:                                      {"RcvDataSL6", 224, 32, asDec},
	PortRcvDataSL7:                                      {"RcvDataSL7", 256, 32, asDec},
	PortRcvDataSL8:                                      {"RcvDataSL8", 288, 32, asDec},
	PortRcvDataSL9:                                      {"RcvDataSL9", 320, 32, asDec},
	PortRcvDataSL10:                                     {"RcvDataSL10", 352, 32, asDec},
	PortRcvDataSL11:                                     {"RcvDataSL11", 384, 32, asDec},
	PortRcvDataSL12:                                     {"RcvDataSL12", 416, 32, asDec},
	PortRcvDataSL13:                                     {"RcvDataSL13", 448, 32, asDec},
	PortRcvDataSL14:                                     {"RcvDataSL14", 480, 32, asDec},
	PortRcvDataSL15:                                     {"RcvDataSL15", 512, 32, asDec},
	CongestionInfoFlags:                                 {"CongestionInfo", 0, 16, asHex},
	CongestionInfoControlTableCap:                       {"ControlTableCap", 16, 8, asDec},
	CongestionKeyInfoKey:                                {"CC_Key", 0, 64, asKey},
	CongestionKeyInfoKeyProtectBit:                      {"CC_KeyProtectBit", 64, 1, asDec},
	CongestionKeyInfoKeyLeasePeriod:                     {"CC_KeyLeasePeriod", 80, 16, asDec},
	CongestionKeyInfoKeyViolations:                      {"CC_KeyViolations", 96, 16, asDec},
	SwitchLogEntrySLID:                                  {"SLID", 0, 16, asDec},
	SwitchLogEntryDLID:                                  {"DLID", 16, 16, asDec},
	SwitchLogEntrySL:                                    {"SL", 32, 4, asDec},
	SwitchLogEntryTimestamp:                             {"Timestamp", 64, 32, asDec},
	CALogEntryLocalQP:                                   {"Local_QP_CN_Entry", 0, 24, asDec},
	CALogEntrySL:                                        {"SL_CN_Entry", 24, 4, asDec},
	CALogEntryServiceType:                               {"Service_Type_CN_Entry", 28, 4, asHex},
	CALogEntryRemoteQPNumber:                            {"Remote_QP_Number_CN_Entry", 32, 24, asDec},
	CALogEntryLocalLID:                                  {"Local_LID_CN", 64, 16, asDec},
	CALogEntryRemoteLID:                                 {"Remote_LID_CN_Entry", 80, 16, asDec},
	CALogEntryTimestamp:                                 {"Timestamp_CN_Entry", 96, 32, asDec},
	SwitchLogLogEventsCounter:                           {"LogEventsCounter", 16, 16, asDec},
	SwitchLogCurrentTimeStamp:                           {"CurrentTimeStamp", 32, 32, asDec},
	SwitchLogPortMap:                                    {"PortMap", 64, 256, asBytes},
	CALogThresholdEventCounter:                          {"ThresholdEventCounter", 16, 16, asDec},
	CALogThresholdCongestionEventMap:                    {"ThresholdCongestionEventMap", 32, 16, asHex},
	CALogCurrentTimeStamp:                               {"CurrentTimeStamp", 64, 32, asDec},
	CongestionLogLogType:                                {"LogType", 0, 8, asDec},
	CongestionLogCongestionFlags:                        {"CongestionFlags", 8, 8, asHex},
	SwitchCongestionSettingControlMap:                   {"Control_Map", 0, 32, asHex},
	SwitchCongestionSettingVictimMask:                   {"Victim_Mask", 32, 256, asBytes},
	SwitchCongestionSettingCreditMask:                   {"Credit_Mask", 288, 256, asBytes},
	SwitchCongestionSettingThreshold:                    {"Threshold", 544, 4, asHex},
	SwitchCongestionSettingPacketSize:                   {"Packet_Size", 552, 8, asDec},
	SwitchCongestionSettingCSThreshold:                  {"CS_Threshold", 560, 4, asHex},
	SwitchCongestionSettingCSReturnDelay:                {"CS_ReturnDelay", 576, 16, asHex},
	SwitchCongestionSettingMarkingRate:                  {"Marking_Rate", 592, 16, asDec},
	SwitchPortCongestionElementValid:                    {"Valid", 0, 1, asDec},
	SwitchPortCongestionElementControlType:              {"Control_Type", 1, 1, asDec},
	SwitchPortCongestionElementThreshold:                {"Threshold", 4, 4, asHex},
	SwitchPortCongestionElementPacketSize:               {"Packet_Size", 8, 8, asDec},
	SwitchPortCongestionElementCongParmMarkingRate:      {"Cong_Parm_Marking_Rate", 16, 16, asDec},
	CACongestionSettingPortControl:                      {"Port_Control", 0, 16, asHex},
	CACongestionSettingControlMap:                       {"Control_Map", 16, 16, asHex},
	CACongestionEntryCCTITimer:                          {"CCTI_Timer", 0, 16, asDec},
	CACongestionEntryCCTIIncrease:                       {"CCTI_Increase", 16, 8, asDec},
	CACongestionEntryTriggerThreshold:                   {"Trigger_Threshold", 24, 8, asDec},
	CACongestionEntryCCTIMin:                            {"CCTI_Min", 32, 8, asDec},
	CongestionTableEntryShift:                           {"CCT_Shift", 0, 2, asDec},
	CongestionTableEntryMultiplier:                      {"CCT_Multiplier", 2, 14, asDec},
	CongestionTableCCTILimit:                            {"CCTI_Limit", 0, 16, asDec},
	CongestionTimestampValue:                            {"Timestamp", 0, 32, asDec},
}

var layouts = [...]layoutSpec{
	GID:                           {"GID", 16, GIDPrefix, GIDGUID},
	Header:                        {"Header", 256, HeaderMethod, HeaderData},
	Directed:                      {"Directed", 256, DirectedHopCnt, DirectedRetPath},
	RMPP:                          {"RMPP", 36, RMPPVers, RMPPNewWin},
	SA:                            {"SA", 256, SAKey, SAData},
	Vendor:                        {"Vendor", 256, VendorOUI, VendorData},
	CC:                            {"CC", 32, CCKey, CCKey},
	ClassPortInfo:                 {"ClassPortInfo", 72, ClassPortInfoBaseVersion, ClassPortInfoTrapQKey},
	Notice:                        {"Notice", 64, NoticeIsGeneric, NoticeDataTrap144CapMask},
	NodeDescription:               {"NodeDescription", 64, NodeDescriptionText, NodeDescriptionText},
	NodeInfo:                      {"NodeInfo", 40, NodeInfoBaseVers, NodeInfoVendorID},
	SwitchInfo:                    {"SwitchInfo", 20, SwitchInfoLinearFDBCap, SwitchInfoMulticastFDBTop},
	GUIDInfo:                      {"GUIDInfo", 64, GUIDInfoGUID0, GUIDInfoGUID7},
	FirstGUID:                     {"FirstGUID", 8, FirstGUIDValue, FirstGUIDValue},
	PortInfoExt:                   {"PortInfoExt", 64, PortInfoExtCapMask, PortInfoExtNDRFECModeEnabled},
	PortInfo:                      {"PortInfo", 64, PortInfoMKey, PortInfoLinkSpeedExtEnabled2},
	PKeyTable:                     {"PKeyTable", 64, PKeyTablePKey0, PKeyTablePKey31},
	SLToVL:                        {"SLToVL", 8, SLToVLMap, SLToVLMap},
	VLArbitration:                 {"VLArbitration", 64, VLArbitrationTable, VLArbitrationTable},
	LinearForwarding:              {"LinearForwarding", 64, LinearForwardingTable, LinearForwardingTable},
	MulticastForwarding:           {"MulticastForwarding", 64, MulticastForwardingTable, MulticastForwardingTable},
	SMInfo:                        {"SMInfo", 21, SMInfoGUID, SMInfoState},
	MlnxExtPortInfo:               {"MlnxExtPortInfo", 64, MlnxExtPortInfoStateChangeEnable, MlnxExtPortInfoLinkSpeedActive},
	NodeRecord:                    {"NodeRecord", 108, NodeRecordLID, NodeRecordDescription},
	GUIDInfoRecord:                {"GUIDInfoRecord", 72, GUIDInfoRecordLID, GUIDInfoRecordGUID7},
	ServiceRecord:                 {"ServiceRecord", 176, ServiceRecordID, ServiceRecordData},
	ATS:                           {"ATS", 64, ATSNodeAddr, ATSNodeName},
	PathRecord:                    {"PathRecord", 64, PathRecordServiceID, PathRecordPreference},
	MCMemberRecord:                {"MCMemberRecord", 52, MCMemberRecordMGID, MCMemberRecordProxyJoin},
	MultiPathRecord:               {"MultiPathRecord", 40, MultiPathRecordNumPath, MultiPathRecordGID},
	PortSamplesControl:            {"PortSamplesControl", 80, PortSamplesControlOpCode, PortSamplesControlSamplesOnlyOptionMask},
	PortSamplesResult:             {"PortSamplesResult", 64, PortSamplesResultTag, PortSamplesResultCounter14},
	PortCounters:                  {"PortCounters", 44, PortCountersPortSelect, PortCountersXmitWait},
	PortRcvErrorDetails:           {"PortRcvErrorDetails", 16, PortRcvErrorDetailsLocalPhysicalErrors, PortRcvErrorDetailsLoopingErrors},
	PortXmitDiscardDetails:        {"PortXmitDiscardDetails", 12, PortXmitDiscardDetailsInactiveDiscards, PortXmitDiscardDetailsSwHOQLifetimeLimitDiscards},
	PortOpRcvCounters:             {"PortOpRcvCounters", 12, PortOpRcvCountersPkts, PortOpRcvCountersData},
	PortFlowCtlCounters:           {"PortFlowCtlCounters", 12, PortFlowCtlCountersXmitFlowPkts, PortFlowCtlCountersRcvFlowPkts},
	PortVLOpPackets:               {"PortVLOpPackets", 36, PortVLOpPackets0, PortVLOpPackets15},
	PortVLOpData:                  {"PortVLOpData", 68, PortVLOpData0, PortVLOpData15},
	PortVLXmitFlowCtlUpdateErrors: {"PortVLXmitFlowCtlUpdateErrors", 8, PortVLXmitFlowCtlUpdateErrors0, PortVLXmitFlowCtlUpdateErrors15},
	PortVLXmitWait:                {"PortVLXmitWait", 36, PortVLXmitWait0, PortVLXmitWait15},
	PortCountersExt:               {"PortCountersExt", 184, PortCountersExtPortSelect, PortCountersExtQP1Dropped},
	PortRSFECCounters:             {"PortRSFECCounters", 152, PortRSFECCountersPortSelect, PortRSFECCountersPortFECCorrectedSymbolCtr},
	PortExtSpeedsCounters:         {"PortExtSpeedsCounters", 140, PortExtSpeedsCountersPortSelect, PortExtSpeedsCountersFECUncorrectableBlockCtrLane11},
	SwPortVLCongestion:            {"SwPortVLCongestion", 36, SwPortVLCongestion0, SwPortVLCongestion15},
	PortRcvConCtrl:                {"PortRcvConCtrl", 12, PortRcvConCtrlFECN, PortRcvConCtrlBECN},
	PortSLRcvFECN:                 {"PortSLRcvFECN", 68, PortSLRcvFECN0, PortSLRcvFECN15},
	PortSLRcvBECN:                 {"PortSLRcvBECN", 68, PortSLRcvBECN0, PortSLRcvBECN15},
	PortXmitConCtrl:               {"PortXmitConCtrl", 8, PortXmitConCtrlTimeCong, PortXmitConCtrlTimeCong},
	PortVLXmitTimeCong:            {"PortVLXmitTimeCong", 64, PortVLXmitTimeCong0, PortVLXmitTimeCong14},
	PortXmitDataSL:                {"PortXmitDataSL", 68, PortXmitDataSL0, PortXmitDataSL15},
	PortRcvDataSL:                 {"PortRcvDataSL", 68, PortRcvDataSL0, PortRcvDataSL15},
	CongestionInfo:                {"CongestionInfo", 4, CongestionInfoFlags, CongestionInfoControlTableCap},
	CongestionKeyInfo:             {"CongestionKeyInfo", 16, CongestionKeyInfoKey, CongestionKeyInfoKeyViolations},
	SwitchLogEntry:                {"SwitchLogEntry", 12, SwitchLogEntrySLID, SwitchLogEntryTimestamp},
	CALogEntry:                    {"CALogEntry", 16, CALogEntryLocalQP, CALogEntryTimestamp},
	SwitchLog:                     {"SwitchLog", 40, SwitchLogLogEventsCounter, SwitchLogPortMap},
	CALog:                         {"CALog", 12, CALogThresholdEventCounter, CALogCurrentTimeStamp},
	CongestionLog:                 {"CongestionLog", 2, CongestionLogLogType, CongestionLogCongestionFlags},
	SwitchCongestionSetting:       {"SwitchCongestionSetting", 76, SwitchCongestionSettingControlMap, SwitchCongestionSettingMarkingRate},
	SwitchPortCongestionElement:   {"SwitchPortCongestionElement", 4, SwitchPortCongestionElementValid, SwitchPortCongestionElementCongParmMarkingRate},
	CACongestionSetting:           {"CACongestionSetting", 4, CACongestionSettingPortControl, CACongestionSettingControlMap},
	CACongestionEntry:             {"CACongestionEntry", 8, CACongestionEntryCCTITimer, CACongestionEntryCCTIMin},
	CongestionTableEntry:          {"CongestionTableEntry", 2, CongestionTableEntryShift, CongestionTableEntryMultiplier},
	CongestionTable:               {"CongestionTable", 4, CongestionTableCCTILimit, CongestionTableCCTILimit},
	CongestionTimestamp:           {"CongestionTimestamp", 4, CongestionTimestampValue, CongestionTimestampValue},
}
