package fabric

// A table is one of libfabric's structures of function pointers. Its first word
// is its size, which is how a provider says that it predates a function.
type table struct {
	offset uintptr // of the pointer to it, in the object
	needs  Caps    // what an endpoint must have been opened with to use it
}

// An op is one function of a table.
type op struct {
	name string // of the C function that calls through the slot
	table
	slot uintptr // in words
}

// The comments name the C members, for the test that compares offsets with the
// headers.
var (
	tabFid     = table{16, 0}         // fid.ops
	tabFabric  = table{24, 0}         // fid_fabric.ops
	tabDomain  = table{24, 0}         // fid_domain.ops
	tabMR      = table{32, 0}         // fid_domain.mr
	tabAV      = table{24, 0}         // fid_av.ops
	tabEP      = table{24, 0}         // fid_ep.ops
	tabCM      = table{32, 0}         // fid_ep.cm
	tabMsg     = table{40, CapMsg}    // fid_ep.msg
	tabRMA     = table{48, CapRMA}    // fid_ep.rma
	tabTagged  = table{56, CapTagged} // fid_ep.tagged
	tabAtomic  = table{64, CapAtomic} // fid_ep.atomic
	tabCQ      = table{24, 0}         // fid_cq.ops
	tabEQ      = table{24, 0}         // fid_eq.ops
	tabCounter = table{24, 0}         // fid_cntr.ops
	tabWait    = table{24, 0}         // fid_wait.ops
	tabPoll    = table{24, 0}         // fid_poll.ops
)

var (
	opClose   = &op{"fi_close", tabFid, 1}    // fi_ops.close
	opBind    = &op{"fi_bind", tabFid, 2}     // fi_ops.bind
	opControl = &op{"fi_control", tabFid, 3}  // fi_ops.control
	opOpenOps = &op{"fi_open_ops", tabFid, 4} // fi_ops.ops_open

	opDomain    = &op{"fi_domain", tabFabric, 1}     // fi_ops_fabric.domain
	opPassiveEP = &op{"fi_passive_ep", tabFabric, 2} // fi_ops_fabric.passive_ep
	opEQOpen    = &op{"fi_eq_open", tabFabric, 3}    // fi_ops_fabric.eq_open
	opWaitOpen  = &op{"fi_wait_open", tabFabric, 4}  // fi_ops_fabric.wait_open
	opTryWait   = &op{"fi_trywait", tabFabric, 5}    // fi_ops_fabric.trywait

	opAVOpen      = &op{"fi_av_open", tabDomain, 1}      // fi_ops_domain.av_open
	opCQOpen      = &op{"fi_cq_open", tabDomain, 2}      // fi_ops_domain.cq_open
	opEndpoint    = &op{"fi_endpoint", tabDomain, 3}     // fi_ops_domain.endpoint
	opScalableEP  = &op{"fi_scalable_ep", tabDomain, 4}  // fi_ops_domain.scalable_ep
	opCounterOpen = &op{"fi_cntr_open", tabDomain, 5}    // fi_ops_domain.cntr_open
	opPollOpen    = &op{"fi_poll_open", tabDomain, 6}    // fi_ops_domain.poll_open
	opSharedTx    = &op{"fi_stx_context", tabDomain, 7}  // fi_ops_domain.stx_ctx
	opSharedRx    = &op{"fi_srx_context", tabDomain, 8}  // fi_ops_domain.srx_ctx
	opQueryAtomic = &op{"fi_query_atomic", tabDomain, 9} // fi_ops_domain.query_atomic

	opReg     = &op{"fi_mr_reg", tabMR, 1}     // fi_ops_mr.reg
	opRegV    = &op{"fi_mr_regv", tabMR, 2}    // fi_ops_mr.regv
	opRegAttr = &op{"fi_mr_regattr", tabMR, 3} // fi_ops_mr.regattr

	opAVInsert    = &op{"fi_av_insert", tabAV, 1}    // fi_ops_av.insert
	opAVInsertSvc = &op{"fi_av_insertsvc", tabAV, 2} // fi_ops_av.insertsvc
	opAVInsertSym = &op{"fi_av_insertsym", tabAV, 3} // fi_ops_av.insertsym
	opAVRemove    = &op{"fi_av_remove", tabAV, 4}    // fi_ops_av.remove
	opAVLookup    = &op{"fi_av_lookup", tabAV, 5}    // fi_ops_av.lookup
	opAVStrAddr   = &op{"fi_av_straddr", tabAV, 6}   // fi_ops_av.straddr

	opCancel     = &op{"fi_cancel", tabEP, 1}       // fi_ops_ep.cancel
	opGetOpt     = &op{"fi_getopt", tabEP, 2}       // fi_ops_ep.getopt
	opSetOpt     = &op{"fi_setopt", tabEP, 3}       // fi_ops_ep.setopt
	opTxContext  = &op{"fi_tx_context", tabEP, 4}   // fi_ops_ep.tx_ctx
	opRxContext  = &op{"fi_rx_context", tabEP, 5}   // fi_ops_ep.rx_ctx
	opRxSizeLeft = &op{"fi_rx_size_left", tabEP, 6} // fi_ops_ep.rx_size_left
	opTxSizeLeft = &op{"fi_tx_size_left", tabEP, 7} // fi_ops_ep.tx_size_left

	opSetName  = &op{"fi_setname", tabCM, 1}  // fi_ops_cm.setname
	opGetName  = &op{"fi_getname", tabCM, 2}  // fi_ops_cm.getname
	opGetPeer  = &op{"fi_getpeer", tabCM, 3}  // fi_ops_cm.getpeer
	opConnect  = &op{"fi_connect", tabCM, 4}  // fi_ops_cm.connect
	opListen   = &op{"fi_listen", tabCM, 5}   // fi_ops_cm.listen
	opAccept   = &op{"fi_accept", tabCM, 6}   // fi_ops_cm.accept
	opReject   = &op{"fi_reject", tabCM, 7}   // fi_ops_cm.reject
	opShutdown = &op{"fi_shutdown", tabCM, 8} // fi_ops_cm.shutdown
	opJoin     = &op{"fi_join", tabCM, 9}     // fi_ops_cm.join

	opRecv       = &op{"fi_recv", tabMsg, 1}       // fi_ops_msg.recv
	opRecvV      = &op{"fi_recvv", tabMsg, 2}      // fi_ops_msg.recvv
	opRecvMsg    = &op{"fi_recvmsg", tabMsg, 3}    // fi_ops_msg.recvmsg
	opSend       = &op{"fi_send", tabMsg, 4}       // fi_ops_msg.send
	opSendV      = &op{"fi_sendv", tabMsg, 5}      // fi_ops_msg.sendv
	opSendMsg    = &op{"fi_sendmsg", tabMsg, 6}    // fi_ops_msg.sendmsg
	opInject     = &op{"fi_inject", tabMsg, 7}     // fi_ops_msg.inject
	opSendData   = &op{"fi_senddata", tabMsg, 8}   // fi_ops_msg.senddata
	opInjectData = &op{"fi_injectdata", tabMsg, 9} // fi_ops_msg.injectdata

	opRead            = &op{"fi_read", tabRMA, 1}             // fi_ops_rma.read
	opReadV           = &op{"fi_readv", tabRMA, 2}            // fi_ops_rma.readv
	opReadMsg         = &op{"fi_readmsg", tabRMA, 3}          // fi_ops_rma.readmsg
	opWrite           = &op{"fi_write", tabRMA, 4}            // fi_ops_rma.write
	opWriteV          = &op{"fi_writev", tabRMA, 5}           // fi_ops_rma.writev
	opWriteMsg        = &op{"fi_writemsg", tabRMA, 6}         // fi_ops_rma.writemsg
	opInjectWrite     = &op{"fi_inject_write", tabRMA, 7}     // fi_ops_rma.inject
	opWriteData       = &op{"fi_writedata", tabRMA, 8}        // fi_ops_rma.writedata
	opInjectWriteData = &op{"fi_inject_writedata", tabRMA, 9} // fi_ops_rma.injectdata

	opTRecv       = &op{"fi_trecv", tabTagged, 1}       // fi_ops_tagged.recv
	opTRecvV      = &op{"fi_trecvv", tabTagged, 2}      // fi_ops_tagged.recvv
	opTRecvMsg    = &op{"fi_trecvmsg", tabTagged, 3}    // fi_ops_tagged.recvmsg
	opTSend       = &op{"fi_tsend", tabTagged, 4}       // fi_ops_tagged.send
	opTSendV      = &op{"fi_tsendv", tabTagged, 5}      // fi_ops_tagged.sendv
	opTSendMsg    = &op{"fi_tsendmsg", tabTagged, 6}    // fi_ops_tagged.sendmsg
	opTInject     = &op{"fi_tinject", tabTagged, 7}     // fi_ops_tagged.inject
	opTSendData   = &op{"fi_tsenddata", tabTagged, 8}   // fi_ops_tagged.senddata
	opTInjectData = &op{"fi_tinjectdata", tabTagged, 9} // fi_ops_tagged.injectdata

	opAtomic       = &op{"fi_atomic", tabAtomic, 1}               // fi_ops_atomic.write
	opAtomicV      = &op{"fi_atomicv", tabAtomic, 2}              // fi_ops_atomic.writev
	opAtomicMsg    = &op{"fi_atomicmsg", tabAtomic, 3}            // fi_ops_atomic.writemsg
	opInjectAtomic = &op{"fi_inject_atomic", tabAtomic, 4}        // fi_ops_atomic.inject
	opFetch        = &op{"fi_fetch_atomic", tabAtomic, 5}         // fi_ops_atomic.readwrite
	opFetchV       = &op{"fi_fetch_atomicv", tabAtomic, 6}        // fi_ops_atomic.readwritev
	opFetchMsg     = &op{"fi_fetch_atomicmsg", tabAtomic, 7}      // fi_ops_atomic.readwritemsg
	opCompare      = &op{"fi_compare_atomic", tabAtomic, 8}       // fi_ops_atomic.compwrite
	opCompareV     = &op{"fi_compare_atomicv", tabAtomic, 9}      // fi_ops_atomic.compwritev
	opCompareMsg   = &op{"fi_compare_atomicmsg", tabAtomic, 10}   // fi_ops_atomic.compwritemsg
	opAtomicValid  = &op{"fi_atomicvalid", tabAtomic, 11}         // fi_ops_atomic.writevalid
	opFetchValid   = &op{"fi_fetch_atomicvalid", tabAtomic, 12}   // fi_ops_atomic.readwritevalid
	opCompareValid = &op{"fi_compare_atomicvalid", tabAtomic, 13} // fi_ops_atomic.compwritevalid

	opCQRead     = &op{"fi_cq_read", tabCQ, 1}     // fi_ops_cq.read
	opCQReadFrom = &op{"fi_cq_readfrom", tabCQ, 2} // fi_ops_cq.readfrom
	opCQReadErr  = &op{"fi_cq_readerr", tabCQ, 3}  // fi_ops_cq.readerr
	opCQSignal   = &op{"fi_cq_signal", tabCQ, 6}   // fi_ops_cq.signal
	opCQStrError = &op{"fi_cq_strerror", tabCQ, 7} // fi_ops_cq.strerror

	opEQRead     = &op{"fi_eq_read", tabEQ, 1}     // fi_ops_eq.read
	opEQReadErr  = &op{"fi_eq_readerr", tabEQ, 2}  // fi_ops_eq.readerr
	opEQWrite    = &op{"fi_eq_write", tabEQ, 3}    // fi_ops_eq.write
	opEQStrError = &op{"fi_eq_strerror", tabEQ, 5} // fi_ops_eq.strerror

	opCounterRead    = &op{"fi_cntr_read", tabCounter, 1}    // fi_ops_cntr.read
	opCounterReadErr = &op{"fi_cntr_readerr", tabCounter, 2} // fi_ops_cntr.readerr
	opCounterAdd     = &op{"fi_cntr_add", tabCounter, 3}     // fi_ops_cntr.add
	opCounterSet     = &op{"fi_cntr_set", tabCounter, 4}     // fi_ops_cntr.set
	opCounterAddErr  = &op{"fi_cntr_adderr", tabCounter, 6}  // fi_ops_cntr.adderr
	opCounterSetErr  = &op{"fi_cntr_seterr", tabCounter, 7}  // fi_ops_cntr.seterr

	opWait = &op{"fi_wait", tabWait, 1} // fi_ops_wait.wait

	opPoll    = &op{"fi_poll", tabPoll, 1}     // fi_ops_poll.poll
	opPollAdd = &op{"fi_poll_add", tabPoll, 2} // fi_ops_poll.poll_add
	opPollDel = &op{"fi_poll_del", tabPoll, 3} // fi_ops_poll.poll_del
)
