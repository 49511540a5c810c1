package mad

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/mad/field"
)

func wire(tb testing.TB, p Packet) []byte {
	b, err := p.AppendBinary(nil)
	require.NoError(tb, err)
	return b
}

func attributes() []Attribute {
	return []Attribute{
		&ClassPortInfo{}, &NodeDescription{}, &NodeInfo{}, &SwitchInfo{}, &PortInfo{}, &SMInfo{}, &NodeRecord{}, &PathRecord{},
		&PortCounters{}, &PortCountersExt{}, &CongestionInfo{}, &SwitchCongestionSetting{},
	}
}

func FuzzParse(f *testing.F) {
	for _, class := range []Class{ClassSubnet, ClassDirected, ClassSA, ClassPerformance, ClassCongestion, ClassPing, 9} {
		f.Add(wire(f, Packet{Class: class, Method: MethodGet, Attr: 0x15, Key: 7, Data: []byte("data"), Directed: Directed{Path: NewRoute(1, 2)}}))
	}
	f.Add(wire(f, Packet{Class: ClassSA, Method: 0x92, RecordWords: 14, RMPP: RMPP{Type: rmppData, Flags: RMPPActive}, Data: make([]byte, 336)}))
	f.Fuzz(func(t *testing.T, b []byte) {
		Dump(b)
		p, err := Parse(b)
		if err != nil {
			require.ErrorIs(t, err, ErrMalformed)
			return
		}
		again, err := Parse(wire(t, p))
		require.NoError(t, err)
		require.True(t, bytes.HasPrefix(again.Data, p.Data))
		require.Equal(t, wire(t, p), wire(t, again))
		_, _ = p.Records()
		for _, a := range attributes() {
			if Unmarshal(p.Data, a) != nil {
				continue
			}
			out, err := Marshal(a)
			require.NoError(t, err)
			want, _ := a.Layout().Dump(p.Data)
			got, _ := a.Layout().Dump(out)
			require.Equal(t, want, got)
		}
	})
}

func TestWhatDoesNotFitIsRefused(t *testing.T) {
	for _, p := range []Packet{
		{Class: ClassSubnet, Data: make([]byte, 65)},
		{Class: ClassSA, Data: make([]byte, 201)},
		{Class: ClassPing, OUI: 1 << 24},
		{Class: ClassDirected, Status: 1 << 15},
		{Class: ClassDirected, Directed: Directed{Path: NewRoute(make([]uint8, 64)...)}},
	} {
		_, err := p.AppendBinary(nil)
		require.Error(t, err, p)
	}
	_, err := Marshal(&PortInfo{LMC: 8})
	require.ErrorIs(t, err, field.ErrRange)
	_, err = Parse(append(wire(t, Packet{Class: ClassSubnet}), 0))
	require.ErrorIs(t, err, ErrMalformed)
}

func TestStatusMatchesItsParts(t *testing.T) {
	var err error = &CallError{Class: ClassSA, Attr: AttrPathRecord, To: Addr{LID: 1}, Err: StatusBusy | StatusUnsupportedAttribute | StatusSANoRecords}
	for target, want := range map[Status]bool{
		StatusBusy: true, StatusUnsupportedAttribute: true, StatusSANoRecords: true,
		0: false, StatusRedirect: false, StatusBadVersion: false, StatusSANoResources: false,
	} {
		assert.Equal(t, want, errors.Is(err, target), target)
	}
	assert.EqualError(t, err, "PathRecord at Lid 1: MAD status 0x030d, busy, unsupported attribute, no such record")
}

func TestDumpHidesKeys(t *testing.T) {
	const key = 0xabababababababab
	data, err := Marshal(&PortInfo{MKey: key, LID: 0xcdcd})
	require.NoError(t, err)
	b := wire(t, Packet{Class: ClassSubnet, Method: MethodSet, Attr: AttrPortInfo, Key: key, Data: data})
	dump := Dump(b)
	assert.Contains(t, dump, "cd cd")
	assert.NotContains(t, dump, "ab ab")
	assert.Equal(t, byte(0xab), b[24], "the packet itself is untouched")
}
