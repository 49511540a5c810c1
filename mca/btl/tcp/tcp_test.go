package tcp_test

import (
	"testing"

	"github.com/gomca/gomca/mca/btl/btltest"
	_ "github.com/gomca/gomca/mca/btl/tcp"
)

func TestConformance(t *testing.T) { btltest.Run(t, "tcp") }
