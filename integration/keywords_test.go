//go:build salt

package integration_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/extension"
	"github.com/saltgate/saltgate/integration/lab"
)

const keywordShebang = "#!jinja|yaml|saltgate\n"

// keywordLab aims at role:db, which is db1 as a grain and nobody as anything
// else. Each of its places takes the keywords as the members of a JSON object,
// which is YAML too, and returns the minions that were reached.
type keywordLab struct{ *lab.Lab }

func TestEachKeywordWorksEverywhere(t *testing.T) {
	t.Parallel()
	l := keywordLab{lab.Start(t, lab.Options{
		Minions:      2,
		MasterConfig: "reactor: [{lab/keyword: [$ROOT/reactor.sls]}]",
		Files: map[string]string{
			"srv/pillar/db.sls": "reached: true",
			"srv/salt/orch.sls": "",
			"srv/salt/marker":   "",
		},
		Prepare: func(m *lab.Master) error {
			_, err := extension.Install(m.Path("srv/salt"), false)
			return err
		},
	})}
	_, err := l.SaltRun(t.Context(), "saltutil.sync_renderers")
	lab.Check(t, err)
	_, err = l.Salt(t.Context(), "--timeout=120", "*", "saltutil.sync_renderers", "saltenv=base", "refresh=False")
	lab.Check(t, err)

	for _, place := range []struct {
		name  string
		reach func(t *testing.T, keywords string) ([]string, error)
	}{
		{"v1", l.v1},
		{"salt-api dialect", l.dialect},
		{"state top", l.stateTop},
		{"pillar top", l.pillarTop},
		{"orchestration", l.orchestration},
		{"reactor", l.reactor},
	} {
		for _, word := range []string{"tgt_type", "expr_form", "match"} {
			t.Run(place.name+"/"+word, func(t *testing.T) {
				got, err := place.reach(t, fmt.Sprintf(`%q: "grain"`, word))
				if err != nil || !slices.Equal(got, []string{"db1"}) {
					t.Errorf("reached %v, %v; want db1", got, err)
				}
			})
		}
		t.Run(place.name+"/two that disagree", func(t *testing.T) {
			got, err := place.reach(t, `"match": "grain", "tgt_type": "pillar"`)
			if len(got) > 0 || err == nil || !strings.Contains(err.Error(), "tgt_type") {
				t.Errorf("reached %v, %v; want an error that names the words", got, err)
			}
		})
	}
}

func (l keywordLab) v1(t *testing.T, keywords string) ([]string, error) {
	c := l.Login(t, "admin")
	ping := `{"fun": "test.ping", "tgt": "role:db", "wait": true, "timeout": 120, ` + keywords + `}`
	response := c.Do(http.MethodPost, "/api/v1/jobs", ping)
	if response.Status >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s", response.Body)
	}
	var job struct{ JID string }
	lab.Check(t, json.Unmarshal(response.Body, &job))
	var returns struct {
		Items []struct{ Minion, Status string }
	}
	lab.Check(t, json.Unmarshal(c.Do(http.MethodGet, "/api/v1/jobs/"+job.JID+"/returns", "").Body, &returns))
	var reached []string
	for _, item := range returns.Items {
		if item.Status == "succeeded" {
			reached = append(reached, item.Minion)
		}
	}
	return reached, nil
}

func (l keywordLab) dialect(t *testing.T, keywords string) ([]string, error) {
	c := l.Login(t, "admin")
	low := `[{"client": "local", "fun": "test.ping", "tgt": "role:db", "timeout": 120, ` + keywords + `}]`
	response := c.Do(http.MethodPost, "/", low,
		"X-Auth-Token: "+c.Token, "Accept: application/json")
	if response.Status != http.StatusOK {
		return nil, fmt.Errorf("%s", response.Body)
	}
	var answer struct{ Return [1]map[string]bool }
	lab.Check(t, json.Unmarshal(response.Body, &answer))
	return slices.Sorted(maps.Keys(answer.Return[0])), nil
}

// keywordItems turns the members of an object into the items of a list.
func keywordItems(keywords string) string {
	return "{" + strings.ReplaceAll(keywords, ", ", "}, {") + "}"
}

func (l keywordLab) stateTop(t *testing.T, keywords string) ([]string, error) {
	return l.top(t, "srv/salt/top.sls", keywords, "state.show_top", `{"base":["db"]}`)
}

func (l keywordLab) pillarTop(t *testing.T, keywords string) ([]string, error) {
	return l.top(t, "srv/pillar/top.sls", keywords, "pillar.items", `{"reached":true}`)
}

// top writes a top file, and returns the minions on which a function gives reachedValue.
func (l keywordLab) top(t *testing.T, path, keywords, function, reachedValue string) ([]string, error) {
	lab.Check(t, l.WriteFile(path, keywordShebang+"base: {'role:db': [db, "+keywordItems(keywords)+"]}"))
	defer os.Remove(l.Path(path))
	before := len(l.Log("master"))
	out, err := l.Salt(t.Context(), "--timeout=120", "*", function)
	var answers map[string]json.RawMessage
	lab.Check(t, json.Unmarshal(out, &answers))
	var reached []string
	for minion, answer := range answers {
		if strings.Join(strings.Fields(string(answer)), "") == reachedValue {
			reached = append(reached, minion)
		}
	}
	// A minion is not told why its pillar failed: that is in the master's log.
	if said := string(out) + l.Log("master")[before:]; strings.Contains(said, "disagree") {
		err = errors.New(said)
	}
	return reached, err
}

func (l keywordLab) orchestration(t *testing.T, keywords string) ([]string, error) {
	lab.Check(t, l.WriteFile("srv/salt/orch.sls",
		keywordShebang+"test.ping: {salt.function: [{tgt: 'role:db'}, {timeout: 120}, "+keywordItems(keywords)+"]}"))
	out, err := l.SaltRun(t.Context(), "state.orchestrate", "orch")
	if err != nil {
		return nil, err
	}
	var run struct {
		Data map[string]map[string]struct{ Changes struct{ Ret map[string]bool } }
	}
	lab.Check(t, json.Unmarshal(out, &run))
	var reached []string
	for _, states := range run.Data {
		for _, state := range states {
			reached = slices.AppendSeq(reached, maps.Keys(state.Changes.Ret))
		}
	}
	return reached, nil
}

// reactor has the minions that it reaches cache a file.
func (l keywordLab) reactor(t *testing.T, keywords string) (reached []string, err error) {
	lab.Check(t, l.WriteFile("reactor.sls",
		keywordShebang+"mark: {local.cp.cache_file: [{tgt: 'role:db'}, {arg: ['salt://marker']}, "+
			keywordItems(keywords)+"]}"))
	before := len(l.Log("master"))
	_, err = l.SaltRun(t.Context(), "event.send", "lab/keyword")
	lab.Check(t, err)
	lab.Eventually(t, "the reaction", func() bool {
		for _, minion := range l.Minions {
			if os.Remove(l.Path(minion+"/var/cache/salt/minion/files/base/marker")) == nil {
				reached = append(reached, minion)
			}
		}
		if logged := l.Log("master")[before:]; strings.Contains(logged, "disagree") {
			err = errors.New(logged)
		}
		return len(reached) > 0 || err != nil
	})
	return reached, err
}
