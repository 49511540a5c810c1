//go:build mcalite

package dl

import (
	"errors"
	"fmt"
)

var errLite = fmt.Errorf("a program built with the tag mcalite loads no C library: %w", errors.ErrUnsupported)

func dlopen(name string) (uintptr, error) { return 0, fmt.Errorf("%s: %w", name, errLite) }

func dlsym(uintptr, string) uintptr { return 0 }

func call(Func, []uintptr) uintptr { panic(errLite) }
