// Command msgbuf times packing and unpacking beside memcpy, protobuf and, when
// built with cgo, PMIx. The contenders take turns, and each figure is a median.
package main

//go:generate protoc --go_out=. record.proto

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

// A loop packs and unpacks its input n times, and checks the last result.
type loop func(n int) error

// A contender makes loops. It leaves out the work that it cannot do.
type contender struct {
	record func(*Record) loop
	slice  func(dst, src []float64) loop
}

var contenders = map[string]contender{
	"msgbuf":   {msgbufRecord, msgbufSlice},
	"protobuf": {protobufRecord, protobufSlice},
	"memcpy":   {nil, memcpySlice},
}

const (
	rounds = 51
	turn   = 2 * time.Millisecond
)

// race returns each loop's time for one pass in each round, in nanoseconds.
func race(loops map[string]loop) map[string][]float64 {
	timed := func(name string, n int) time.Duration {
		start := time.Now()
		if err := loops[name](n); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
		return time.Since(start)
	}
	passes, samples := map[string]int{}, map[string][]float64{}
	for name := range loops {
		for passes[name] = 4; timed(name, passes[name]) < turn; {
			passes[name] *= 2
		}
	}
	for range rounds {
		for name, n := range passes {
			samples[name] = append(samples[name], float64(timed(name, n))/float64(n))
		}
	}
	return samples
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func main() {
	log.SetFlags(0)
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(out, "pack and unpack\tcontender\tns\ttime ÷ msgbuf's\t")
	report := func(work string, newLoop func(contender) loop) {
		loops := map[string]loop{}
		for name, c := range contenders {
			if l := newLoop(c); l != nil {
				loops[name] = l
			}
		}
		ns := race(loops)
		for _, name := range slices.Sorted(maps.Keys(ns)) {
			ratios := make([]float64, rounds) // within a round, since the host's speed drifts
			for i := range ratios {
				ratios[i] = ns[name][i] / ns["msgbuf"][i]
			}
			fmt.Fprintf(out, "%s\t%s\t%.0f\t%.2f\t\n", work, name, median(ns[name]), median(ratios))
		}
	}

	record := &Record{
		Rank: 1234, Pid: 402_117, Key: 0x9e3779b97f4a7c15, Size: 16 << 20, Weight: 0.75,
		Host: "node0417.cluster", Path: "/dev/shm/gomca.4f1d9a27c3b05e68", Address: make([]byte, 16),
	}
	report("record", func(c contender) loop {
		if c.record == nil {
			return nil
		}
		return c.record(record)
	})
	for _, n := range []int{128, 375, 1024, 6250, 131_072, 2_000_003} {
		src := make([]float64, n)
		for i := range src {
			src[i] = float64(i) + 0.5
		}
		report(fmt.Sprintf("%d B of float64", 8*n), func(c contender) loop {
			dst := make([]float64, n)
			run := c.slice(dst, src)
			return func(passes int) error {
				dst[0], dst[n-1] = 0, 0
				err := run(passes)
				if err == nil && (dst[0] != src[0] || dst[n-1] != src[n-1]) {
					err = errWrong
				}
				return err
			}
		})
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
