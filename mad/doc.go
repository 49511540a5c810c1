// Package mad sends and serves InfiniBand management datagrams, in pure Go.
//
// [Open] gives a [Port] on one of the kernel's adapters, and [DialSim] one on a
// subnet simulated by ibsim. [Port.Get] and [Port.Set] move typed attributes of
// any class; [Port.Call] and [Port.Go] take any [Packet]; [Port.Listen] serves a
// class. Package field reads and prints single fields in place.
//
// Any goroutine may call a Port at any time. It limits the packets in flight,
// in all and to each destination, and lowers the limits when packets are lost.
package mad

//go:generate go run ./internal/gen
