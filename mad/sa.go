package mad

import (
	"context"
	"fmt"
	"slices"
)

// Components of a [PathRecord] that a query can match on.
const (
	PathByDGID    = 1 << 2
	PathBySGID    = 1 << 3
	PathByDLID    = 1 << 4
	PathBySLID    = 1 << 5
	PathByNumPath = 1 << 12
	PathByPKey    = 1 << 13
	PathBySL      = 1 << 15
)

// Components of a [NodeRecord] that a query can match on.
const (
	NodeByLID         = 1 << 0
	NodeByType        = 1 << 4
	NodeByGUID        = 1 << 7
	NodeByPortGUID    = 1 << 8
	NodeByDescription = 1 << 14
)

func (p *Packet) isTable() bool {
	method := p.Method &^ MethodResponse
	return p.Class == ClassSA && p.IsResponse() && method >= MethodGetTable && method <= MethodGetMulti
}

// stride returns the distance between the records of a complete table.
func (p *Packet) stride() (int, error) {
	stride := 8 * int(p.RecordWords)
	start, end := p.Class.data(p.Attr)
	switch {
	case stride == 0 && (len(p.Data) == 0 || !p.isMultiPacket()):
		return 0, nil
	case stride == 0:
		return 0, fmt.Errorf("%w: table has %d bytes and no record size", ErrMalformed, len(p.Data))
	case p.RMPP.Type != rmppData && len(p.Data) == end-start:
		// The sender left segmenting to a layer that did none, as opensm does
		// under ibsim. A full packet may be the start of anything longer.
		return 0, fmt.Errorf("%w: the table fills one packet and was not segmented", ErrTruncated)
	case len(p.Data)%stride != 0:
		return 0, fmt.Errorf("%w: the table ends %d bytes into a record of %d", ErrTruncated, len(p.Data)%stride, stride)
	}
	return stride, nil
}

// Records splits an SA table, as returned by a call, into its records.
func (p *Packet) Records() ([][]byte, error) {
	stride, err := p.stride()
	if stride == 0 {
		return nil, err
	}
	return slices.Collect(slices.Chunk(p.Data, stride)), nil
}

// Record is a pointer to an attribute that the subnet administrator keeps.
type Record[T NodeRecord | PathRecord] interface {
	*T
	Attribute
}

// Table asks the subnet administrator at sa for every record that equals like
// in the components of mask. A table cut short is [ErrTruncated].
func Table[T NodeRecord | PathRecord, P Record[T]](ctx context.Context, p *Port, sa Addr, like T, mask uint64) ([]T, error) {
	req, err := saRequest(sa, MethodGetTable, P(&like), mask)
	if err != nil {
		return nil, err
	}
	reply, err := p.Call(ctx, req)
	if err != nil {
		return nil, err
	}
	raw, err := reply.Records()
	if err != nil {
		return nil, err
	}
	var records []T
	for _, data := range raw {
		var record T
		if err := Unmarshal(data, P(&record)); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

// Lookup is [Table] for exactly one record. If there is none, the error matches
// [StatusSANoRecords].
func Lookup[T NodeRecord | PathRecord, P Record[T]](ctx context.Context, p *Port, sa Addr, like T, mask uint64) (record T, err error) {
	req, err := saRequest(sa, MethodGet, P(&like), mask)
	if err == nil {
		err = p.callInto(ctx, req, P(&record))
	}
	return record, err
}

func saRequest(sa Addr, method Method, like Attribute, mask uint64) (req Request, err error) {
	req.Packet, _ = NewGet(like.Layout(), 0)
	req.To, req.Method, req.Mask = sa, method, mask
	req.Data, err = Marshal(like)
	return req, err
}
