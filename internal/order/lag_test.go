package order

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

// follow has a Lag settle on answers that take so many turns. It returns the share of the
// later looks that hit, and the mean of the turns by which a look was late.
func follow(l *Lag, answer func() int) (hits, late float64) {
	const settle, looks = 1000, 10000
	for i := range settle + looks {
		slack := l.turns() - answer()
		if l.Note(slack >= 0); i >= settle && slack >= 0 {
			hits, late = hits+1, late+float64(slack)
		}
	}
	return hits / looks, late / looks
}

func TestALagFollowsSteadyAnswers(t *testing.T) {
	var l Lag
	random := rand.New(rand.NewPCG(1, 2))
	for _, turns := range []int{100, 600, 250} {
		hits, late := follow(&l, func() int { return turns + random.IntN(20) })
		assert.Greater(t, hits, 0.8, "answers after %d turns", turns)
		assert.Less(t, late, 20.0, "answers after %d turns", turns)
	}
}

func TestALagStaysShortForUnsteadyAnswers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, spread := range []int{100, 1000, 100_000} { // Half of them are there already.
		_, late := follow(new(Lag), func() int { return max(random.IntN(2*spread)-spread, 0) })
		assert.Less(t, late, mostTicks/2/5.0, "a spread of %d turns", spread)
	}
}

func TestALagIsBoundedAndEndsWhenAnswersAreThereAlready(t *testing.T) {
	var l Lag
	follow(&l, func() int { return 1 << 30 })
	assert.Equal(t, mostTicks, l.ticks)
	assert.True(t, l.Wait())
	follow(&l, func() int { return 0 })
	assert.False(t, l.Wait())
}
