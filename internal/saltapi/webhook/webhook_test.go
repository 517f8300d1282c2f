package webhook

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

// The two signatures are the examples that GitHub and Standard Webhooks publish.
func TestVerify(t *testing.T) {
	const (
		github = "X-Hub-Signature-256: sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
		signed = "Webhook-Id: msg_p5jXN8AQM9LWM0D4loKWxJek|Webhook-Timestamp: 1614265330|Webhook-Signature: " +
			"v1,b2xk v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
		delivery = `{"test": 2432232314}`
	)
	secrets := Secrets{"It's a Secret to Everybody", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"}
	for _, c := range []struct {
		headers, body string
		late          time.Duration
		want          string
	}{
		{github, "Hello, World!", 0, "github-signature"},
		{github, "Hello, World!\n", 0, ""},
		{github[:len(github)-2], "Hello, World!", 0, ""},
		{"X-Hub-Signature-256: sha256=", "", 0, ""},
		{signed, delivery, time.Minute, "gitlab-signature"},
		{signed, delivery, 6 * time.Minute, ""},
		{signed, delivery, -6 * time.Minute, ""},
		{signed, delivery + " ", 0, ""},
		{strings.Replace(signed, "msg_", "other_", 1), delivery, 0, ""},
		{"X-Gitlab-Token: " + secrets[0], "", 0, "gitlab-token"},
		{"X-Gitlab-Token: It's a Secret", "", 0, ""},
		{"X-Gitlab-Token: ", "", 0, ""},
	} {
		header := http.Header{}
		for line := range strings.SplitSeq(c.headers, "|") {
			name, text, _ := strings.Cut(line, ": ")
			header.Set(name, text)
		}
		if got := secrets.Verify(header, []byte(c.body), time.Unix(1614265330, 0).Add(c.late)); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
	if err := secrets.Check(); err != nil {
		t.Error(err)
	}
	for _, bad := range []string{"", "short", "whsec_c2hvcnQ=", "whsec_not base64 but long enough"} {
		if (Secrets{bad}).Check() == nil {
			t.Errorf("%q is taken as a secret", bad)
		}
	}
}
