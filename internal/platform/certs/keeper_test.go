package certs

import (
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/platform/certs/certstest"
)

func TestOnlyAWholeAndValidPairReplacesTheOneInUse(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(cert, key string) {
		for name, content := range map[string]string{"crt": cert, "key": key} {
			if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	old := certstest.New(t, "old", time.Hour)
	renewed := certstest.New(t, "new", time.Hour)
	issuer := certstest.New(t, "issuer", time.Hour)
	expired := certstest.New(t, "expired", -time.Hour)
	write(old.Cert, old.Key)
	k, err := Load(Files{Cert: File{"--tls-cert", "crt"}, Key: File{"--tls-key", "key"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		name, cert, key string
		polls           int
		serves, logs    string
	}{
		{"an empty file", "", old.Key, 3, "old", "--tls-cert: crt is not in PEM"},
		{"the new certificate with the old key", renewed.Cert, old.Key, 3, "old", "does not match"},
		{"half a key", renewed.Cert, renewed.Key[:60], 3, "old", "--tls-key: key is not in PEM, or is cut short"},
		{
			"a key with a passphrase", renewed.Cert,
			strings.ReplaceAll(renewed.Key, "PRIVATE KEY", "ENCRYPTED PRIVATE KEY"), 3, "old",
			"--tls-key: key has a passphrase",
		},
		{"half a chain", renewed.Cert + issuer.Cert[:200], renewed.Key, 3, "old", "cut short"},
		{"a damaged chain", renewed.Cert + issuer.Cert[:100] + "!" + issuer.Cert[101:], renewed.Key, 3, "old", "damaged"},
		{"an expired pair", expired.Cert, expired.Key, 3, "old", "expired at"},
		{"a chain that is still growing", renewed.Cert, renewed.Key, 1, "old", ""},
		{
			"a renewal, saved on Windows", "\ufeff" + strings.ReplaceAll(renewed.Cert+issuer.Cert, "\n", "\r\n"),
			renewed.Key, 3, "new", "a new certificate",
		},
		{"one file for both", old.Key + old.Cert, old.Key + old.Cert, 3, "old", "a new certificate"},
	} {
		var log strings.Builder
		k.stale.Store(false)
		write(step.cert, step.key)
		for range step.polls {
			k.poll(time.Now(), slog.New(slog.NewTextHandler(&log, nil)))
		}
		if got := k.Current().Leaf.Subject.CommonName; got != step.serves {
			t.Errorf("%s: serves %s", step.name, got)
		}
		text := log.String()
		if !strings.Contains(text, step.logs) || strings.Count(text, "\n") > 1 ||
			k.Stale() != strings.Contains(text, "ERROR") {
			t.Errorf("%s: stale is %t, and the log has %q", step.name, k.Stale(), text)
		}
	}
}
