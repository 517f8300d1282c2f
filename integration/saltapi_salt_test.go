//go:build salt

package integration_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/contract"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// The cases add and remove a key, so they get a lab of their own.
func TestSaltAPIContract(t *testing.T) {
	t.Parallel()
	replayContract(t, lab.Start(t, lab.Options{}).Gateway.URL, func(contract.Case) bool { return true })
}

// sideBySide holds requests beyond the recordings, as "METHOD PATH BODY". A body that is not JSON is a form.
var sideBySide = []string{
	`GET /index`, `GET /run`, `GET /token`, `GET /login/`, `GET /login/x`, `GET /Stats`, `GET /?x=1`, `GET /jobs?x=1`,
	`GET /hook`, `GET /jobs/abc`, `GET /jobs?jid=20010203040506070809`,
	`GET /keys/nobody`, `GET /keys/web*`, `GET /keys?mid=db1`,
	`GET /minions/nobody`, `GET /minions/a/b`, `PUT / a=b`, `POST /stats a=b`,
	`POST /nowhere a=b`, `POST /`, `POST / [{}]`, `POST / "text"`,
	`POST /jobs {"client": "local", "tgt": "web1", "fun": "test.ping"}`,
	`POST /minions [{"tgt": "nobody", "fun": "test.ping"}, {"client": "wheel", "tgt": "db1", "fun": "test.ping"}]`,
	`POST /run {"client": "local", "token": 5}`, `POST /run []`, `POST /token []`,
	`POST /run {"client": "runner", "fun": "test.arg", "a": 1, ` +
		`"username": "admin", "password": "admin", "eauth": "file"}`,
	`POST /login [{"username": "admin", "password": "admin", "eauth": "file"}]`,
	`POST /login username=admin&password=admin`, `POST /login username=admin&password=admin&eauth=pam`,
	`POST / client=local&tgt=web1&fun=test.arg_clean&arg=a;b&arg=50%&arg=&arg=[1,x]&arg=k=1` +
		`&arg=None&arg=007&arg=%C3%BC+%zz`,
	`POST / client=local&tgt=web1&tgt=db1&tgt_type=list&fun=test.ping&timeout=20&full_return=False`,
	`POST / client=local_batch&tgt=db1&fun=test.echo&arg=x&batch=50%`,
	`POST / {"client": "local", "tgt": "web1", "fun": "test.arg_clean", "arg": null, "kwarg": "a=1"}`,
	`POST / {"client": "local", "tgt": "web1", "fun": "test.arg_clean", ` +
		`"arg": [{"__kwarg__": true, "a": 1}, 20270102031354587825], "kwarg": {"b": "2"}}`,
	`POST / {"client": "local", "tgt": "web1", "fun": "test.ping", "tgt_type": "bogus"}`,
	`POST / {"client": "local", "tgt": "role:web", "fun": "test.ping", "tgt_type": "Grain"}`,
	`POST / {"client": "local", "tgt": "web1 and (", "fun": "test.ping", "tgt_type": "compound"}`,
	`POST / {"client": "local", "tgt": "", "fun": "test.ping"}`,
	`POST / {"client": "local", "tgt": [], "fun": "test.ping", "tgt_type": "list"}`,
	`POST / {"client": "local", "tgt": ["web1"], "fun": "test.ping", "expect_minions": true}`,
	`POST / {"client": "local", "tgt": "nobody9", "fun": "test.ping", "tgt_type": "list"}`,
	`POST / {"client": "local", "tgt": "db1,nobody9", "fun": "test.ping", "tgt_type": "list", "full_return": true}`,
	`POST / {"client": "local", "tgt": "^(web|db)", "fun": "test.ping", "tgt_type": "pcre", ` +
		`"timeout": "x", "unknown": 1}`,
	`POST / {"client": "local", "tgt": "web1", "fun": "nodot"}`,
	`POST / {"client": "local", "tgt": "web1", "fun": "test.ping", "raw_shell": true}`,
	`POST / {"client": "local", "tgt": "web1", "fun": "test.ping", "metadata": "text", "token": "junk"}`,
	`POST / {"client": "local", "tgt": "web1", "fun": ["test.ping", "test.retcode"], ` +
		`"arg": [[], [2]], "full_return": true}`,
	`POST / {"client": "local_subset", "tgt": "nobody", "fun": "test.ping"}`,
	`POST / {"client": "local_subset", "tgt": "web1", "fun": "no.such"}`,
	`POST / {"client": "local_subset", "tgt": "*", "fun": "test.ping", "full_return": true}`,
	`POST / {"client": "local_batch", "tgt": "web1,nobody9", "tgt_type": "list", "fun": "test.arg_clean", ` +
		`"kwarg": {"a": 1}, "batch": 1}`,
	`POST / {"client": "local_batch", "tgt": "web1", "fun": "test.retcode", "arg": [1], "failhard": true}`,
	`POST / {"client": "runner", "fun": "test.arg", "arg": ["1", "a=[2]", "b=x", "None"], ` +
		`"kwarg": {"b": "3"}, "c": "4", "user": "root", "key": "k", "cmd": "wheel"}`,
	`POST / {"client": "runner", "fun": "test.arg", "expr_form": "", "match": "grain"}`,
	`POST / {"client": "runner", "fun": "test.sleep", "s_time": 0, "lacked": 1, ` +
		`"expr_form": "grain", "full_return": true}`,
	`POST / {"client": "runner", "fun": "test.sleep", "arg": [0, 0]}`,
	`POST / {"client": "runner", "fun": "manage.up", "tgt": "db*", "expr_form": ""}`,
	`POST / {"client": "runner_async", "fun": "test.arg", "timeout": 1}`,
	`POST / {"client": "wheel", "fun": "key.list", "match": "pre"}`,
	`POST / {"client": "wheel", "fun": "key.finger", "arg": ["web1"], "kwarg": {}, "tgt": "ignored"}`,
	`POST / {"client": "wheel", "fun": "key.list_all", "match": "ignored"}`,
	`POST / {"client": "wheel", "fun": "key.accept", "match": "nobody"}`,
}

// varying is what differs between any two runs: jids, times and tokens.
var varying = regexp.MustCompile(`\d{20}|\d{4}-\d\d-\d\dT[\d:.]+|\d{10}\.\d+|[\da-f]{40}`)

// In these ways later releases of salt-api differ from the dialect, as the migration guide says.
var (
	laterAdditions = strings.NewReplacer(`"destroy", `, "", "+00:00", "")
	wheelStamp     = regexp.MustCompile(`("fun": "wheel\.[^{]*)"_stamp": "[^"]*", `)
)

func TestSaltAPIAnswersAsSaltAPIDoes(t *testing.T) {
	l := lab.Shared(t)
	ask := func(url, token, line string) (http.Header, any) {
		parts := append(strings.SplitN(line, " ", 3), "")
		request, err := http.NewRequestWithContext(t.Context(), parts[0], url+parts[1], strings.NewReader(parts[2]))
		lab.Check(t, err)
		request.Header = http.Header{"X-Auth-Token": {token}, "Content-Type": {"application/x-www-form-urlencoded"}}
		if strings.IndexAny(parts[2], `{["`) == 0 {
			request.Header.Set("Content-Type", "application/json")
		}
		response, err := http.DefaultClient.Do(request)
		lab.Check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		lab.Check(t, err)
		if url == l.APIURL {
			body = []byte(laterAdditions.Replace(string(body)))
		}
		body = wheelStamp.ReplaceAll(body, []byte("$1"))
		answer, err := value.ParseJSON(varying.ReplaceAll(body, []byte("0")))
		if err != nil {
			answer = contract.ErrorText(body)
		}
		contentType := response.Header.Get("Content-Type")
		return response.Header, value.NewMap("status", response.StatusCode, "type", contentType, "body", answer)
	}
	tokens := map[string]string{}
	for _, url := range []string{l.APIURL, l.Gateway.URL} {
		header, _ := ask(url, "", "POST /login username=admin&password=admin&eauth=file")
		tokens[url] = header.Get("X-Auth-Token")
	}
	for _, line := range sideBySide {
		_, want := ask(l.APIURL, tokens[l.APIURL], line)
		_, got := ask(l.Gateway.URL, tokens[l.Gateway.URL], line)
		if !value.Equal(got, want) {
			t.Errorf("%s\nsaltgate: %.600s\nsalt-api: %.600s", line, value.JSON(got), value.JSON(want))
		}
	}
}
