package base

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func walkYAML(f *flattener, data []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return f.errorAt(0, err)
		}
		if root := doc.Content[0]; root.Kind == yaml.MappingNode {
			if err := f.yamlTable("", root); err != nil {
				return err
			}
		} else if root.Tag != "!!null" {
			return f.errorAt(root.Line, errNotTable)
		}
	}
}

func (f *flattener) yamlTable(parent string, table *yaml.Node) error {
	for pair := range slices.Chunk(table.Content, 2) {
		key, value := pair[0], pair[1]
		name, err := f.nest(parent, key.Value, key.Line)
		if err != nil {
			return err
		}
		if value.Kind == yaml.MappingNode {
			err = f.yamlTable(name, value)
		} else {
			err = f.yamlLeaf(name, key.Line, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *flattener) yamlLeaf(name string, line int, value *yaml.Node) error {
	nodes := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		nodes = value.Content
	}
	items := make([]string, len(nodes))
	for i, node := range nodes {
		switch {
		case node.Kind == yaml.AliasNode:
			return f.errorAt(line, fmt.Errorf("%s: aliases are not supported; write the value out", name))
		case node.Kind != yaml.ScalarNode, node.Tag == "!!null" && node.Value != "":
			return f.notScalar(name, line)
		case node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str":
			return f.errorAt(line, fmt.Errorf("%s: YAML reads %s as a tag; quote the value", name, node.Tag))
		}
		items[i] = node.Value
		if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
			items[i] = strings.TrimSuffix(node.Value, "\n")
		}
	}
	return f.leaf(name, line, items...)
}
