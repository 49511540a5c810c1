package base

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
	"go.yaml.in/yaml/v3"
)

var errNotTable = errors.New("want a table of names and values")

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

// lineIndex holds the offsets of a text's line ends.
type lineIndex []int

func indexLines(data []byte) lineIndex {
	var index lineIndex
	for i, b := range data {
		if b == '\n' {
			index = append(index, i)
		}
	}
	return index
}

func (x lineIndex) at(offset int) int {
	i, _ := slices.BinarySearch(x, offset)
	return i + 1
}

type tomlWalker struct {
	*flattener
	lines lineIndex
}

func walkTOML(f *flattener, data []byte) error {
	// The TOML parser recurses once for each bracket, without a limit.
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > 2*MaxFileSettings {
		return f.errorAt(0, errTooMany)
	}
	w := tomlWalker{f, indexLines(data)}
	var p unstable.Parser
	p.Reset(data)
	var table string
	for p.NextExpression() {
		var err error
		switch e := p.Expression(); e.Kind {
		case unstable.KeyValue:
			err = w.pair(table, e)
		case unstable.Table:
			table, _, err = w.key("", e)
		default:
			name, line, _ := w.key("", e)
			err = f.notScalar(name, line)
		}
		if err != nil {
			return err
		}
	}
	var syntax *unstable.ParserError
	if errors.As(p.Error(), &syntax) {
		// The highlight is a part of data, so the capacities give its offset.
		return f.errorAt(w.lines.at(cap(data)-cap(syntax.Highlight)), fmt.Errorf("invalid TOML: %w", syntax))
	}
	return p.Error()
}

func (w tomlWalker) key(parent string, node *unstable.Node) (name string, line int, err error) {
	name = parent
	for parts := node.Key(); err == nil && parts.Next(); {
		line = w.lines.at(int(parts.Node().Raw.Offset))
		name, err = w.nest(name, string(parts.Node().Data), line)
	}
	return name, line, err
}

func (w tomlWalker) pair(parent string, node *unstable.Node) error {
	name, line, err := w.key(parent, node)
	if err != nil {
		return err
	}
	value := node.Value()
	nodes := []*unstable.Node{value}
	switch children := value.Children(); value.Kind {
	case unstable.InlineTable:
		for err == nil && children.Next() {
			err = w.pair(name, children.Node())
		}
		return err
	case unstable.Array:
		for nodes = nil; children.Next(); {
			nodes = append(nodes, children.Node())
		}
	}
	items := make([]string, len(nodes))
	for i, node := range nodes {
		switch items[i] = string(node.Data); node.Kind {
		case unstable.Array, unstable.InlineTable:
			return w.notScalar(name, line)
		case unstable.Integer:
			items[i] = strings.ReplaceAll(items[i], "_", "")
		}
	}
	return w.leaf(name, line, items...)
}

type jsonWalker struct {
	*flattener
	tokens *json.Decoder
	lines  lineIndex
}

func walkJSON(f *flattener, data []byte) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	w := jsonWalker{f, json.NewDecoder(bytes.NewReader(data)), indexLines(data)}
	w.tokens.UseNumber()
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(data, new(json.RawMessage)), &syntax) {
		return f.errorAt(w.lines.at(int(syntax.Offset)-1), fmt.Errorf("invalid JSON: %w", syntax))
	}
	if !utf8.Valid(data) {
		return f.errorAt(0, errors.New("the file is not UTF-8; save it as UTF-8"))
	}
	if token, line := w.next(); token != json.Delim('{') {
		return f.errorAt(line, errNotTable)
	}
	return w.table("")
}

// next returns a token of the text, which is known to be valid, and its line.
func (w jsonWalker) next() (json.Token, int) {
	token, _ := w.tokens.Token()
	return token, w.lines.at(int(w.tokens.InputOffset()) - 1)
}

func (w jsonWalker) table(parent string) error {
	for w.tokens.More() {
		key, line := w.next()
		name, err := w.nest(parent, fmt.Sprint(key), line)
		if err != nil {
			return err
		}
		if err := w.value(name, line); err != nil {
			return err
		}
	}
	w.next()
	return nil
}

func (w jsonWalker) value(name string, line int) error {
	token, _ := w.next()
	tokens := []json.Token{token}
	switch token {
	case json.Delim('{'):
		return w.table(name)
	case json.Delim('['):
		for tokens = nil; w.tokens.More(); {
			token, _ = w.next()
			tokens = append(tokens, token)
		}
		w.next()
	}
	items := make([]string, len(tokens))
	for i, token := range tokens {
		if _, nested := token.(json.Delim); nested || token == nil {
			return w.notScalar(name, line)
		}
		items[i] = fmt.Sprint(token)
	}
	return w.leaf(name, line, items...)
}
