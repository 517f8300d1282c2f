package webhook_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/saltapi/webhook"
)

func FuzzProofHeaders(f *testing.F) {
	f.Add("sha256=00", "v1,AAAA v2,", "1800000000", []byte("{}"))
	secrets := webhook.Secrets{"whsec_c2l4dGVlbiBieXRlcyBvciBtb3Jl", "a secret that is long enough"}
	f.Fuzz(func(t *testing.T, github, gitlab, stamp string, body []byte) {
		header := http.Header{"X-Hub-Signature-256": {github}, "Webhook-Signature": {gitlab}, "Webhook-Timestamp": {stamp}}
		if proof := secrets.Verify(header, body, time.Unix(1800000000, 0)); proof != "" {
			t.Errorf("a delivery made without the secret passed as %s", proof)
		}
	})
}
