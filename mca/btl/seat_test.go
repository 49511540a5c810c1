package btl

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOneRankLeavesAnOverfullCore(t *testing.T) {
	moves := func(cores ...int) map[int]int {
		seats, moves := make([]atomic.Uint32, len(cores)), map[int]int{}
		for rank, core := range cores {
			seats[rank].Store(uint32(core + 1))
		}
		for rank := range cores {
			s := seating{seats, rank}
			if to, ok := s.roomier(); ok {
				moves[rank] = to
			}
		}
		return moves
	}
	assert.Empty(t, moves(0, 1, 0, 1))
	assert.Empty(t, moves(0, 1, 0, 1, 0), "that would only turn it round")
	assert.Empty(t, moves(3, 3, 3, -1), "the last has not said where it is")
	assert.Empty(t, moves(0, -1, -1, -1), "sleepers share no core")
	assert.Equal(t, map[int]int{3: 5}, moves(2, 2, 5, 2))
	assert.Equal(t, map[int]int{4: 0}, moves(1, 0, 1, 2, 1, 2))
}
