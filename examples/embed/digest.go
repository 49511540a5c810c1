package main

import (
	"context"
	"crypto/sha256"
	"hash"
	"hash/crc32"

	"github.com/gomca/gomca/mca"
)

// digest is a component of this program's own framework.
type digest interface {
	mca.Component
	New() hash.Hash
}

var digests = mca.NewFramework[digest]("digest", mca.Version{Major: 1}, "Checksums of shared data")

func init() {
	digests.Register("crc32", func(*mca.Params) digest { return hasher{50, func() hash.Hash { return crc32.NewIEEE() }} })
	digests.Register("sha256", func(*mca.Params) digest { return hasher{10, sha256.New} })
}

type hasher struct {
	priority int
	create   func() hash.Hash
}

func (h hasher) RuntimeQuery(context.Context, string) (int, error) { return h.priority, nil }

func (h hasher) New() hash.Hash { return h.create() }
