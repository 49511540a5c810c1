package launch

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// twoSockets has two cores in each, and CPUs n and n+4 on one core.
func twoSockets() fstest.MapFS {
	topology := fstest.MapFS{}
	for cpu := range 8 {
		core, socket := cpu%4, cpu%4/2
		members := &fstest.MapFile{Data: []byte([]string{"0-1,4-5\n", "2-3,6-7\n"}[socket])}
		topology[fmt.Sprintf("cpu%d/topology/thread_siblings_list", cpu)] = &fstest.MapFile{Data: fmt.Appendf(nil, "%d,%d\n", core, core+4)}
		topology[fmt.Sprintf("cpu%d/topology/core_siblings_list", cpu)] = members
		topology[fmt.Sprintf("cpu%d/node%d/cpulist", cpu, socket)] = members
	}
	return topology
}

func TestBind(t *testing.T) {
	all := CPUSet{0, 1, 2, 3, 4, 5, 6, 7}
	for _, tc := range []struct {
		spec    string
		allowed CPUSet
		want    string
	}{
		{"hwthread", all, "[0 1 2]"},
		{"core", all, "[0,4 1,5 2,6]"},
		{"core:3", all, "[0-2,4-6 0-1,3-5,7 0,2-4,6-7]"},
		{"numa", all, "[0-1,4-5 2-3,6-7 0-1,4-5]"},
		{"package", CPUSet{1, 2, 3}, "[1 2-3 1]"},
		{"core", CPUSet{2, 5, 6}, "[2,6 5 2,6]"},
	} {
		sets, err := Bind(twoSockets(), tc.allowed, tc.spec, 3)
		require.NoError(t, err)
		assert.Equal(t, tc.want, fmt.Sprint(sets), tc.spec)
	}
	for spec, want := range map[string]string{
		"cores": "not one of none, hwthread", "core:0": "positive", "core:": "positive",
		"core:5": "hold only 4", "l3cache": "does not say",
	} {
		_, err := Bind(twoSockets(), all, spec, 3)
		assert.ErrorContains(t, err, want)
	}
}
