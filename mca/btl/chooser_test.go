package btl

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestHalvesPayForWhatTheSenderMustTakeBack(t *testing.T) {
	const n, unit = 1 << 20, time.Minute // The clock's own steps are nothing beside these.
	for name, c := range map[string]struct {
		ring, pull, push, debt time.Duration
		want                   share
	}{
		"near":                        {40, 22, 22, 5, byHalves},
		"far, and unchanged":          {60, 22, 27, 0, byHalves},
		"far, and rewritten":          {35, 18, 12, 70, byRing},
		"far, and read by the other":  {60, 50, 80, 0, byRing},
		"small pages, which are slow": {40, 48, 48, 0, byRing},
	} {
		chooser, halves, idle := chooser{mode: copyMeasured}, 0, time.Duration(0)
		for range 100 {
			b, pause := bet{copying: c.ring * unit}, 10*unit
			if b.place(&chooser, noneShared, n) == byHalves {
				b.copying, b.pushing, pause = c.pull*unit, c.push*unit, pause+c.debt*unit
				halves++
			}
			b.settle(&chooser, n, idle)
			idle += pause
		}
		assert.Equal(t, c.want == byHalves, halves > 50, "%s: %d of 100 by halves", name, halves)
	}
}
