package order

// Pause belongs between two looks at a word that another core will write.
// Without it the processor runs ahead into many loads, all of which it must undo
// when the word changes, and a hand-over takes a third longer.
func Pause()
