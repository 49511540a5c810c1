package mca

import (
	"context"
	"errors"
	"io"
	"slices"
)

// SelectOne opens the best offer. If that fails it tries the next, with a
// notice unless the error is that of [Decline]. Offers that fail are removed
// from s, so that on success the module belongs to s.Offers[0].
func SelectOne[C Component, M any](ctx context.Context, s *Selection[C], open func(context.Context, Offer[C]) (M, error)) (M, error) {
	for {
		if err := s.check(); err != nil {
			var none M
			return none, err
		}
		if module, ok, err := openOffer(ctx, s, 0, open); ok || err != nil {
			return module, err
		}
	}
}

// SelectMany opens every offer, in order. One that fails is removed from s, so
// that on success module i belongs to s.Offers[i]. If the user named it, or none
// is left, SelectMany closes the modules opened so far, last first, and fails.
func SelectMany[C Component, M io.Closer](ctx context.Context, s *Selection[C], open func(context.Context, Offer[C]) (M, error)) ([]M, error) {
	s.many = true
	var modules []M
	for {
		if err := s.check(); err != nil {
			return nil, errors.Join(err, CloseAll(modules))
		}
		if len(modules) == len(s.Offers) {
			return modules, nil
		}
		module, ok, err := openOffer(ctx, s, len(modules), open)
		if err != nil {
			return nil, errors.Join(err, CloseAll(modules))
		}
		if ok {
			modules = append(modules, module)
		}
	}
}

// CloseAll closes modules from the last to the first and joins their errors.
func CloseAll[M io.Closer](modules []M) error {
	var errs []error
	for _, module := range slices.Backward(modules) {
		errs = append(errs, module.Close())
	}
	return errors.Join(errs...)
}

// openOffer opens offer i, or rejects it. An error ends the selection.
func openOffer[C Component, M any](ctx context.Context, s *Selection[C], i int, open func(context.Context, Offer[C]) (M, error)) (M, bool, error) {
	offer := s.Offers[i]
	c := call{offer.Requested, offer.Detail}
	module, err := open(withCall(ctx, &c), offer)
	if err != nil {
		var none M
		s.Offers = slices.Delete(s.Offers, i, i+1)
		return none, false, s.reject(ctx, offer.Name, offer.Requested, "failed to open", err)
	}
	s.Offers[i].Detail = c.detail
	s.params.Logger().Log(ctx, levelComponent, "opened", "component", offer.Name)
	return module, true, nil
}
