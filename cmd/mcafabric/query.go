package main

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gomca/gomca/mad"
	"github.com/gomca/gomca/mad/field"
)

// attributes returns what query can ask for, by lower-case name.
func attributes() map[string]field.Layout {
	byName := map[string]field.Layout{"nodedesc": field.NodeDescription, "path": field.PathRecord, "node": field.NodeRecord}
	for l := range field.Layouts() {
		packet, ok := mad.NewGet(l, 0)
		if ok && (packet.Class != mad.ClassSA || l == field.PathRecord || l == field.NodeRecord) {
			byName[strings.ToLower(l.String())] = l
		}
	}
	return byName
}

func (a *app) queryCommand() *cobra.Command {
	byName := attributes()
	names := slices.Sorted(maps.Keys(byName))
	return &cobra.Command{
		Use:   "query ATTRIBUTE [ADDRESS [N]]",
		Short: "Read one attribute, as smpquery, perfquery, saquery and ibccquery do",
		Long: `Read one attribute. N is a port number, or a table's block.

Without an address, sminfo asks the subnet manager, noderecord lists all nodes,
and the rest ask the local port. pathrecord takes a destination, or a source and
a destination.

Attributes:
  ` + strings.Join(names, "\n  "),
		Example: `  mcafabric query portinfo 17 1
  mcafabric query nodeinfo 0,1,5
  mcafabric query pathrecord 1 16`,
		Args:      cobra.RangeArgs(1, 3),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			layout, ok := byName[strings.ToLower(args[0])]
			if !ok {
				return fmt.Errorf(`unknown attribute %q; "mcafabric query --help" lists them`, args[0])
			}
			return a.connect(cmd.Context(), false, func(s *session) error {
				if layout == field.PathRecord || layout == field.NodeRecord {
					return s.queryRecords(cmd.Context(), layout, args[1:])
				}
				return s.query(cmd.Context(), layout, args[1:])
			})
		},
	}
}

func (s *session) query(ctx context.Context, layout field.Layout, args []string) (err error) {
	var req mad.Request
	req.Packet, _ = mad.NewGet(layout, 0)
	switch {
	case len(args) > 0:
		req.To, err = s.port.ResolveString(ctx, args[0])
	case layout == field.SMInfo:
		req.To, err = s.port.SM(ctx)
	}
	if err == nil && !req.Class.IsSubnet() {
		req.To, err = s.port.ByLID(ctx, req.To)
	}
	if err != nil {
		return err
	}
	if req.Class == mad.ClassPerformance && layout != field.ClassPortInfo {
		port, err := s.countersPort(ctx, req.To, args)
		if err != nil {
			return err
		}
		req.Packet = mad.NewCountersGet(req.Attr, port)
	} else if len(args) == 2 {
		n, err := strconv.ParseUint(args[1], 10, 32)
		if err != nil {
			return fmt.Errorf("%q is not a port or block number", args[1])
		}
		req.Modifier = uint32(n)
	}
	reply, err := s.port.Call(ctx, req)
	if err != nil {
		return err
	}
	dump, err := layout.Dump(reply.Data)
	if err != nil {
		return err
	}
	return emit(s.app, record{layout, reply.Data}, printf("# %s: %s\n%s", layout, req.To, dump))
}

// countersPort returns the port that the user gave, or else an adapter's own.
func (s *session) countersPort(ctx context.Context, to mad.Addr, args []string) (uint8, error) {
	if len(args) == 2 {
		return parsePort(args[1])
	}
	var info mad.NodeInfo
	if err := s.port.Get(ctx, to, 0, &info); err != nil {
		return 0, err
	}
	if info.Type == mad.NodeSwitch {
		return 0, fmt.Errorf("%s is a switch: give a port number, or %d for their sum", to, mad.AllPorts)
	}
	return info.LocalPort, nil
}

func (s *session) queryRecords(ctx context.Context, layout field.Layout, args []string) error {
	sa, err := s.port.SM(ctx)
	if err != nil {
		return err
	}
	if layout == field.PathRecord && len(args) == 1 {
		args = []string{"0", args[0]}
	}
	var lids []mad.LID
	for _, address := range args {
		to, err := s.resolveLID(ctx, address)
		if err != nil {
			return err
		}
		lids = append(lids, to.LID)
	}
	switch {
	case layout == field.PathRecord && len(lids) == 2:
		return queryTable(ctx, s, sa, mad.PathRecord{SLID: lids[0], DLID: lids[1]}, mad.PathBySLID|mad.PathByDLID)
	case layout == field.PathRecord:
		return errors.New("pathrecord needs a destination")
	case len(lids) == 0:
		return queryTable(ctx, s, sa, mad.NodeRecord{}, 0)
	case len(lids) == 1:
		return queryTable(ctx, s, sa, mad.NodeRecord{LID: lids[0]}, mad.NodeByLID)
	}
	return errors.New("noderecord takes at most one address")
}

func queryTable[T mad.NodeRecord | mad.PathRecord, P mad.Record[T]](ctx context.Context, s *session, sa mad.Addr, like T, mask uint64) error {
	table, err := mad.Table[T, P](ctx, s.port, sa, like, mask)
	if err != nil {
		return err
	}
	layout := P(&like).Layout()
	if len(table) == 0 {
		return fmt.Errorf("the subnet administrator has no such %s", layout)
	}
	var records []record
	var text strings.Builder
	for i := range table {
		data, err := mad.Marshal(P(&table[i]))
		if err != nil {
			return err
		}
		dump, err := layout.Dump(data)
		if err != nil {
			return err
		}
		records = append(records, record{layout, data})
		fmt.Fprintf(&text, "# %s\n%s", layout, dump)
	}
	return emit(s.app, records, printf("%s", &text))
}

// record is an attribute that has been dumped, and so is known to be whole.
type record struct {
	layout field.Layout
	data   []byte
}

// MarshalJSON gives a member for each field but the keys. Numbers are numbers,
// apart from 64-bit identifiers, which would lose bits in most readers.
func (r record) MarshalJSON() ([]byte, error) {
	members := map[string]json.RawMessage{}
	for f := range r.layout.Fields() {
		text, _ := f.Format(r.data)
		number, _ := f.Get(r.data)
		raw, _ := f.Bytes(r.data)
		switch {
		case f.IsKey():
			continue
		case f.IsArray() && text != hex.EncodeToString(raw):
			text = text[1 : len(text)-1] // without its quotes
		case !f.IsArray() && (f.Bits() < 64 || !strings.HasPrefix(text, "0x")):
			members[f.String()] = strconv.AppendUint(nil, number, 10)
			continue
		}
		members[f.String()], _ = json.Marshal(text) // A string always marshals.
	}
	return json.Marshal(members)
}
