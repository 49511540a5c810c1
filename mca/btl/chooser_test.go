package btl

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestHalvesPayForWhatTheSenderMustTakeBack(t *testing.T) {
	const n, unit = 1 << 20, time.Hour // The clock's own steps are nothing beside these.
	for name, c := range map[string]struct {
		ring, pull, push time.Duration
		want             share
	}{
		"near":                        {40, 22, 22, byHalves},
		"far, and unchanged":          {60, 22, 27, byHalves},
		"far, and rewritten":          {64, 50, 25, byRing},
		"far, and read by the other":  {60, 50, 80, byRing},
		"small pages, which are slow": {40, 48, 48, byRing},
	} {
		chooser, halves := chooser{mode: copyMeasured}, 0
		for range 100 {
			var b bet
			if b.copying = c.ring * unit; b.place(&chooser, noneShared, n) == byHalves {
				b.copying, b.pushing = c.pull*unit, c.push*unit
				halves++
			}
			b.settle(&chooser, n)
		}
		assert.Equal(t, c.want == byHalves, halves > 50, "%s: %d of 100 by halves", name, halves)
	}
}
