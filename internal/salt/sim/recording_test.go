package sim

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

func recording(t *testing.T, name string) any {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	check(t, err)
	parsed, err := value.ParseJSON(data)
	check(t, err)
	return parsed
}

var (
	jidText     = regexp.MustCompile(`\d{20}`)
	tracedLines = regexp.MustCompile(`(?m)^  .*\n`)
)

// steady replaces what differs between two runs by its type: times, jids, secrets and traceback frames.
// It also reads the recordings' forms for bytes and for maps with other keys than text.
func steady(v any) any {
	switch v := v.(type) {
	case string:
		return tracedLines.ReplaceAllString(jidText.ReplaceAllString(v, "JID"), "")
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = steady(item)
		}
		return items
	case *value.Map:
		return steadyMap(v)
	}
	return v
}

func steadyMap(m *value.Map) any {
	if m.Has("$bytes") {
		decoded, _ := base64.StdEncoding.DecodeString(m.Text("$bytes"))
		return decoded
	}
	out := value.NewMap()
	for _, pair := range m.List("$map") {
		out.Set(pair.([]any)[0], pair.([]any)[1])
	}
	for key, v := range m.All() {
		switch key {
		case "$map":
		case "_stamp", "ts", "start_time", "duration", "token", "key", "StartTime", "EndTime", "endtime":
			out.Set(key, fmt.Sprintf("%T", v))
		case "minions": // Salt lists them in the order of a set.
			out.Set(key, value.FromStrings(slices.Sorted(slices.Values(value.Strings(v)))))
		default:
			out.Set(steady(key), steady(v))
		}
	}
	return out
}

// replay plays the scenario that TestRecordScenario recorded on real Salt.
type replay struct {
	*Master
	t     *testing.T
	token string
}

func (r replay) storedFiles(jid string) *value.Map {
	files, dir := value.NewMap(), os.DirFS(r.jobPath(jid))
	check(r.t, fs.WalkDir(dir, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(dir, path)
		files.Set(path, storedValue(r.t, path, data))
		return err
	}))
	return files
}

func storedValue(t *testing.T, path string, data []byte) any {
	t.Helper()
	if !strings.HasSuffix(path, ".p") {
		return string(data)
	}
	v, err := value.Unpack(data)
	check(t, err)
	return v
}

// send makes a step's request. A publish is the load that the real master stored, with live secrets.
func (r replay) send(step, recorded *value.Map) {
	sent := step.Map("sent").Clone()
	client := sent.Delete("client")
	switch {
	case step.Text("via") == "salt-call":
		_, err := r.SaltCall(sent.Text("minion"), Job{Fun: sent.Text("fun"), Arg: sent.List("arg")})
		check(r.t, err)
	case client == "wheel":
		request(r.t, r.Master, merged(sent, value.NewMap("cmd", "wheel", "token", r.token)))
	case client == "runner_async":
		args, _ := saltarg.Parse(sent.List("arg"))
		low := value.NewMap("arg", args, "kwarg", merged(sent.Map("kwarg"), sent.Only("mods")))
		request(r.t, r.Master, value.NewMap("cmd", "runner", "token", r.token, "fun", sent.Get("fun"), "kwarg", low))
	default:
		load := recorded.Map("files").Map(".load.p").Clone()
		load.Set("jid", "")
		load.Set("key", rootKey(r.t, r.Master))
		if load.Map("kwargs").Has("token") {
			load.Set("kwargs", merged(load.Map("kwargs"), value.NewMap("token", r.token)))
		}
		request(r.t, r.Master, load)
	}
}

// modelled leaves out the events of which only the tag or nothing is modelled: a minion's sign-in
// and first pillar under salt-call, and the arguments of an orchestration's steps.
func modelled(step string, e event) (text string, ok bool) {
	if step == "salt_call" && !strings.HasPrefix(e.tag, "salt/job") {
		return "", false
	}
	data := e.data.Clone()
	if strings.HasSuffix(e.tag, "/args") {
		data.Delete("args")
	}
	return fmt.Sprint(steady(e.tag), " ", canonical(steady(data))), true
}

// canonical prints a value with the keys of its maps sorted.
func canonical(v any) string {
	var parts []string
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			parts = append(parts, canonical(item))
		}
	case *value.Map:
		for key, item := range v.All() {
			parts = append(parts, value.Repr(key)+": "+canonical(item))
		}
		slices.Sort(parts)
	default:
		return value.Repr(v)
	}
	return fmt.Sprintf("%T%v", v, parts)
}

func TestAgreesWithRecordedSalt(t *testing.T) {
	scenario, recorded := value.AsMap(recording(t, "scenario.json")), value.AsMap(recording(t, "recording.json"))
	same(t, "the recorded release", recorded.Get("release"), saltVersion)
	files := map[string]string{}
	for name, text := range scenario.Map("files").Named() {
		files["srv/salt/"+name] = text.(string)
	}
	fleet := LabFleet(3)
	fleet[2].Resources = []Resource{{Type: "dummy", ID: "dummy-0000001"}, {Type: "dummy", ID: "dummy-0000002"}}
	m := start(t, Options{Minions: fleet, Config: "job_cache_store_endtime: true"}, files)
	r := replay{m, t, login(t, m, "admin")}
	next, jids := listen(t, m), value.NewMap()
	for _, item := range scenario.List("steps") {
		step := item.(*value.Map)
		name := step.Text("name")
		if step.Has("stop") {
			check(t, m.StopMinion(step.Text("stop")))
		}
		r.send(step, recorded.Map(name))
		jids.Set(name, r.compareEvents(name, recorded.Map(name).List("events"), next))
	}
	for name := range jids.Named() {
		r.compareStored(name, jids.Text(name), recorded.Map(name))
	}
}

// compareStored holds a job's files, and what the jobs runner says of it, to the recorded ones.
func (r replay) compareStored(step, jid string, recorded *value.Map) {
	got, want := r.storedFiles(jid), recorded.Map("files")
	if !want.Map(".load.p").Has("key") {
		got.Map(".load.p").Delete("key") // Salt drops a root key that it has checked.
	}
	same(r.t, "the files of "+step, canonical(steady(got)), canonical(steady(want)))
	for fun, answer := range recorded.Map("runner").Named() {
		args := []any{value.NewMap(saltarg.Marker, true, "jid", jid)}
		if fun == "lookup_jid" {
			args = append(args, "missing=True")
		}
		given := r.SaltRun(Job{Fun: "jobs." + fun, Arg: args}).Get("return")
		same(r.t, fun+" of "+step, canonical(steady(given)), canonical(steady(answer)))
	}
}

// compareEvents holds a step's events to the recorded ones, and gives its jid.
func (r replay) compareEvents(step string, recorded []any, next func() event) (jid string) {
	var got, want []string
	for _, item := range recorded {
		e := item.(*value.Map)
		if text, ok := modelled(step, event{e.Text("tag"), e.Map("data")}); ok {
			want = append(want, text)
		}
	}
	for range want {
		e := next()
		text, _ := modelled(step, e)
		got = append(got, text)
		if jid == "" {
			jid = e.data.Text("jid")
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	for i := range want {
		same(r.t, "an event of "+step, got[i], want[i])
	}
	return jid
}
