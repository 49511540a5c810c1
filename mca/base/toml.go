package base

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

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
