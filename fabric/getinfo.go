package fabric

import (
	"bytes"
	"fmt"
	"os"
	"runtime"

	"github.com/gomca/gomca/internal/dl"
)

// An origin is the library's own copy of an Info, which has members that Go does
// not mirror and that the provider may want back.
type origin struct {
	lib  *Library
	addr uintptr
}

// GetInfo lists what fits the hints, best first (fi_getinfo). The hints may be
// nil. Node and service are a destination to resolve or, with [FlagSource], the
// address to bind; either may be empty. If nothing fits, the error matches
// [ErrNoData].
func (l *Library) GetInfo(node, service string, flags Flags, hints *Info) ([]*Info, error) {
	var mem arena
	defer mem.free()
	var cHints uintptr
	if hints != nil {
		offer := *hints
		offer.Mode |= ModeContext | ModeContext2 | ModeAsyncIOV
		cHints = l.toC(&offer)
		defer l.freeInfo.Direct(cHints)
	}
	list, listAddr := place(&mem, uintptr(0))
	var status int32
	dl.KeepSignals(func() {
		status = int32(l.getInfo.Direct(uintptr(apiVersion), mem.text(node), mem.text(service), uintptr(flags), cHints, listAddr))
	})
	if status < 0 {
		err := &Error{Op: "fi_getinfo", Err: Errno(-status)}
		if Errno(-status) == ErrNoData {
			err.Detail = "no provider fits"
			if only := os.Getenv("FI_PROVIDER"); only != "" {
				err.Detail += fmt.Sprintf(" among FI_PROVIDER=%q", only)
			}
		}
		return nil, err
	}
	var infos []*Info
	for addr := *list; addr != 0; {
		c := dl.At[cInfo](addr)
		next := c.next
		c.next = 0
		infos, addr = append(infos, l.adopt(addr)), next
	}
	return infos, nil
}

// adopt takes over a struct fi_info that is on no list.
func (l *Library) adopt(addr uintptr) *Info {
	c := dl.At[cInfo](addr)
	info := &Info{origin: &origin{l, addr}, NIC: readNIC(c.nic)}
	runtime.AddCleanup(info.origin, func(addr uintptr) { l.freeInfo.Direct(addr) }, addr)
	info.transfer(fromC, c)
	return info
}

// toC returns a new struct fi_info, for the caller to free with fi_freeinfo.
func (l *Library) toC(info *Info) uintptr {
	var from uintptr
	if info.origin != nil && info.origin.lib == l {
		from = info.origin.addr
	}
	addr := l.dupInfo.Direct(from)
	runtime.KeepAlive(info.origin)
	if addr == 0 {
		panic(&Error{Op: "fi_dupinfo", Err: errNoMemory})
	}
	c := dl.At[cInfo](addr)
	info.transfer(toC, c)
	// These point at objects that may have been closed since.
	c.handle, dl.At[cDomainAttr](c.domain).domain = 0, 0
	fabric := dl.At[cFabricAttr](c.fabric)
	fabric.fabric, fabric.apiVersion = 0, apiVersion
	return addr
}

// String describes the Info at length, as the program fi_info does (fi_tostr).
// Hints that did not come from a library give only their provider.
func (info *Info) String() string {
	if info.origin == nil {
		return fmt.Sprintf("hints for provider %q", info.Fabric.Provider)
	}
	const size = 16 << 10
	var mem arena
	defer mem.free()
	l := info.origin.lib
	c := l.toC(info)
	defer l.freeInfo.Direct(c)
	return dl.GoString(l.toString.Direct(mem.alloc(size), size, c, typeInfo))
}

// A direction lets one list of fields serve for both conversions.
type direction bool

const toC, fromC direction = true, false

func move[T any](d direction, goSide, cSide *T) {
	if d == toC {
		*cSide = *goSide
	} else {
		*goSide = *cSide
	}
}

// replace frees a member that fi_freeinfo would, and sets it to a copy of b.
func replace(member *uintptr, b []byte) {
	dl.Free(*member)
	*member = 0
	if len(b) > 0 {
		*member = dl.CBytes(b)
	}
}

func (d direction) text(s *string, c *uintptr) {
	if d == toC {
		replace(c, []byte(*s))
	} else {
		*s = dl.GoString(*c)
	}
}

func (d direction) bytes(b *[]byte, c *uintptr, n *int) {
	if d == toC {
		replace(c, *b)
		*n = len(*b)
	} else {
		*b = bytes.Clone(dl.Slice[byte](*c, *n))
	}
}

// member returns the attributes that *addr points to, making them if absent.
func member[T any](addr *uintptr) *T {
	if *addr == 0 {
		*addr = dl.Alloc(uintptr(sizeOf[T]() + growth))
	}
	return dl.At[T](*addr)
}

func (info *Info) transfer(d direction, c *cInfo) {
	move(d, &info.Caps, &c.caps)
	move(d, &info.Mode, &c.mode)
	move(d, &info.AddrFormat, &c.addrFormat)
	d.bytes(&info.SrcAddr, &c.srcAddr, &c.srcAddrLen)
	d.bytes(&info.DestAddr, &c.destAddr, &c.destAddrLen)
	info.Tx.transfer(d, member[cTxAttr](&c.tx))
	info.Rx.transfer(d, member[cRxAttr](&c.rx))
	info.Endpoint.transfer(d, member[cEndpointAttr](&c.endpoint))
	info.Domain.transfer(d, member[cDomainAttr](&c.domain))
	fabric := member[cFabricAttr](&c.fabric)
	d.text(&info.Fabric.Name, &fabric.name)
	d.text(&info.Fabric.Provider, &fabric.provider)
	move(d, &info.Fabric.ProviderVersion, &fabric.providerVersion)
}

func (a *TxAttr) transfer(d direction, c *cTxAttr) {
	move(d, &a.Caps, &c.caps)
	move(d, &a.Mode, &c.mode)
	move(d, &a.OpFlags, &c.opFlags)
	move(d, &a.MsgOrder, &c.msgOrder)
	move(d, &a.CompOrder, &c.compOrder)
	move(d, &a.InjectSize, &c.injectSize)
	move(d, &a.Size, &c.size)
	move(d, &a.IOVLimit, &c.iovLimit)
	move(d, &a.RMAIOVLimit, &c.rmaIOVLimit)
	move(d, &a.TrafficClass, &c.trafficClass)
}

func (a *RxAttr) transfer(d direction, c *cRxAttr) {
	move(d, &a.Caps, &c.caps)
	move(d, &a.Mode, &c.mode)
	move(d, &a.OpFlags, &c.opFlags)
	move(d, &a.MsgOrder, &c.msgOrder)
	move(d, &a.CompOrder, &c.compOrder)
	move(d, &a.TotalBufferedRecv, &c.buffered)
	move(d, &a.Size, &c.size)
	move(d, &a.IOVLimit, &c.iovLimit)
}

func (a *EndpointAttr) transfer(d direction, c *cEndpointAttr) {
	move(d, &a.Type, &c.typ)
	move(d, &a.Protocol, &c.protocol)
	move(d, &a.ProtocolVersion, &c.protocolVersion)
	move(d, &a.MaxMsgSize, &c.maxMsgSize)
	move(d, &a.MsgPrefixSize, &c.msgPrefixSize)
	move(d, &a.MaxOrderRAWSize, &c.maxOrderRAW)
	move(d, &a.MaxOrderWARSize, &c.maxOrderWAR)
	move(d, &a.MaxOrderWAWSize, &c.maxOrderWAW)
	move(d, &a.TagFormat, &c.tagFormat)
	move(d, &a.TxContexts, &c.txContexts)
	move(d, &a.RxContexts, &c.rxContexts)
	d.bytes(&a.AuthKey, &c.authKey, &c.authKeySize)
}

func (a *DomainAttr) transfer(d direction, c *cDomainAttr) {
	d.text(&a.Name, &c.name)
	move(d, &a.Threading, &c.threading)
	move(d, &a.ControlProgress, &c.controlProgress)
	move(d, &a.DataProgress, &c.dataProgress)
	move(d, &a.ResourceMgmt, &c.resourceMgmt)
	move(d, &a.AVType, &c.avType)
	move(d, &a.MRMode, &c.mrMode)
	move(d, &a.MRKeySize, &c.mrKeySize)
	move(d, &a.CQDataSize, &c.cqDataSize)
	move(d, &a.MaxCQs, &c.cqs)
	move(d, &a.MaxEndpoints, &c.endpoints)
	move(d, &a.MaxTxContexts, &c.txContexts)
	move(d, &a.MaxRxContexts, &c.rxContexts)
	move(d, &a.MaxCounters, &c.counters)
	move(d, &a.MaxRegions, &c.regions)
	move(d, &a.TxPerEndpoint, &c.maxEndpointTx)
	move(d, &a.RxPerEndpoint, &c.maxEndpointRx)
	move(d, &a.SharersOfTx, &c.maxSharedTx)
	move(d, &a.SharersOfRx, &c.maxSharedRx)
	move(d, &a.MRIOVLimit, &c.mrIOVLimit)
	move(d, &a.Caps, &c.caps)
	move(d, &a.Mode, &c.mode)
	d.bytes(&a.AuthKey, &c.authKey, &c.authKeySize)
	move(d, &a.MaxErrData, &c.maxErrData)
	move(d, &a.TrafficClass, &c.trafficClass)
}

func readNIC(addr uintptr) *NIC {
	c := dl.At[cNIC](addr)
	if c == nil {
		return nil
	}
	nic := new(NIC)
	if d := dl.At[cDeviceAttr](c.device); d != nil {
		nic.Name, nic.DeviceID, nic.DeviceVersion = dl.GoString(d.name), dl.GoString(d.id), dl.GoString(d.version)
		nic.VendorID, nic.Driver, nic.Firmware = dl.GoString(d.vendor), dl.GoString(d.driver), dl.GoString(d.firmware)
	}
	if b := dl.At[cBusAttr](c.bus); b != nil && b.typ == busPCI {
		nic.PCIAddress = fmt.Sprintf("%04x:%02x:%02x.%x", b.domain, b.bus, b.device, b.function)
	}
	if l := dl.At[cLinkAttr](c.link); l != nil {
		nic.LinkAddress, nic.Network = dl.GoString(l.address), dl.GoString(l.network)
		nic.MTU, nic.Speed, nic.Up = l.mtu, l.speed, l.state == linkUp
	}
	return nic
}
