//go:build external

package cluster_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

// withTLS gives the lines that make a server speak only TLS, and the file of its certificate, which is good for 127.0.0.1.
func withTLS(t *testing.T) (lines []string, caFile string) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	testkit.Check(t, err)
	caFile, keyFile := filepath.Join(t.TempDir(), "ca.pem"), filepath.Join(t.TempDir(), "key.pem")
	testkit.Check(t,
		os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	testkit.Check(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return []string{
		"port 0", "tls-port $PORT", "tls-cert-file " + caFile, "tls-key-file " + keyFile, "tls-ca-cert-file " + caFile,
		"tls-auth-clients no", "tls-replication yes",
	}, caFile
}

func TestTLSChecksTheCertificate(t *testing.T) {
	t.Parallel()
	lines, caFile := withTLS(t)
	server := servertest.StartRedis(t, lines...)
	url := "rediss://" + server.Address
	for want, o := range map[string]cluster.Options{
		"unknown authority": {URL: url},
		"must start with":   {URL: server.URL, CAFile: caFile},
		"no such file":      {URL: url, CAFile: caFile + ".absent"},
		"is not in PEM":     {URL: url, CAFile: os.DevNull},
	} {
		o.Log = quiet
		if _, err := cluster.Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	text, err := os.ReadFile(caFile)
	testkit.Check(t, err)
	testkit.Check(t, os.WriteFile(caFile, []byte("\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600))
	open(t, cluster.Options{URL: url, CAFile: caFile})
}

func TestSentinelIsFollowedThroughAFailoverOverTLS(t *testing.T) {
	t.Parallel()
	lines, caFile := withTLS(t)
	first := servertest.StartRedis(t, append(lines, "requirepass data")...)
	second := servertest.StartRedis(t,
		append(lines, "requirepass data", "masterauth data", "replicaof 127.0.0.1 "+first.Port())...)
	standby := open(t, cluster.Options{URL: "rediss://:data@" + second.Address, CAFile: caFile}).Client()
	testkit.Eventually(t, "replication", func() bool {
		return strings.Contains(standby.Info(t.Context()).Val(), "master_link_status:up")
	})
	sentinel := servertest.StartSentinel(t, first.Port(),
		append(lines, "requirepass watch", "sentinel auth-pass main data")...)

	gone := servertest.StartRedis(t)
	gone.Stop()
	url := fmt.Sprintf("rediss://:watch@%s?addr=%s&master_name=main&password=data", gone.Address, sentinel.Address)
	o := cluster.Options{URL: url, CAFile: caFile}
	contest, leader, follower := startContest(t, o)
	messages, begun := subscribe(t, follower.Cluster)
	before := begun.Load()
	first.Stop()
	testkit.Eventually(t, "a write on the new master", func() bool {
		return leader.Client().Set(t.Context(), "after", "failover", 0).Err() == nil
	})
	testkit.Eventually(t, "the write to be read there", func() bool {
		return standby.Get(t.Context(), "after").Val() == "failover"
	})
	testkit.Eventually(t, "a new subscription", func() bool { return begun.Load() > before })
	testkit.Check(t, leader.Publish(t.Context(), "news", []byte("hello")))
	if got := <-messages; got != "hello" {
		t.Errorf("heard %q", got)
	}
	contest.await("a leader", func(now *contestant, _ int) bool { return now != nil })
}
