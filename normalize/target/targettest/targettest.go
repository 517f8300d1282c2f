// Package targettest holds Salt's recorded answers for an invented fleet, for the tests of
// everything that matches targets. They come from three releases.
package targettest

import (
	"embed" // The recordings are embedded, so that tests in any folder can read them.

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

var (
	//go:embed testdata/fleet.json
	fleetJSON []byte
	//go:embed testdata/cases-*.json
	recordings embed.FS
)

// Recording names the release whose answers were recorded.
type Recording string

// The recordings. 3006.30 answers as 3007.17 does, and 3006.16 as 3007.8.
const (
	Newest Recording = "3008.7"
	Middle Recording = "3007.17"
	Oldest Recording = "3007.8"
)

// Recordings gives the recording that holds for each tested release.
var Recordings = map[string]Recording{
	"3008.7": Newest, "3007.17": Middle, "3006.30": Middle, "3007.8": Oldest, "3006.16": Oldest,
}

// Case is one target with Salt's answers. A list of ids is sorted, and empty after an error.
type Case struct {
	ID   string
	Spec target.Spec
	// Blank is set if Salt was given a null type or an empty delimiter, on which it fails.
	Blank bool
	// Master is the master's prediction, and Missing the listed ids that it does not know.
	Master  []string
	Missing []any
	// Refused is set if Salt's client raised. Otherwise it published Sent.
	Refused bool
	Sent    target.Spec
	// Minion holds the minions that accept Sent, and Runs those to which it really goes.
	Minion, Runs []string
	// Raises is set if the minions' matcher raised an exception.
	Raises bool
}

func parse(data []byte) any {
	v, err := value.ParseJSON(data)
	if err != nil {
		panic(err)
	}
	return v
}

// Fleet gives the minions, sorted by id, and the master's nodegroups. A minion
// that is not Cached still has its own data.
func Fleet() (minions []target.Minion, nodegroups *value.Map) {
	fleet, _ := parse(fleetJSON).(*value.Map)
	for _, item := range fleet.List("minions") {
		m, _ := item.(*value.Map)
		minions = append(minions, target.Minion{
			ID: m.Text("id"), Grains: m.Map("grains"), Pillar: m.Map("pillar"), Cached: m.Get("cached") == true,
		})
	}
	return minions, fleet.Map("nodegroups")
}

// Cases gives every recorded target.
func Cases(recording Recording) (cases []Case) {
	casesJSON, err := recordings.ReadFile("testdata/cases-" + string(recording) + ".json")
	if err != nil {
		panic(err)
	}
	items, _ := parse(casesJSON).([]any)
	for _, item := range items {
		m, _ := item.(*value.Map)
		c := Case{
			ID:     m.Text("id"),
			Spec:   target.Spec{Tgt: m.Get("tgt"), Type: m.Text("tgt_type"), Delimiter: m.Text("delimiter")},
			Master: value.Strings(m.Get("master")), Minion: value.Strings(m.Get("minion")), Missing: m.List("missing"),
			Refused: m.Map("minion").Text("error") == "client", Raises: m.Map("minion").Text("error") == "exception",
			Blank: m.Get("delimiter") == "" || m.Get("tgt_type") == nil,
		}
		c.Sent = c.Spec
		if m.Has("sent") {
			c.Sent.Tgt, c.Sent.Type = m.Get("sent"), target.Compound
		}
		predicted := c.Master
		if m.Has("master_sent") {
			predicted = value.Strings(m.Get("master_sent"))
		}
		if len(predicted) > 0 {
			c.Runs = c.Minion
		}
		cases = append(cases, c)
	}
	return cases
}
