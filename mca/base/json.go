package base

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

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
