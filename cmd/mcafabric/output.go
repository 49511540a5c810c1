package main

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/gomca/gomca/internal/subnet"
	"github.com/gomca/gomca/mad"
)

// emit writes a result as one line of JSON, or as text.
func emit[T any](a *app, result T, text func(io.Writer) error) error {
	if a.json {
		return json.NewEncoder(a.out).Encode(result)
	}
	return text(a.out)
}

// printf is the text function of a short result.
func printf(format string, args ...any) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := fmt.Fprintf(w, format, args...)
		return err
	}
}

// jsonPort names a port in every command's JSON.
type jsonPort struct {
	GUID        mad.GUID `json:"guid"`
	Description string   `json:"description"`
	Port        uint8    `json:"port"`
	LID         mad.LID  `json:"lid"`
}

func portJSON(p *subnet.Port) *jsonPort {
	if p == nil {
		return nil
	}
	return &jsonPort{p.Node.GUID, p.Node.Description, p.Number, p.Endpoint().LID}
}

// jsonCable names both ends of a cable, as far as they are known.
type jsonCable struct {
	At   *jsonPort `json:"at,omitempty"`
	Peer *jsonPort `json:"peer,omitempty"`
}

func cableJSON(p *subnet.Port) jsonCable {
	if p == nil {
		return jsonCable{}
	}
	return jsonCable{portJSON(p), portJSON(p.Peer)}
}

type jsonProblem struct {
	jsonCable
	Text string `json:"text"`
}

func problemsJSON(problems []subnet.Problem) []jsonProblem {
	out := []jsonProblem{}
	for _, p := range problems {
		out = append(out, jsonProblem{cableJSON(p.Port), p.Err.Error()})
	}
	return out
}
