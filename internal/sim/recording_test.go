package sim

import (
	"cmp"
	"crypto/sha256"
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
	data, err := os.ReadFile("../../testdata/returners/" + name)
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
		case "_stamp", "ts", "start_time", "duration", "token", "key", "StartTime", "EndTime":
			out.Set(key, fmt.Sprintf("%T", v))
		default:
			out.Set(steady(key), steady(v))
		}
	}
	return out
}

// replay plays the scenario that was recorded on real Salt.
type replay struct {
	*Master
	t     *testing.T
	token string
	cache *value.Map
}

// recordedFiles gives the files of a step's job folder, decoded.
func (r replay) recordedFiles(step string) *value.Map {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(r.cache.Map("jids").Text(step))))
	files := value.NewMap()
	for path, content := range r.cache.Map("stored").Map("files").Map("dirs").Map(sum[:2] + "/" + sum[2:]).Named() {
		data, err := base64.StdEncoding.DecodeString(content.(string))
		check(r.t, err)
		files.Set(path, storedValue(r.t, path, data))
	}
	return files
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
	switch path {
	case "endtime":
		return regexp.MustCompile(`\w`).ReplaceAllString(string(data), "x")
	case "jid":
		return string(data)
	}
	v, err := value.Unpack(data)
	check(t, err)
	return v
}

// send makes a step's request. A publish is the load that the real master stored, with live secrets.
func (r replay) send(step *value.Map) {
	sent := step.Map("sent").Clone()
	switch client := sent.Delete("client"); {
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
		load := r.recordedFiles(step.Text("name")).Map(".load.p")
		load.Set("jid", "")
		load.Set("key", rootKey(r.t, r.Master))
		if load.Map("kwargs").Has("token") {
			load.Map("kwargs").Set("token", r.token)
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
	scenario, files := recording(t, "scenario.json").(*value.Map), map[string]string{}
	for name, text := range scenario.Map("files").Named() {
		files["srv/salt/"+name] = text.(string)
	}
	m := start(t, Options{Config: "job_cache_store_endtime: true"}, files)
	r := replay{m, t, login(t, m, "admin"), recording(t, "local_cache.json").(*value.Map)}
	events, next, jids := recording(t, "events.json").([]any), listen(t, m), map[string]string{}
	for _, item := range scenario.List("steps") {
		step := item.(*value.Map)
		if step.Has("stop") {
			check(t, m.StopMinion(step.Text("stop")))
		}
		r.send(step)
		jids[step.Text("name")] = r.compareEvents(step.Text("name"), events, next)
	}
	for step, jid := range jids {
		want := r.recordedFiles(step)
		if step == "wheel" {
			want = r.recordedFiles("wheel/wheel.key.list")
		}
		got := r.storedFiles(jid)
		if load := got.Map(".load.p"); !want.Map(".load.p").Has("key") {
			load.Delete("key") // Salt drops a root key that it has checked.
		}
		same(t, "the files of "+step, steady(got), steady(want))
	}
	for _, fun := range []string{"list_job", "lookup_jid", "print_job"} {
		for step, answer := range r.cache.Map("runner").Map(fun).Named() {
			args := []any{value.NewMap(saltarg.Marker, true, "jid", cmp.Or(jids[step], "20010203040506070809"))}
			if fun == "lookup_jid" {
				args = append(args, "missing=True")
			}
			if want := answer.(*value.Map); step != "wheel" && !strings.Contains(step, "/") {
				same(t, fun+" of "+step, steady(m.SaltRun(Job{Fun: "jobs." + fun, Arg: args}).Get("return")), steady(want.Get("return")))
			}
		}
	}
}

// compareEvents holds a step's events to the recorded ones, and gives the jid under which it is stored.
func (r replay) compareEvents(step string, recorded []any, next func() event) (jid string) {
	var got, want []string
	for _, item := range recorded {
		if e := item.(*value.Map); e.Text("step") == step {
			if text, ok := modelled(step, event{e.Text("tag"), e.Map("data")}); ok {
				want = append(want, text)
			}
		}
	}
	for range want {
		e := next()
		text, _ := modelled(step, e)
		got = append(got, text)
		if jid == "" && !e.data.Has("tag") {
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
