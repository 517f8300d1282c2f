// Package contract replays what salt-api 3007 was recorded to answer, against a server in front of a default lab.
//
// testdata/contract.jsonl holds one case a line:
//
//	id         GROUP/NAME. A group's cases run in order, and share their variables.
//	user       whose login goes in X-Auth-Token, or where the request says ${session}
//	request    method, path, headers (null removes one), and one of json, form and body
//	expect     status, headers, and the body as json, yaml, text, tar or error (the first paragraph
//	           of a page); lacks, texts that must not appear; for a stream, opening and events
//	differs    why saltgate answers otherwise on purpose, and the expect that holds for it
//	capture    variables, used later as ${name}, and where in the answer each is. ${nonce} is new for each group.
//	meanwhile  requests to send while a stream is open; stream says "websocket" for one
//	retry      present where the answer may take a while to become true
//
// Two things are not as recorded: admin also has @events, and from Salt 3008 on the master's own keys bear its id.
//
// Match describes the patterns in expect.
package contract

import (
	"bytes"
	_ "embed" // for the recordings
	"fmt"
	"regexp"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

//go:embed testdata/contract.jsonl
var recorded []byte

// Case is one request, with what it must be answered.
type Case struct {
	Group, Name string
	fields      *value.Map
}

// ID is GROUP/NAME.
func (c Case) ID() string { return c.Group + "/" + c.Name }

// Cases gives the recordings in order.
func Cases() ([]Case, error) {
	var cases []Case
	for line := range bytes.Lines(recorded) {
		parsed, err := value.ParseJSON(line)
		fields, ok := parsed.(*value.Map)
		if !ok {
			return nil, fmt.Errorf("line %d of the recordings is no case: %w", len(cases)+1, err)
		}
		group, name, _ := strings.Cut(fields.Text("id"), "/")
		cases = append(cases, Case{group, name, fields})
	}
	return cases, nil
}

func (c Case) expectation() *value.Map {
	if differs := c.fields.Map("differs"); differs != nil {
		return differs.Map("expect")
	}
	return c.fields.Map("expect")
}

var variable = regexp.MustCompile(`\$\{\w+\}`)

// expand puts variables into a case's fields. One without a value stays, and fails to match.
// Values are tokens and jids, which need no escaping.
func expand(fields *value.Map, variables map[string]string) *value.Map {
	text := variable.ReplaceAllFunc(value.JSON(fields), func(reference []byte) []byte {
		if known, ok := variables[string(reference[2:len(reference)-1])]; ok {
			return []byte(known)
		}
		return reference
	})
	parsed, _ := value.ParseJSON(text)
	expanded, _ := parsed.(*value.Map)
	return expanded
}
