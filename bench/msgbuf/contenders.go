package main

import (
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/gomca/gomca/mca/msgbuf"
)

var errWrong = errors.New("unpacked something else than was packed")

func same(a, b *Record) error {
	if !proto.Equal(a, b) {
		return errWrong
	}
	return nil
}

func msgbufRecord(r *Record) loop {
	b, got := msgbuf.New(), new(Record)
	return func(n int) error {
		for range n {
			b.Reset()
			data, err := b.PackInt32(r.Rank).PackInt32(r.Pid).PackUint64(r.Key).PackInt64(r.Size).
				PackFloat64(r.Weight).PackString(r.Host).PackString(r.Path).PackBytes(r.Address).Bytes()
			if err != nil {
				return err
			}
			in := msgbuf.From(data)
			got.Rank, got.Pid, got.Key, got.Size = in.UnpackInt32(), in.UnpackInt32(), in.UnpackUint64(), in.UnpackInt64()
			got.Weight, got.Host, got.Path, got.Address = in.UnpackFloat64(), in.UnpackString(), in.UnpackString(), in.UnpackBytes()
			if err := in.End(); err != nil {
				return err
			}
		}
		return same(r, got)
	}
}

func msgbufSlice(dst, src []float64) loop {
	b := msgbuf.New()
	return func(n int) error {
		for range n {
			b.Reset()
			_, _ = msgbuf.Pack(b, src)
			data, err := b.Bytes()
			if err != nil {
				return err
			}
			if _, err := msgbuf.Unpack(msgbuf.From(data), dst); err != nil {
				return err
			}
		}
		return nil
	}
}

func memcpySlice(dst, src []float64) loop {
	between := make([]float64, len(src))
	return func(n int) error {
		for range n {
			copy(between, src)
			copy(dst, between)
		}
		return nil
	}
}

// roundTrip is protobuf at its fastest: it reuses the encoding's memory, and
// merges into a message instead of clearing it first.
func roundTrip(scratch *[]byte, dst, src proto.Message) (err error) {
	if *scratch, err = (proto.MarshalOptions{}).MarshalAppend((*scratch)[:0], src); err != nil {
		return err
	}
	return proto.UnmarshalOptions{Merge: true}.Unmarshal(*scratch, dst)
}

func protobufRecord(r *Record) loop {
	var scratch []byte
	got := new(Record)
	return func(n int) error {
		for range n {
			if err := roundTrip(&scratch, got, r); err != nil {
				return err
			}
		}
		return same(r, got)
	}
}

func protobufSlice(dst, src []float64) loop {
	var scratch []byte
	values, got := &Values{Values: src}, new(Values)
	return func(n int) error {
		for range n {
			got.Values = nil // protobuf allocates the result, whatever room it is given
			if err := roundTrip(&scratch, got, values); err != nil {
				return err
			}
		}
		dst[0], dst[len(dst)-1] = got.Values[0], got.Values[len(dst)-1]
		return nil
	}
}
