package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gomca/gomca/internal/testenv/mcarun"
)

func TestJob(t *testing.T) {
	queue := mcarun.Build(t, "examples/workqueue")
	const primes = "78498 primes below 1000000"
	assert.Contains(t, queue.Run(t, 1, "-limit", "1000000"), primes)
	for _, transport := range []string{"sm", "tcp"} {
		out := queue.With("btl", transport+",self").Run(t, 5, "-limit", "1000000", "-tasks", "333")
		assert.Contains(t, out, primes)
		assert.Contains(t, out, "5 ranks over "+transport+" did each of 333 tasks once")
	}
	assert.Contains(t, queue.Run(t, 3, "-limit", "10", "-tasks", "2"), "4 primes below 10")
	assert.Contains(t, queue.Fail(t, 2, "-tasks", "0"), "-tasks from 1")
}
