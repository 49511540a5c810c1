module github.com/gomca/gomca/bench

go 1.26.0

require (
	github.com/gomca/gomca v0.0.0
	golang.org/x/sync v0.25.0
	golang.org/x/term v0.48.0
)

require (
	golang.org/x/sys v0.50.0 // indirect
	google.golang.org/protobuf v1.36.6
)

replace github.com/gomca/gomca => ../
