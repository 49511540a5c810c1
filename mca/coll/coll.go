// Package coll is the framework of collective operations.
//
// A component supplies algorithms; see [Module]. The rest is done here, once for
// all of them: checking arguments, keeping calls in order, finding out when ranks
// disagree about a call, and spreading a failure so that no rank waits in vain.
//
// A [Comm] stacks a module of each selected component, by priority. A module
// passes down the calls that it has no better way for. At the bottom are the
// framework's own algorithms, mostly linear, which take every call.
//
// # Order of reduction
//
// Every reduction combines the ranks' operands in the same binary tree: a range
// of ranks splits after the largest power of two that leaves something on the
// right. Five ranks give ((0,1),(2,3)),4. A module only chooses who computes each
// node, so that the result has the same bits whichever module runs. [Group.Fold]
// computes the whole tree.
package coll

import (
	"context"

	"github.com/gomca/gomca/mca"
)

// Framework holds the components. Each gets the calls that those of higher
// priority pass down.
var Framework = mca.NewFramework[Component]("coll", mca.Version{Major: 1},
	"Algorithms for collective operations", mca.Multiple(), mca.SelectionMustAgree())

// Component is a family of algorithms.
type Component interface {
	mca.Component

	// Open returns the module for a communicator of two or more ranks, which may
	// be next itself. It must be quick, and cannot communicate.
	Open(all *Group, next Module) Module
}

// Module runs the collectives of one communicator, one at a time.
type Module interface {
	// Run does this rank's part of a call, or hands it to the next module. All
	// ranks must make the same choice, so it may rest only on what they agree on.
	// The group has two or more ranks, and is the whole communicator unless a
	// module above made it with [Group.Sub].
	//
	// Any error ends the communicator's collectives for good. Run may then leave
	// messages under way, but nothing else that touches the call's buffers.
	Run(ctx context.Context, g *Group, call *Call) error

	// Close frees what the module holds, and closes the next one. It does not wait
	// for other ranks.
	Close() error
}

// Starter is a [Module] for the ranks of one host that can begin some calls without
// waiting, which spares a non-blocking call its goroutine. Only the topmost module is asked.
type Starter interface {
	// Start returns true if it has done all that other ranks need of this one for the call,
	// and otherwise does nothing. Either way Run follows, with the same call.
	Start(call *Call) bool
	// Ready reports whether that Run would return at once. If patient it may wait for some
	// microseconds. Otherwise it may be called with the endpoint locked.
	Ready(patient bool) bool
}

// Stack is the components that a registry has selected.
type Stack struct{ offers []mca.Offer[Component] }

// Select queries the components. All ranks must get the same answer.
func Select(ctx context.Context, r *mca.Registry) (*Stack, error) {
	selection, err := Framework.Query(ctx, r, "")
	if err != nil {
		return nil, err
	}
	return &Stack{selection.Offers}, nil
}
