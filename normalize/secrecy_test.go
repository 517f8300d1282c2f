package normalize_test

import (
	"testing"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func recordOf(t *testing.T, tag, event string) normalize.Record {
	t.Helper()
	data, err := value.ParseJSON([]byte(event))
	if err != nil {
		t.Fatal(err)
	}
	record, ok := normalize.FromEvent(tag, value.AsMap(data))
	if !ok {
		t.Fatalf("%s says nothing of a job", event)
	}
	return record
}

func TestWhoMayReadAResult(t *testing.T) {
	const minion, runner = "salt/job/20270102030405000006/new", "salt/run/20270102030405000006/new"
	for _, c := range []struct {
		tag, event string
		want       normalize.Secrecy
	}{
		{minion, `{"fun": "grains.items"}`, normalize.NotSecret},
		{minion, `{"fun": "config.get"}`, normalize.MinionPillar},
		{minion, `{"fun": "state.show_sls"}`, normalize.MinionPillar},
		{minion, `{"fun": ["test.ping", "vault.read_secret"], "arg": [[], []]}`, normalize.MinionPillar},
		{minion, `{"fun": "pillar.items", "arg": ["pillar={a: 1}"]}`, normalize.OwnerOnly},
		{minion, `{"fun": "publish.publish", "arg": ["db1", "pillar.items"]}`, normalize.AllPillar},
		{minion, `{"fun": "publish.publish", "arg": ["db1", "test.ping"]}`, normalize.NotSecret},
		{minion, `{"fun": "test.ping", "kwargs": {"nocache": true}}`, normalize.OwnerOnly},
		{runner, `{"fun": "runner.pillar.show_pillar"}`, normalize.AllPillar},
		{runner, `{"fun": "runner.sdb.get"}`, normalize.OwnerOnly},
		{runner, `{"fun": "runner.salt.cmd", "fun_args": [{"fun": "config.get"}]}`, normalize.OwnerOnly},
		{runner, `{"fun": "runner.jobs.lookup_jid"}`, normalize.OwnerOnly},
		{runner, `{"fun": "runner.manage.up"}`, normalize.NotSecret},
	} {
		if got := recordOf(t, c.tag, c.event).Load.Secrecy(); got != c.want {
			t.Errorf("%s has the secrecy %d, want %d", c.event, got, c.want)
		}
	}
}

func TestOnlyTheSecretFunctionOfSeveralIsLeftWhole(t *testing.T) {
	for result, want := range map[string][2]string{
		`{"pillar.items": {"password": "a"}, "test.arg": {"password": "b", "c": 1}}`: {
			`{"pillar.items":{"password":"a"},"test.arg":{"password":"********","c":1}}`,
			`{"pillar.items":"********","test.arg":{"password":"********","c":1}}`,
		},
		`[{"password": "a"}, {"password": "b"}]`: {
			`[{"password":"a"},{"password":"********"}]`, `["********",{"password":"********"}]`,
		},
	} {
		record := recordOf(t, "salt/job/20270102030405000006/ret/web1",
			`{"id": "web1", "fun": ["pillar.items", "test.arg"], "fun_args": [[], []], "return": `+result+`}`)
		kept := record.Returns[0].Value
		if got := [2]string{string(value.JSON(kept)), string(value.JSON(record.Load.Withhold(kept)))}; got != want {
			t.Errorf("kept and withheld, %s is\n%s, want\n%s", result, got, want)
		}
	}
}

func TestOthersSeeNoSecretInAListOfJobs(t *testing.T) {
	listing, _ := value.ParseJSON([]byte(`[
		{"Function": "pillar.get", "Result": {"db1": "a"}}, {"Function": "test.echo", "Result": {"db1": "b"}},
		{"fun": "sdb.get", "done": {"db1": "c"}}, {"fun": "cmd.run", "jid": "nocache", "return": "d"}]`))
	const want = `[{"Function":"pillar.get","Result":"********"},{"Function":"test.echo","Result":{"db1":"b"}},` +
		`{"fun":"sdb.get","done":"********"},{"fun":"cmd.run","jid":"nocache","return":"********"}]`
	if got := string(value.JSON(normalize.MaskForOthers(listing))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
