package mca

import "fmt"

// Version is the version of the MCA, of a framework's API or of a component.
type Version struct{ Major, Minor, Release int }

// String gives the version as "2.1.0".
func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Release) }

// serves reports whether what was written for the version want works with v.
func (v Version) serves(want Version) bool { return v.Major == want.Major && v.Minor >= want.Minor }

// Versions are the three versions that a component carries.
type Versions struct {
	MCA       Version // of this package, as the component knows it
	API       Version // of the framework, as the component knows it
	Component Version
}

// ArchitectureVersion returns the version of the MCA that this package implements.
func ArchitectureVersion() Version { return Version{2, 1, 0} }

// ReleaseVersion returns gomca's version, which is also that of any component
// that states none.
func ReleaseVersion() Version { return Version{0, 1, 0} }
