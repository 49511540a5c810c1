//go:build !amd64

package order

// Pause belongs between two looks at a word that another core will write.
func Pause() {}
