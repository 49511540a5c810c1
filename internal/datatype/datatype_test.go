package datatype

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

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
