// Package all links every component that gomca ships into the program that
// imports it:
//
//	import _ "github.com/gomca/gomca/mca/all"
//
// It leaves out mca/plugin, which a program imports separately. The build tag
// mcalite leaves out the components that load C libraries.
package all
