package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// samplesFile is where a section's records are kept, as lines of JSON.
func samplesFile(root string, s section) string {
	return filepath.Join(root, "bench", "samples", s.name+".jsonl.gz")
}

func (rs *results) save(path string) error {
	var file bytes.Buffer
	packer := gzip.NewWriter(&file)
	encoder := json.NewEncoder(packer)
	for _, r := range rs.records {
		if err := encoder.Encode(r); err != nil {
			return err
		}
	}
	if err := errors.Join(packer.Close(), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}

// load returns what save wrote, or no results if there is no such file.
func load(path string) (*results, error) {
	rs := newResults()
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return rs, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	unpacker, err := gzip.NewReader(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for decoder := json.NewDecoder(unpacker); decoder.More(); {
		var r record
		if err := decoder.Decode(&r); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		rs.add(r)
	}
	return rs, unpacker.Close()
}
