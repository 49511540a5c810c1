package fabric

// ScalableEndpoint is one address with several transmit and receive contexts,
// which do the transfers.
type ScalableEndpoint struct {
	port
	domain *Domain
	info   Info
	av     *AV
}

// OpenScalableEndpoint opens an endpoint with as many contexts as
// info.Endpoint says (fi_scalable_ep).
func (d *Domain) OpenScalableEndpoint(info *Info) (*ScalableEndpoint, error) {
	s := &ScalableEndpoint{domain: d, info: *info}
	d.lock()
	defer d.unlock()
	return opened(s, d.openDevice(s, opScalableEP, info, 0))
}

// Bind attaches the address vector that all contexts use, before any is opened
// (fi_scalable_ep_bind).
func (s *ScalableEndpoint) Bind(av *AV) error {
	s.lock()
	defer s.unlock()
	err := s.bind(av, 0)
	if err == nil {
		s.av = av
	}
	return err
}

// Enable makes the endpoint ready, once its contexts are (fi_enable).
func (s *ScalableEndpoint) Enable() error {
	s.lock()
	defer s.unlock()
	return s.enable()
}

// TxContext opens a transmit context (fi_tx_context).
func (s *ScalableEndpoint) TxContext(index int) (*Endpoint, error) {
	return s.context(opTxContext, index, s.info.Endpoint.TxContexts)
}

// RxContext opens a receive context (fi_rx_context). Peers reach it at
// [AV.RxAddr].
func (s *ScalableEndpoint) RxContext(index int) (*Endpoint, error) {
	return s.context(opRxContext, index, s.info.Endpoint.RxContexts)
}

func (s *ScalableEndpoint) context(op *op, index, count int) (*Endpoint, error) {
	if index < 0 || index >= count {
		return nil, s.fail(op, ErrInvalid, "context %d of %d", index, count)
	}
	s.lock()
	defer s.unlock()
	e := s.domain.newEndpoint(&s.info)
	e.root, e.av = &s.object, s.av
	e.tx.usable, e.rx.usable = op == opTxContext, op == opRxContext
	return opened(e, s.open(e, op, uintptr(index), 0))
}

// SharedTx is a transmit context that several endpoints use (struct fid_stx).
// They ask for it with [SharedContext], bind it, and post as usual.
type SharedTx struct{ object }

// OpenSharedTx opens a shared transmit context (fi_stx_context).
func (d *Domain) OpenSharedTx(attr TxAttr) (*SharedTx, error) {
	s := new(SharedTx)
	c, addr := place(&s.mem, cTxAttr{})
	attr.transfer(toC, c)
	d.lock()
	defer d.unlock()
	return opened(s, d.open(s, opSharedTx, addr))
}

// OpenSharedRx opens a receive context that several endpoints use
// (fi_srx_context). They ask for it with [SharedContext] and bind it. Receives
// are posted to the context, and complete at the endpoint that the message came to.
func (d *Domain) OpenSharedRx(attr RxAttr) (*Endpoint, error) {
	info := d.info
	info.Rx = attr
	d.lock()
	defer d.unlock()
	e := d.newEndpoint(&info)
	e.enabled, e.tx.usable, e.rx.reports = true, false, true
	c, addr := place(&e.mem, cRxAttr{})
	attr.transfer(toC, c)
	return opened(e, d.open(e, opSharedRx, addr))
}
