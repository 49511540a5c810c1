package ofi_test

import (
	"cmp"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/fabric"
	"github.com/gomca/gomca/internal/datatype"
	"github.com/gomca/gomca/internal/dl"
	"github.com/gomca/gomca/internal/testenv/libfabric"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/btl/ofi"
	"github.com/gomca/gomca/mpi"
	"github.com/gomca/gomca/mpi/mpitest"
)

// demands and strictState mirror the state of testdata/strict.c.
type demands struct {
	mode                                               fabric.Mode
	mrMode                                             uint64
	caps                                               fabric.Caps
	cqDataSize, maxMsgSize, injectSize, txSize, rxSize int
	descriptor, deliveryComplete, writeData            int
	brokenFirst, maxRegion                             int
}

type strictState struct {
	demands
	violations, regions, registered, consumed atomic.Int64
	name                                      [32]byte
}

var strict struct {
	path string
	*strictState
}

// imitating returns the settings for a library whose one provider has the given
// name and demands. The test fails if one is ignored, or a region is left open.
func imitating(t *testing.T, name string, d demands) []mca.Option {
	using(t, "")
	if strict.path == "" {
		path := libfabric.Compile(t, "testdata/strict.c", "-Wl,--version-script=testdata/strict.map", "-lfabric")
		strict.strictState = dl.At[strictState](must(must(dl.Open(path)).Func("strict_state")).Call())
		strict.path = must(ofi.Load(path)).Path()
	}
	d.caps = cmp.Or(d.caps, fabric.CapMsg|fabric.CapRMA|fabric.CapAtomic)
	d.maxMsgSize, d.txSize, d.rxSize = cmp.Or(d.maxMsgSize, 1<<30), cmp.Or(d.txSize, 1024), cmp.Or(d.rxSize, 64)
	*strict.strictState = strictState{demands: d}
	copy(strict.name[:], name)
	t.Cleanup(func() {
		assert.Zero(t, strict.violations.Load(), "demands ignored")
		assert.Zero(t, strict.regions.Load(), "regions left open")
	})
	return []mca.Option{mca.Set("btl", "ofi,self"), mca.Set("btl_ofi_library", strict.path)}
}

const basic = uint64(fabric.MRVirtAddr | fabric.MRAllocated | fabric.MRProvKey)

// imitations follow the manual pages of the providers that they are named for.
var imitations = map[string]demands{
	"verbs;ofi_rxm": {
		mode: fabric.ModeContext | fabric.ModeRxCQData, mrMode: basic | uint64(fabric.MRLocal),
		cqDataSize: 4, writeData: 1, injectSize: 64, descriptor: 1,
	},
	"efa": {mode: fabric.ModeContext2, mrMode: basic | uint64(fabric.MRLocal), cqDataSize: 4, writeData: 1, deliveryComplete: 1},
	"cxi": {mrMode: uint64(fabric.MREndpoint | fabric.MRAllocated), cqDataSize: 8, deliveryComplete: 1, injectSize: 64},
	"cramped": {
		mode: fabric.ModeContext2, mrMode: uint64(fabric.MRLocal | fabric.MREndpoint | fabric.MRProvKey),
		maxMsgSize: 5001, txSize: 2, rxSize: 2, descriptor: 1,
	},
}

// runJob runs the workout in this process, and returns what was logged.
func runJob(t *testing.T, opts []mca.Option) string {
	var log strings.Builder // The handler has a lock.
	opts = append(opts, mca.Isolated(), mca.Set("btl_base_verbose", "info"), mca.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	mpitest.Run(t, jobRanks, work, mpi.WithMCA(opts...))
	return log.String()
}

func TestTheDemandsOfHardware(t *testing.T) {
	for name, d := range imitations {
		t.Run(name, func(t *testing.T) {
			opts := imitating(t, name, d)
			log := runJob(t, opts)
			requireNative(t, log, d.writeData == 1, strings.HasSuffix(name, "ofi_rxm"))
			if d.mode&fabric.ModeRxCQData != 0 {
				assert.EqualValues(t, totals(t, log)["writes_with_data"], strict.consumed.Load())
			}
			nativeAtomics(t, opts)
		})
	}
}

// nativeAtomics posts more at once than there is room for.
func nativeAtomics(t *testing.T, opts []mca.Option) {
	ranks, modules := connect(t, 2, opts)
	region := publish(t, ranks[1], datatype.Bytes(make([]uint64, 2)), btl.RegionConfig{DeviceAtomics: true})
	atomic := func(kind btl.OpKind, data, compare uint64) *btl.Access {
		return &btl.Access{Kind: kind, Region: region, Offset: 8, Data: data, Compare: compare}
	}
	var adds []*btl.Access
	for range burst {
		adds = append(adds, atomic(btl.OpFetchAdd, 1, 0))
	}
	compare, swap := atomic(btl.OpCompareSwap, 7, burst), atomic(btl.OpSwap, 9, 0)
	registered := strict.registered.Load()
	for _, accesses := range [][]*btl.Access{adds, {compare}, {swap}, {{Kind: btl.OpPut, Region: region, Local: []byte{1}}}} {
		require.Empty(t, start(t, ranks[0], 1, accesses...)())
	}
	assert.Equal(t, []uint64{burst, 7}, []uint64{compare.Result, swap.Result})
	assert.Equal(t, registered, strict.registered.Load(), "short operations register nothing")
	locked(ranks[0], func() {
		if region.Features&btl.CoherentAtomics == 0 {
			assert.Equal(t, burst+2, modules[0].Atomics())
		} else {
			assert.GreaterOrEqual(t, modules[0].Atomics(), ofi.OpsPerLink+2, "frames take only those that find no room")
		}
	})
}

func TestFramesStandInForRDMA(t *testing.T) {
	t.Run("the provider has none", func(t *testing.T) {
		log := runJob(t, imitating(t, "plain", demands{caps: fabric.CapMsg, descriptor: 1}))
		assert.Zero(t, totals(t, log)["bytes_read"])
	})
	t.Run("memory cannot be registered", func(t *testing.T) {
		log := runJob(t, imitating(t, "limited", demands{maxRegion: 1000, descriptor: 1}))
		assert.Zero(t, totals(t, log)["bytes_read"])
		assert.Contains(t, log, "ulimit -l")
	})
}
