// Package fabric binds libfabric, the OpenFabrics interface to RDMA and other
// networks. It needs no C compiler: [Load] finds the library at run time, and
// one binary works with release 1.17 and with every later one.
//
// The objects and their rules are libfabric's, and each name here says which C
// name it stands for, so the manual pages apply. What the package adds:
//
//   - Any goroutine may call at any time. One lock covers a [Fabric] and all
//     that is opened under it, so [ThreadDomain] is enough; open several fabrics
//     to post in parallel.
//   - An operation carries a number of the caller's choosing, which comes back
//     as [Completion.ID]. The package supplies the context structure that
//     [ModeContext] and [ModeContext2] ask for.
//   - Buffers are pinned from the post until the completion is read or the
//     endpoint is closed. An operation that will write no completion must use
//     registered memory, or inject.
//   - Under [MRLocal] the descriptor of a buffer is found from the [Region]
//     that holds it.
//   - Sizes, vector lengths and peer addresses are checked against the
//     provider's limits, which providers themselves mostly just assume.
//   - What a provider lacks gives an [Error] that matches
//     [errors.ErrUnsupported]. Use after Close gives one that matches [ErrClosed].
//   - Closing an object closes what was opened under it.
//   - Waiting takes a context and sleeps in Go's netpoller, with no thread held.
//   - Go's signal handlers stay in place.
//
// Posting and reading completions allocate nothing.
package fabric
