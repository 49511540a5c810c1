package self_test

import (
	"testing"

	"github.com/gomca/gomca/mca/btl/btltest"
)

func TestConformance(t *testing.T) { btltest.Run(t, "self") }
