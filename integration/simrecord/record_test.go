//go:build record

// Package simrecord records from real Salt what the simulator is tested against.
package simrecord

import (
	"os"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

const testdata = "../../internal/salt/sim/testdata/"

// TestRecordScenario plays the scenario on real Salt, and writes the simulator's recording.json anew:
//
//	SALT_BIN=DIR go test -tags record ./integration/simrecord
func TestRecordScenario(t *testing.T) {
	if !lab.RealSalt() {
		t.Fatal("set SALT_BIN")
	}
	text, err := os.ReadFile(testdata + "scenario.json")
	lab.Check(t, err)
	parsed, err := value.ParseJSON(text)
	lab.Check(t, err)
	scenario := value.AsMap(parsed)
	script, err := os.ReadFile(testdata + "record.py")
	lab.Check(t, err)
	files := map[string]string{
		"scenario.json":                  string(text),
		"cache1/minion.d/resources.conf": "resource_types: [dummy]\ndummy_resource_count: 2\n",
	}
	for name, content := range scenario.Map("files").Named() {
		files["srv/salt/"+name] = value.Str(content)
	}
	m, err := lab.StartMaster(t.Context(),
		lab.Options{Minions: 3, MasterConfig: "job_cache_store_endtime: true", Files: files})
	lab.Check(t, err)
	defer m.Close()
	lab.Eventually(t, "the resources to be registered", func() bool {
		printed, _ := m.Salt(t.Context(), "-C", "T@dummy", "test.ping")
		return strings.Count(string(printed), "true") == 2
	})

	lines := []string{`"release": "` + lab.Release().String() + `"`}
	var waiting []string
	play := func() {
		printed, err := m.Python(t.Context(), string(script),
			append([]string{m.Root, m.Path("scenario.json")}, waiting...)...)
		lab.Check(t, err)
		recorded, err := value.ParseJSON(printed)
		lab.Check(t, err)
		for name, step := range value.AsMap(recorded).Named() {
			lines = append(lines, string(value.JSON(name))+": "+string(value.JSON(step)))
		}
		waiting = nil
	}
	for _, item := range scenario.List("steps") {
		step := value.AsMap(item)
		if step.Has("stop") {
			play()
			lab.Check(t, m.StopMinion(step.Text("stop")))
		}
		waiting = append(waiting, step.Text("name"))
	}
	play()
	lab.Check(t, os.WriteFile(testdata+"recording.json", []byte("{\n"+strings.Join(lines, ",\n")+"\n}\n"), 0o644))
}
