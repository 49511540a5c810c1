// Package settings declares the MCA parameters of mcafabric, where ompi_info can
// list them too.
package settings

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/internal/subnet/check"
	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mca"
	"github.com/gomca/gomca/mca/base"
)

// Prefix starts the name of every parameter.
const Prefix = "mcafabric"

// Params is the parameters. Those that need more than reading have a method.
type Params struct {
	Adapter, Ibsim, IbsimNode, Against *mca.Param[string]
	LocalPort                          *mca.Param[int]
	Progress, Interval                 *mca.Param[time.Duration]

	tries, window, nodeWindow            *mca.Param[int]
	timeout                              *mca.Param[time.Duration]
	mKeyFile, smKeyFile, ccKeyFile, rate *mca.Param[string]
	thresholds                           *mca.Param[[]string]
}

// Group gives a registry's parameters.
var Group = mca.NewGroup(Prefix, func(p *mca.Params) Params {
	user, tuner := mca.Level(1), mca.Level(4)
	return Params{
		Adapter:    p.String("adapter", "", "Adapter to use; by default the first with an active InfiniBand port", user),
		LocalPort:  p.Int("port", 0, "Port of the adapter; 0 for the first active one", user, mca.Range(0, 254)),
		Ibsim:      p.String("ibsim", "", "Socket name of an ibsim to use in place of an adapter", user),
		IbsimNode:  p.String("ibsim_node", "", "Simulated node to attach to; by default the first", user),
		timeout:    p.Duration("timeout", mad.DefaultTimeout, "Wait for the reply to one try", user, mca.Range(time.Millisecond, time.Hour)),
		tries:      p.Int("tries", mad.DefaultTries, "Tries before a node counts as dead; a scan that sees loss makes more", tuner, mca.Range(1, 64)),
		window:     p.Int("window", mad.DefaultWindow, "Most packets in flight", tuner, mca.Range(1, 128)),
		nodeWindow: p.Int("node_window", mad.DefaultNodeWindow, "Most packets in flight to one node", tuner, mca.Range(1, 128)),
		Progress:   p.Duration("progress", 2*time.Second, "Time between reports of a scan's progress; 0 for none"),
		Interval:   p.Duration("interval", 10*time.Second, "Time between polls of counters --watch", user, mca.Range(time.Millisecond, 24*time.Hour)),
		mKeyFile:   p.String("m_key_file", "", "File that holds the subnet's M_Key"),
		smKeyFile:  p.String("sm_key_file", "", "File that holds the subnet administrator's key"),
		ccKeyFile:  p.String("cc_key_file", "", "File that holds the congestion control key"),
		rate:       p.String("rate", "", "Least rate of any link, such as 4xHDR; by default check compares links with their peers", user, checkedBy(parseRate)),
		Against:    p.String("against", "", "Saved topology that check compares with", user),
		thresholds: p.List("thresholds", nil, "Error counts that check tolerates, such as SymbolErrorCounter=10,LinkDownedCounter=2", user, checkedBy(parseThresholds)),
	}
})

// PortOptions returns the options of the local port, with the keys from their files.
func (p *Params) PortOptions() (mad.Options, error) {
	o := mad.Options{Timeout: p.timeout.Get(), Tries: p.tries.Get(), Window: p.window.Get(), NodeWindow: p.nodeWindow.Get()}
	for key, file := range map[*uint64]*mca.Param[string]{&o.MKey: p.mKeyFile, &o.SMKey: p.smKeyFile, &o.CCKey: p.ccKeyFile} {
		var err error
		if *key, err = readKey(file.Get()); err != nil {
			return o, file.Errorf("%w", err)
		}
	}
	return o, nil
}

// readKey reads a key from a file, where no listing of parameters or processes
// shows it. Its errors do not either.
func readKey(path string) (uint64, error) {
	const maxSize = 256
	if path == "" {
		return 0, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxSize))
	if err != nil {
		return 0, err
	}
	digits, prefixed := strings.CutPrefix(strings.ToLower(strings.TrimSpace(string(text))), "0x")
	key, err := strconv.ParseUint(digits, 16, 64)
	if err != nil || !prefixed || len(text) == maxSize {
		return 0, errors.New("the file must hold only 0x and up to 16 hexadecimal digits")
	}
	return key, nil
}

// checkedBy refuses what parse does at the declaration, where ompi_info sees it.
func checkedBy[T any](parse func(string) (T, error)) mca.ParamOption {
	return mca.Normalize(func(text string) (string, error) {
		_, err := parse(text)
		return text, err
	})
}

// ExpectedRate returns the least rate of any link, or zero if none is set.
func (p *Params) ExpectedRate() subnet.Rate {
	rate, _ := parseRate(p.rate.Get()) // The declaration has checked it.
	return rate
}

func parseRate(text string) (subnet.Rate, error) {
	if text == "" {
		return subnet.Rate{}, nil
	}
	return subnet.ParseRate(text)
}

// Thresholds returns the error counts that are tolerated.
func (p *Params) Thresholds() check.Thresholds {
	limits, _ := parseThresholds(p.thresholds.Setting().Text) // The declaration has checked it.
	return limits
}

func parseThresholds(text string) (limits check.Thresholds, err error) {
	var names []string
	for c := range subnet.Counter(subnet.NumErrors) {
		names = append(names, c.String())
	}
	for _, item := range base.SplitList(text) {
		name, value, _ := strings.Cut(item, "=")
		c := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, strings.TrimSpace(name)) })
		if c < 0 {
			return limits, fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
		}
		if limits[c], err = strconv.ParseUint(strings.TrimSpace(value), 10, 64); err != nil {
			return limits, fmt.Errorf("%q is not of the form %s=10", item, name)
		}
	}
	return limits, nil
}
