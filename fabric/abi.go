package fabric

import "structs"

// These mirror libfabric's structures at ABI 1.3. The tag of a blank field names
// the C type and the others name its members, for the test that compares them
// with the headers. An address is a uintptr, never a Go pointer.

type cInfo struct {
	_           structs.HostLayout `c:"fi_info"`
	next        uintptr            `c:"next"`
	caps        Caps               `c:"caps"`
	mode        Mode               `c:"mode"`
	addrFormat  AddrFormat         `c:"addr_format"`
	srcAddrLen  int                `c:"src_addrlen"`
	destAddrLen int                `c:"dest_addrlen"`
	srcAddr     uintptr            `c:"src_addr"`
	destAddr    uintptr            `c:"dest_addr"`
	handle      uintptr            `c:"handle"`
	tx          uintptr            `c:"tx_attr"`
	rx          uintptr            `c:"rx_attr"`
	endpoint    uintptr            `c:"ep_attr"`
	domain      uintptr            `c:"domain_attr"`
	fabric      uintptr            `c:"fabric_attr"`
	nic         uintptr            `c:"nic"`
}

type cTxAttr struct {
	_            structs.HostLayout `c:"fi_tx_attr"`
	caps         Caps               `c:"caps"`
	mode         Mode               `c:"mode"`
	opFlags      Flags              `c:"op_flags"`
	msgOrder     Order              `c:"msg_order"`
	compOrder    Order              `c:"comp_order"`
	injectSize   int                `c:"inject_size"`
	size         int                `c:"size"`
	iovLimit     int                `c:"iov_limit"`
	rmaIOVLimit  int                `c:"rma_iov_limit"`
	trafficClass uint32             `c:"tclass"`
}

type cRxAttr struct {
	_         structs.HostLayout `c:"fi_rx_attr"`
	caps      Caps               `c:"caps"`
	mode      Mode               `c:"mode"`
	opFlags   Flags              `c:"op_flags"`
	msgOrder  Order              `c:"msg_order"`
	compOrder Order              `c:"comp_order"`
	buffered  int                `c:"total_buffered_recv"`
	size      int                `c:"size"`
	iovLimit  int                `c:"iov_limit"`
}

type cEndpointAttr struct {
	_               structs.HostLayout `c:"fi_ep_attr"`
	typ             EndpointType       `c:"type"`
	protocol        uint32             `c:"protocol"`
	protocolVersion uint32             `c:"protocol_version"`
	maxMsgSize      uint64             `c:"max_msg_size"`
	msgPrefixSize   int                `c:"msg_prefix_size"`
	maxOrderRAW     uint64             `c:"max_order_raw_size"`
	maxOrderWAR     uint64             `c:"max_order_war_size"`
	maxOrderWAW     uint64             `c:"max_order_waw_size"`
	tagFormat       uint64             `c:"mem_tag_format"`
	txContexts      int                `c:"tx_ctx_cnt"`
	rxContexts      int                `c:"rx_ctx_cnt"`
	authKeySize     int                `c:"auth_key_size"`
	authKey         uintptr            `c:"auth_key"`
}

type cDomainAttr struct {
	_               structs.HostLayout `c:"fi_domain_attr"`
	domain          uintptr            `c:"domain"`
	name            uintptr            `c:"name"`
	threading       Threading          `c:"threading"`
	controlProgress Progress           `c:"control_progress"`
	dataProgress    Progress           `c:"data_progress"`
	resourceMgmt    ResourceMgmt       `c:"resource_mgmt"`
	avType          AVType             `c:"av_type"`
	mrMode          MRMode             `c:"mr_mode"`
	mrKeySize       int                `c:"mr_key_size"`
	cqDataSize      int                `c:"cq_data_size"`
	cqs             uint64             `c:"cq_cnt"`
	endpoints       uint64             `c:"ep_cnt"`
	txContexts      uint64             `c:"tx_ctx_cnt"`
	rxContexts      uint64             `c:"rx_ctx_cnt"`
	maxEndpointTx   int                `c:"max_ep_tx_ctx"`
	maxEndpointRx   int                `c:"max_ep_rx_ctx"`
	maxSharedTx     int                `c:"max_ep_stx_ctx"`
	maxSharedRx     int                `c:"max_ep_srx_ctx"`
	counters        uint64             `c:"cntr_cnt"`
	mrIOVLimit      int                `c:"mr_iov_limit"`
	caps            Caps               `c:"caps"`
	mode            Mode               `c:"mode"`
	authKey         uintptr            `c:"auth_key"`
	authKeySize     int                `c:"auth_key_size"`
	maxErrData      int                `c:"max_err_data"`
	regions         uint64             `c:"mr_cnt"`
	trafficClass    uint32             `c:"tclass"`
}

type cFabricAttr struct {
	_               structs.HostLayout `c:"fi_fabric_attr"`
	fabric          uintptr            `c:"fabric"`
	name            uintptr            `c:"name"`
	provider        uintptr            `c:"prov_name"`
	providerVersion Version            `c:"prov_version"`
	apiVersion      Version            `c:"api_version"`
}

type cFid struct {
	_       structs.HostLayout `c:"fid"`
	class   uintptr            `c:"fclass"`
	context uintptr            `c:"context"`
	ops     uintptr            `c:"ops"`
}

type cNIC struct {
	_        structs.HostLayout `c:"fid_nic"`
	fid      cFid               `c:"fid"`
	device   uintptr            `c:"device_attr"`
	bus      uintptr            `c:"bus_attr"`
	link     uintptr            `c:"link_attr"`
	provider uintptr            `c:"prov_attr"`
}

type cDeviceAttr struct {
	_        structs.HostLayout `c:"fi_device_attr"`
	name     uintptr            `c:"name"`
	id       uintptr            `c:"device_id"`
	version  uintptr            `c:"device_version"`
	vendor   uintptr            `c:"vendor_id"`
	driver   uintptr            `c:"driver"`
	firmware uintptr            `c:"firmware"`
}

type cBusAttr struct {
	_        structs.HostLayout `c:"fi_bus_attr"`
	typ      int32              `c:"bus_type"`
	domain   uint16             `c:"attr.pci.domain_id"`
	bus      uint8              `c:"attr.pci.bus_id"`
	device   uint8              `c:"attr.pci.device_id"`
	function uint8              `c:"attr.pci.function_id"`
}

type cLinkAttr struct {
	_       structs.HostLayout `c:"fi_link_attr"`
	address uintptr            `c:"address"`
	mtu     int                `c:"mtu"`
	speed   uint64             `c:"speed"`
	state   int32              `c:"state"`
	network uintptr            `c:"network_type"`
}

type cParam struct {
	_     structs.HostLayout `c:"fi_param"`
	name  uintptr            `c:"name"`
	typ   int32              `c:"type"`
	help  uintptr            `c:"help_string"`
	value uintptr            `c:"value"`
}

type cAlias struct {
	_     structs.HostLayout `c:"fi_alias"`
	fid   uintptr            `c:"fid"`
	flags Flags              `c:"flags"`
}

type cContext struct {
	_        structs.HostLayout `c:"fi_context2"`
	internal [8]uintptr         `c:"internal"`
}

type cAVAttr struct {
	_         structs.HostLayout `c:"fi_av_attr"`
	typ       AVType             `c:"type"`
	rxCtxBits int32              `c:"rx_ctx_bits"`
	count     int                `c:"count"`
	perNode   int                `c:"ep_per_node"`
	name      uintptr            `c:"name"`
	mapAddr   uintptr            `c:"map_addr"`
	flags     Flags              `c:"flags"`
}

type cMR struct {
	_    structs.HostLayout `c:"fid_mr"`
	fid  cFid               `c:"fid"`
	desc uintptr            `c:"mem_desc"`
	key  uint64             `c:"key"`
}

type cMRAttr struct {
	_           structs.HostLayout `c:"fi_mr_attr"`
	iov         uintptr            `c:"mr_iov"`
	iovCount    int                `c:"iov_count"`
	access      Access             `c:"access"`
	offset      uint64             `c:"offset"`
	key         uint64             `c:"requested_key"`
	context     uintptr            `c:"context"`
	authKeySize int                `c:"auth_key_size"`
	authKey     uintptr            `c:"auth_key"`
	iface       int32              `c:"iface"`
	device      uint64             `c:"device"`
}

type cMRModify struct {
	_     structs.HostLayout `c:"fi_mr_modify"`
	flags Flags              `c:"flags"`
	attr  cMRAttr            `c:"attr"`
}

type cMRRawAttr struct {
	_       structs.HostLayout `c:"fi_mr_raw_attr"`
	flags   Flags              `c:"flags"`
	base    uintptr            `c:"base_addr"`
	rawKey  uintptr            `c:"raw_key"`
	keySize uintptr            `c:"key_size"`
}

type cMRMapRaw struct {
	_       structs.HostLayout `c:"fi_mr_map_raw"`
	flags   Flags              `c:"flags"`
	base    uint64             `c:"base_addr"`
	rawKey  uintptr            `c:"raw_key"`
	keySize int                `c:"key_size"`
	key     uintptr            `c:"key"`
}

type cMulticast struct {
	_    structs.HostLayout `c:"fid_mc"`
	fid  cFid               `c:"fid"`
	addr Addr               `c:"fi_addr"`
}

// cIovec counts bytes, or elements where it stands for struct fi_ioc.
type cIovec struct {
	_    structs.HostLayout `c:"iovec,fi_ioc"`
	base uintptr            `c:"iov_base,addr"`
	len  int                `c:"iov_len,count"`
}

type cRMAIovec struct {
	_    structs.HostLayout `c:"fi_rma_iov,fi_rma_ioc"`
	addr uint64             `c:"addr,addr"`
	len  int                `c:"len,count"`
	key  uint64             `c:"key,key"`
}

type cMsg struct {
	_       structs.HostLayout `c:"fi_msg"`
	iov     uintptr            `c:"msg_iov"`
	desc    uintptr            `c:"desc"`
	count   uintptr            `c:"iov_count"`
	addr    Addr               `c:"addr"`
	context uintptr            `c:"context"`
	data    uint64             `c:"data"`
}

type cMsgTagged struct {
	_       structs.HostLayout `c:"fi_msg_tagged"`
	iov     uintptr            `c:"msg_iov"`
	desc    uintptr            `c:"desc"`
	count   uintptr            `c:"iov_count"`
	addr    Addr               `c:"addr"`
	tag     uint64             `c:"tag"`
	ignore  uint64             `c:"ignore"`
	context uintptr            `c:"context"`
	data    uint64             `c:"data"`
}

type cMsgRMA struct {
	_        structs.HostLayout `c:"fi_msg_rma"`
	iov      uintptr            `c:"msg_iov"`
	desc     uintptr            `c:"desc"`
	count    uintptr            `c:"iov_count"`
	addr     Addr               `c:"addr"`
	rmaIOV   uintptr            `c:"rma_iov"`
	rmaCount int                `c:"rma_iov_count"`
	context  uintptr            `c:"context"`
	data     uint64             `c:"data"`
}

type cMsgAtomic struct {
	_        structs.HostLayout `c:"fi_msg_atomic"`
	iov      uintptr            `c:"msg_iov"`
	desc     uintptr            `c:"desc"`
	count    uintptr            `c:"iov_count"`
	addr     Addr               `c:"addr"`
	rmaIOV   uintptr            `c:"rma_iov"`
	rmaCount int                `c:"rma_iov_count"`
	datatype datatype           `c:"datatype"`
	op       AtomicOp           `c:"op"`
	context  uintptr            `c:"context"`
	data     uint64             `c:"data"`
}

type cAtomicAttr struct {
	_     structs.HostLayout `c:"fi_atomic_attr"`
	count uint64             `c:"count"`
	size  int                `c:"size"`
}

type cWaitAttr struct {
	_       structs.HostLayout `c:"fi_wait_attr"`
	waitObj WaitObj            `c:"wait_obj"`
	flags   Flags              `c:"flags"`
}

type cPollAttr struct {
	_     structs.HostLayout `c:"fi_poll_attr"`
	flags Flags              `c:"flags"`
}

type cEQAttr struct {
	_       structs.HostLayout `c:"fi_eq_attr"`
	size    int                `c:"size"`
	flags   Flags              `c:"flags"`
	waitObj WaitObj            `c:"wait_obj"`
	vector  int32              `c:"signaling_vector"`
	waitSet uintptr            `c:"wait_set"`
}

type cEQEntry struct {
	_       structs.HostLayout `c:"fi_eq_entry"`
	fid     uintptr            `c:"fid"`
	context uintptr            `c:"context"`
	data    uint64             `c:"data"`
}

type cEQCMEntry struct {
	_    structs.HostLayout `c:"fi_eq_cm_entry"`
	fid  uintptr            `c:"fid"`
	info uintptr            `c:"info"`
}

type cEQErrEntry struct {
	_           structs.HostLayout `c:"fi_eq_err_entry"`
	fid         uintptr            `c:"fid"`
	context     uintptr            `c:"context"`
	data        uint64             `c:"data"`
	err         Errno              `c:"err"`
	provErrno   int32              `c:"prov_errno"`
	errData     uintptr            `c:"err_data"`
	errDataSize int                `c:"err_data_size"`
}

type cCQAttr struct {
	_        structs.HostLayout `c:"fi_cq_attr"`
	size     int                `c:"size"`
	flags    Flags              `c:"flags"`
	format   int32              `c:"format"`
	waitObj  WaitObj            `c:"wait_obj"`
	vector   int32              `c:"signaling_vector"`
	waitCond int32              `c:"wait_cond"`
	waitSet  uintptr            `c:"wait_set"`
}

type cCQDataEntry struct {
	_       structs.HostLayout `c:"fi_cq_data_entry"`
	context uintptr            `c:"op_context"`
	flags   Flags              `c:"flags"`
	len     int                `c:"len"`
	buf     uintptr            `c:"buf"`
	data    uint64             `c:"data"`
}

type cCQTaggedEntry struct {
	_            structs.HostLayout `c:"fi_cq_tagged_entry"`
	cCQDataEntry                    // the members that both entries have
	tag          uint64             `c:"tag"`
}

type cCQErrEntry struct {
	_              structs.HostLayout `c:"fi_cq_err_entry"`
	cCQTaggedEntry                    // likewise
	overflow       int                `c:"olen"`
	err            Errno              `c:"err"`
	provErrno      int32              `c:"prov_errno"`
	errData        uintptr            `c:"err_data"`
	errDataSize    int                `c:"err_data_size"`
}

type cCounterAttr struct {
	_       structs.HostLayout `c:"fi_cntr_attr"`
	events  int32              `c:"events"`
	waitObj WaitObj            `c:"wait_obj"`
	waitSet uintptr            `c:"wait_set"`
	flags   Flags              `c:"flags"`
}
