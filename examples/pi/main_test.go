package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/internal/testenv/mcarun"
)

func TestJob(t *testing.T) {
	pi := mcarun.Build(t, "examples/pi")
	for _, ranks := range []int{1, 4} {
		assert.Equal(t, "3.1415926536\n", pi.Run(t, ranks))
	}
}

func TestTheReadmeQuotesTheProgram(t *testing.T) { testenv.Quotes(t, "../../README.md", "main.go") }
