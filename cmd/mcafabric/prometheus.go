package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/gomca/gomca/internal/subnet"
)

var metricNames = [subnet.NumCounters]string{
	"symbol_errors", "link_error_recoveries", "link_downs", "receive_errors", "receive_remote_physical_errors",
	"receive_switch_relay_errors", "transmit_discards", "transmit_constraint_errors", "receive_constraint_errors",
	"local_link_integrity_errors", "excessive_buffer_overruns", "vl15_drops", "qp1_drops",
	subnet.XmitWait: "transmit_wait_ticks",
	subnet.XmitData: "transmit_bytes",
	subnet.RcvData:  "receive_bytes",
	subnet.XmitPkts: "transmit_packets",
	subnet.RcvPkts:  "receive_packets",
}

// Descriptions are printable, so they hold no line break.
var escapeLabel = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func labels(prefix string, p *subnet.Port) string {
	return fmt.Sprintf(`%[1]snode="%[2]s",%[1]sport="%[3]d",%[1]sdescription="%[4]s"`, prefix, p.Node.ID(), p.Number, escapeLabel.Replace(p.Node.Description))
}

func (p *poll) writePrometheus(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var name string
	family := func(suffix, kind, help string) {
		name = "mcafabric_" + suffix
		fmt.Fprintf(out, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	}
	series := func(labels string, value uint64) {
		b := append(append(append(out.AvailableBuffer(), name...), '{'), labels...)
		_, _ = out.Write(append(strconv.AppendUint(append(b, "} "...), value, 10), '\n')) // Flush reports it.
	}
	answered := make(map[*subnet.Port]uint64, len(p.samples))
	own := make([]string, len(p.samples))
	for i, s := range p.samples {
		answered[s.Port], own[i] = 1, labels("", s.Port)
	}
	for c := range subnet.Counter(subnet.NumCounters) {
		scale := uint64(1)
		if c == subnet.XmitData || c == subnet.RcvData {
			scale = bytesPerWord
		}
		family("port_"+metricNames[c]+"_total", "counter", "From the port's "+c.String()+".")
		for i, s := range p.samples {
			series(own[i], s.Values[c]*scale)
		}
	}
	family("port_counter_saturated", "gauge", "1 for a counter that is stuck at its maximum.")
	for i, s := range p.samples {
		for c, stuck := range s.Saturated {
			if stuck {
				series(own[i]+`,counter="`+metricNames[c]+`"`, 1)
			}
		}
	}
	ports := slices.Concat(p.selection...)
	family("port_answered", "gauge", "Whether the port's counters were read at the last poll.")
	for _, port := range ports {
		series(labels("", port), answered[port])
	}
	family("port_cable_info", "gauge", "The far end and rate of the port's cable, at discovery.")
	for _, port := range ports {
		if port.Peer != nil {
			series(labels("", port)+","+labels("peer_", port.Peer)+`,rate="`+port.Rate.String()+`"`, 1)
		}
	}
	family("problems", "gauge", "Failed queries, in discovery and at the last poll.")
	fmt.Fprintln(out, name, len(p.problems))
	family("poll_duration_seconds", "gauge", "How long the last poll took.")
	fmt.Fprintln(out, name, p.took.Seconds())
	family("poll_timestamp_seconds", "gauge", "When the last poll began.")
	fmt.Fprintln(out, name, p.start.Unix())
	return out.Flush()
}

// replaceFile writes a file that no reader ever sees half-written.
func replaceFile(path string, write func(io.Writer) error) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	f, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return fmt.Errorf("replace %s: %w", path, cmp.Or(errors.Unwrap(err), err)) // The draft's name would only distract.
	}
	defer func() { _ = f.Cleanup() }() // It has work only after another error.
	if err := write(f); err != nil {
		return err
	}
	return f.CloseAtomicallyReplace()
}

// checkReplaceable keeps a rename from destroying something like /dev/stdout.
func checkReplaceable(path string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; give - for standard output", path)
	}
	return nil
}
