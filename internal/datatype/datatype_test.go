package datatype

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCountAgreesWithDivision(t *testing.T) {
	for _, typ := range []*Type{Of[struct{}](), Of[byte](), Of[[3]byte](), Of[float64](), Of[[1000]int32](), Of[[1<<31 - 1]byte]()} {
		most := (1<<32 - 1) / typ.Size
		for _, count := range []int{0, 1, 2, most / 2, most - 1, most} {
			assert.Equal(t, count, typ.Count(count*typ.Size), typ.Name)
		}
	}
}

func TestTypesOfOneNameAndSizeDiffer(t *testing.T) {
	type point struct{ X, Y int32 }
	first := Of[point]()
	{
		type point struct{ X, Y float32 }
		assert.Equal(t, first.Name, Of[point]().Name)
		assert.NotEqual(t, first.ID, Of[point]().ID)
	}
	{
		type point struct{ Y, X int32 }
		assert.NotEqual(t, first.ID, Of[point]().ID)
	}
}
