package normalize_test

import (
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// masked gives a text as it should be after scrubbing. A case marks each secret as S3CRET.
func masked(text string) string { return strings.ReplaceAll(text, "S3CRET", normalize.Mask) }

func TestScrubArguments(t *testing.T) {
	for _, c := range []struct{ fun, arg, want string }{
		{
			`"a.b"`,
			`[{"__kwarg__":true,"password":"S3CRET","dbPassword":"S3CRET","X-Auth-Token":"S3CRET","user":"ann"}]`, "",
		},
		{`"a.b"`, `[{"pillar":{"db":[{"mysql.pass":"S3CRET"}]}}]`, ""},
		{`"a.b"`, `[{"password":1234}]`, `[{"password":"S3CRET"}]`},
		{`"a.b"`, `["password=S3CRET and more"]`, `["password=S3CRET"]`},
		{`"cmd.run"`, `["mysql -u root --password=S3CRET db; API_TOKEN=S3CRET run"]`, ""},
		{
			`"cmd.run"`, `["curl -H 'Authorization: Bearer S3CRET' https://ann:S3CRET@example.com/?token=S3CRET"]`,
			`["curl -H 'Authorization: Bearer S3CRET' https://ann:S3CRET@example.com/?token=S3CRET"]`,
		},
		{
			`"state.apply"`, `["pillar={\"secret\": \"S3CRET x\", \"port\": 1}"]`,
			`["pillar={\"secret\": S3CRET, \"port\": 1}"]`,
		},
		{`"file.write"`, `["/f","user: ann\npassword: S3CRET\n"]`, ""},
		{`"shadow.set_password"`, `["ann","S3CRET"]`, ""},
		{`"runner.auth.del_token"`, `["S3CRET"]`, ""},
		{`"runner.salt.cmd"`, `["shadow.gen_password","S3CRET"]`, ""},
		{`["test.ping","shadow.set_password"]`, `[[],["ann","S3CRET"]]`, ""},
		{
			`"a.b"`,
			`["bypass=1","use_token=True","tokens=3","grep password /f",{"key":"k","password":"","secret":false}]`, "",
		},
		{`"pillar.get"`, `["db:password"]`, ""},
		{`"grains.get"`, `["vault:token:ttl"]`, ""},
	} {
		if c.want == "" {
			c.want = c.arg
		}
		data := parseMap(t, `{"fun":`+c.fun+`,"arg":`+c.arg+`}`)
		load := normalize.ParseLoad(jid, data)
		got := value.JSON(load.Arg)
		if !value.Equal(load.Arg, parse(t, masked(c.want))) || load.Masked != strings.Contains(c.want, "S3CRET") {
			t.Errorf("%s gave %s, masked %v", c.arg, got, load.Masked)
		}
		if event := normalize.ScrubEvent("salt/job/"+jid+"/new", data); !value.Equal(event.Get("arg"), load.Arg) {
			t.Errorf("%s is %s in an event", c.arg, value.JSON(event))
		}
		if !value.Equal(data.Get("arg"), parse(t, c.arg)) {
			t.Errorf("%s was changed in place", c.arg)
		}
	}
}

func TestScrubEvents(t *testing.T) {
	const traceback = `Traceback (most recent call last):\n  File \"x.py\"\nKeyError: 1\n\nDuring handling:\n\n` +
		`Traceback (most recent call last):\n  File \"y.py\"\n`
	for _, c := range []struct{ tag, data, want string }{
		{
			"salt/job/error",
			`{"data":{"cmd":"publish","fun":"a.b","key":"S3CRET","kwargs":{"token":"S3CRET","password":"S3CRET"}}}`, "",
		},
		{"salt/run/1/ret", `{"fun":"runner.auth.mk_token","return":{"token":"S3CRET","name":"ann"}}`, ""},
		{
			"salt/wheel/1/ret",
			`{"fun":"wheel.key.gen","return":{"priv":"S3CRET","pub":"-----BEGIN PUBLIC KEY-----"}}`, "",
		},
		{"salt/wheel/1/ret", `{"fun":"wheel.config.values","success":true,"return":"S3CRET"}`, ""},
		{"salt/job/1/ret/a", `{"fun_args":[{"saltgate_private":true}],"success":true,"return":"S3CRET"}`, ""},
		{
			"salt/job/1/ret/a", `{"return":"a -----BEGIN RSA PRIVATE KEY-----\nk\n-----END RSA PRIVATE KEY----- b"}`,
			`{"return":"a S3CRET b"}`,
		},
		{
			"salt/job/1/ret/a",
			`{"return":"ERROR: Unable to run command with {'env': {'API_TOKEN': 't', 'HOME': '/'}}"}`,
			`{"return":"ERROR: Unable to run command with {'env': {'API_TOKEN': S3CRET, 'HOME': '/'}}"}`,
		},
		{"salt/job/1/ret/a", `{"return":[{"fun":"cmd.run","arg":["login --token=S3CRET"],"pid":1}]}`, ""},
		{
			"salt/job/1/ret/a",
			`{"return":{"passwd":"x","key":"k","text":"Exception occurred in ` + traceback + `"}}`, "",
		},
		{
			"salt/run/1/ret", `{"return":"Exception occurred in runner a.b: ` + traceback + `OSError: no\n"}`,
			`{"return":"Exception occurred in runner a.b: OSError: no\n"}`,
		},
	} {
		if c.want == "" {
			c.want = c.data
		}
		if got := normalize.ScrubEvent(c.tag, parseMap(t, c.data)); !value.Equal(got, parse(t, masked(c.want))) {
			t.Errorf("%s gave %s", c.data, value.JSON(got))
		}
	}
}

func TestMaskPillar(t *testing.T) {
	const arg = `["web","pillar=S3CRET",{"pillar":"S3CRET","pillarenv":"dev"},{"pillar":{}}]`
	if got, had := normalize.MaskPillar(parse(t, arg)); !had || !value.Equal(got, parse(t, masked(arg))) {
		t.Errorf("got %s", value.JSON(got))
	}
}

// These would never end if the work grew faster than the input.
func TestScrubbingIsLinear(t *testing.T) {
	var nested any = strings.Repeat("key=a:", 200_000) + strings.Repeat("token=", 200_000)
	for range 500 {
		nested = value.NewMap("arg", []any{nested})
	}
	if value.Equal(normalize.Scrub(nested), nested) {
		t.Error("nothing was masked")
	}
}
