// Package base holds MCA parameters: their types, their one parser, the
// sources that set them and the record of where each value came from.
//
// A [Store] reads every source once, as text. A [Scope] declares typed
// parameters in it, and each declaration takes the highest-ranking [Setting]
// of its name. The value is fixed from then on, so [Param.Get] is a field load
// that any goroutine may make.
//
// Most programs use this package through package mca, which aliases its types.
package base
