package field_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gomca/gomca/internal/dl"
	"github.com/gomca/gomca/internal/testenv"
	"github.com/gomca/gomca/mad/field"
)

// libraryFields is IB_FIELD_LAST_ in rdma-core 44. Later releases add to the end.
const libraryFields = 666

// misplaced gives libibmad's first bit for the fields whose offsets its table
// fails to convert, so that they swap halves of a word. Its QP1Dropped thus
// reads VL15Dropped.
var misplaced = map[field.Field]int{
	field.PortCountersQP1Dropped:         176,
	field.PortInfoExtHDRFECModeSupported: 96,
	field.PortInfoExtHDRFECModeEnabled:   144,
	field.PortInfoExtNDRFECModeSupported: 128,
	field.PortInfoExtNDRFECModeEnabled:   176,
}

// library is libibmad, with a packet, a value and a text buffer in C memory.
type library struct {
	t                      *testing.T
	lib                    *dl.Library
	packet, value, text    uintptr
	decode, encode, format dl.Func
}

const bufferSize = 8192

func openLibrary(t *testing.T) *library {
	lib, err := dl.Open("libibmad.so.5")
	if err != nil {
		testenv.Missing(t, "libibmad: %v", err)
	}
	l := &library{t: t, lib: lib, packet: dl.Alloc(3 * bufferSize)}
	t.Cleanup(func() { dl.Free(l.packet) })
	l.value, l.text = l.packet+bufferSize, l.packet+2*bufferSize
	l.decode, l.encode, l.format = l.function("mad_decode_field"), l.function("mad_encode_field"), l.function("mad_dump_val")
	return l
}

func (l *library) function(name string) dl.Func {
	f, err := l.lib.Func(name)
	require.NoError(l.t, err)
	return f
}

func view(addr uintptr) []byte { return dl.Slice[byte](addr, 256) }

// probe finds a field's bits by setting one at a time.
func (l *library) probe(id uintptr) (first, bits int) {
	packet, value := view(l.packet), view(l.value)
	changes := func(i int, mask byte) bool {
		clear(packet)
		clear(value)
		packet[i] = mask
		l.decode.Call(l.packet, id, l.value)
		return slices.Max(value) != 0
	}
	for i := range packet {
		for bit := 0; bit < 8 && changes(i, 0xff); bit++ {
			if changes(i, 0x80>>bit) {
				if bits++; bits == 1 {
					first = 8*i + bit
				}
			}
		}
	}
	return first, bits
}

func TestEveryFieldOfLibibmad(t *testing.T) {
	l := openLibrary(t)
	random := rand.NewChaCha8([32]byte{})
	unmatched, matched := all(), 0
	for id := uintptr(1); id < libraryFields; id++ {
		name := dl.GoString(l.function("mad_field_name").Call(id))
		if name == "" {
			continue
		}
		first, bits := l.probe(id)
		i := slices.IndexFunc(unmatched, func(f field.Field) bool {
			return f.String() == name && f.Bits() == bits && (f.Offset() == first || misplaced[f] == first && first > 0) && l.printsAlike(id, f) == ""
		})
		if i < 0 {
			for _, f := range unmatched {
				if f.String() == name && f.Offset() == first {
					t.Log(l.printsAlike(id, f))
				}
			}
			t.Errorf("libibmad's field %d, %s, at bit %d for %d, has no match", id, name, first, bits)
			continue
		}
		f := unmatched[i]
		unmatched, matched = slices.Delete(unmatched, i, i+1), matched+1
		if f.Offset() != first {
			continue
		}
		for range 20 {
			ours, value := make([]byte, 256), view(l.value)
			_, _ = random.Read(ours)
			_, _ = random.Read(value)
			copy(view(l.packet), ours)
			if f.IsArray() {
				require.NoError(t, f.SetBytes(ours, value[:bits/8]))
			} else {
				v := random.Uint64() & f.Max()
				binary.NativeEndian.PutUint64(value, v)
				require.NoError(t, f.Set(ours, v))
			}
			l.encode.Call(l.packet, id, l.value)
			require.Equal(t, view(l.packet), ours, name)
		}
	}
	assert.Equal(t, 618, matched)
}

// printsAlike returns a value that the two print differently, if there is one.
func (l *library) printsAlike(id uintptr, f field.Field) (difference string) {
	theirs := func() string { return dl.GoString(l.format.Call(id, l.text, bufferSize, l.value)) }
	clear(view(l.value))
	switch {
	case f == field.VendorOUI: // libibmad prints its bytes backwards.
	case f.IsArray() && (f.IsKey() || f.Offset()+f.Bits() >= 1536 && f != field.VendorData): // It prints nothing.
	case f.IsArray():
		copy(view(l.value), "abc")
		packet := make([]byte, 256)
		require.NoError(l.t, f.SetBytes(packet, []byte("abc")))
		if ours, _ := f.Format(packet); ours != theirs() {
			return ours + " is not " + theirs()
		}
	default:
		values := []uint64{f.Max(), f.Max() / 3}
		for v := range min(f.Max(), 40) {
			values = append(values, v)
		}
		if f == field.PortInfoLinkWidthActive { // It logs each undefined width.
			values = []uint64{1, 2, 3, 4, 8, 16}
		}
		for _, v := range values {
			binary.NativeEndian.PutUint64(view(l.value), v)
			if ours := f.FormatValue(v); ours != theirs() {
				return ours + " is not " + theirs()
			}
		}
	}
	return ""
}

// Matching fields one by one would not notice one in the wrong layout.
func TestLayoutsDumpAsInLibibmad(t *testing.T) {
	l := openLibrary(t)
	for layout, function := range map[field.Layout]string{
		field.NodeInfo: "nodeinfo", field.PortInfo: "portinfo", field.SwitchInfo: "switchinfo",
		field.PortInfoExt: "portinfo_ext", field.MlnxExtPortInfo: "mlnx_ext_port_info", field.ClassPortInfo: "classportinfo",
		field.PortCounters: "perfcounters", field.PortCountersExt: "perfcounters_ext",
		field.PortRcvErrorDetails: "perfcounters_rcv_err", field.PortXmitDiscardDetails: "perfcounters_xmt_disc",
		field.PortXmitDataSL: "perfcounters_xmt_sl", field.PortRcvDataSL: "perfcounters_rcv_sl",
		field.PortSamplesControl: "portsamples_control", field.PortSamplesResult: "portsamples_result",
		field.PortExtSpeedsCounters: "port_ext_speeds_counters", field.PortRSFECCounters: "port_ext_speeds_counters_rsfec_active",
		field.PortOpRcvCounters: "perfcounters_port_op_rcv_counters", field.PortFlowCtlCounters: "perfcounters_port_flow_ctl_counters",
		field.PortRcvConCtrl: "perfcounters_rcv_con_ctrl", field.PortXmitConCtrl: "perfcounters_xmit_con_ctrl",
		field.CongestionInfo: "cc_congestioninfo", field.CongestionKeyInfo: "cc_congestionkeyinfo", field.CongestionLog: "cc_congestionlog",
		field.SwitchLog: "cc_congestionlogswitch", field.SwitchLogEntry: "cc_congestionlogentryswitch",
		field.CALog: "cc_congestionlogca", field.CALogEntry: "cc_congestionlogentryca",
		field.SwitchCongestionSetting: "cc_switchcongestionsetting", field.SwitchPortCongestionElement: "cc_switchportcongestionsettingelement",
		field.CACongestionSetting: "cc_cacongestionsetting", field.CACongestionEntry: "cc_cacongestionentry",
		field.CongestionTable: "cc_congestioncontroltable", field.CongestionTableEntry: "cc_congestioncontroltableentry",
		field.CongestionTimestamp: "cc_timestamp",
	} {
		packet := view(l.packet)
		for i := range packet {
			packet[i] = 2
		}
		l.function("mad_dump_"+function).Call(l.text, bufferSize, l.packet, 256)
		ours, err := layout.Dump(packet)
		require.NoError(t, err)
		for line := range strings.Lines(dl.GoString(l.text)) {
			name, _, _ := strings.Cut(line, ":")
			// libibmad repeats PortCounters' two selectors before most counters.
			if f, ok := layout.Lookup(name); ok && !f.IsKey() || !ok && !strings.HasSuffix(name, "Select") {
				assert.Contains(t, ours, line, layout)
			}
		}
	}
}
