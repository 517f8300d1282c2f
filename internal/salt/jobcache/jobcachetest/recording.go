// Package jobcachetest gives tests the job caches that were recorded from real Salt: it puts them back
// into real stores, and compares an answer of v1 with what really happened.
package jobcachetest

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/normalize/value"
)

// Recording is one run of the scenario, on one job cache set-up.
type Recording struct {
	Name string
	// Settings are the master's, and JIDs maps each step to its job.
	Settings, JIDs *value.Map
	// Runner holds the answers of the jobs runner, and Stored the store's content.
	Runner, Stored *value.Map
	// Truth maps each step to what the bus said of its job.
	Truth *value.Map
}

// Load reads the recording of a set-up.
func Load(t testing.TB, name string) *Recording {
	t.Helper()
	file, _ := File(t, name).(*value.Map)
	truth, _ := File(t, "truth").(*value.Map)
	for step, job := range file.Map("truth_overrides").All() {
		truth.Set(step, job)
	}
	return &Recording{name, file.Map("settings"), file.Map("jids"), file.Map("runner"), file.Map("stored"), truth}
}

// moduleRoot asks the go command, as a source file's path is lost under -trimpath.
var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(string(goMod)), err
})

// File reads one of the recorded files as Salt's data.
func File(t testing.TB, name string) any {
	t.Helper()
	root, err := moduleRoot()
	testkit.Check(t, err)
	text, err := os.ReadFile(filepath.Join(root, "testdata/returners", name+".json"))
	testkit.Check(t, err)
	parsed, err := value.ParseJSON(text)
	testkit.Check(t, err)
	return untag(t, parsed)
}

// untag restores the values that JSON lacks.
func untag(t testing.TB, v any) any {
	switch v := v.(type) {
	case []any:
		for i := range v {
			v[i] = untag(t, v[i])
		}
	case *value.Map:
		if v.Has("$bytes") {
			return decodeBase64(t, v.Text("$bytes"))
		}
		m := value.NewMap()
		if pairs := v.List("$map"); pairs != nil {
			for _, item := range pairs {
				pair, _ := item.([]any)
				m.Set(pair[0], pair[1])
			}
			return m
		}
		for key, item := range v.All() {
			m.Set(key, untag(t, item))
		}
		return m
	}
	return v
}

func decodeBase64(t testing.TB, text string) []byte {
	data, err := base64.StdEncoding.DecodeString(text)
	testkit.Check(t, err)
	return data
}

// Maps gives the items of a list as maps.
func Maps(list any) []*value.Map {
	items, _ := list.([]any)
	all := make([]*value.Map, len(items))
	for i, item := range items {
		all[i], _ = item.(*value.Map)
	}
	return all
}
