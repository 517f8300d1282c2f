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

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/platform/cluster"
)

// withTLS gives the lines that make a server speak only TLS, and the file of its certificate, which is good for 127.0.0.1.
func withTLS(t *testing.T) (lines []string, caFile string) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	lab.Check(t, err)
	caFile, keyFile := filepath.Join(t.TempDir(), "ca.pem"), filepath.Join(t.TempDir(), "key.pem")
	lab.Check(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	lab.Check(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return []string{
		"port 0", "tls-port $PORT", "tls-cert-file " + caFile, "tls-key-file " + keyFile, "tls-ca-cert-file " + caFile,
		"tls-auth-clients no", "tls-replication yes",
	}, caFile
}

func TestTLSChecksTheCertificate(t *testing.T) {
	t.Parallel()
	lines, caFile := withTLS(t)
	server := lab.StartRedis(t, lines...)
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
	lab.Check(t, err)
	lab.Check(t, os.WriteFile(caFile, []byte("\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600))
	open(t, cluster.Options{URL: url, CAFile: caFile})
}

func TestSentinelIsFollowedThroughAFailoverOverTLS(t *testing.T) {
	t.Parallel()
	lines, caFile := withTLS(t)
	first := lab.StartRedis(t, append(lines, "requirepass data")...)
	second := lab.StartRedis(t, append(lines, "requirepass data", "masterauth data", "replicaof 127.0.0.1 "+first.Port())...)
	standby := open(t, cluster.Options{URL: "rediss://:data@" + second.Address, CAFile: caFile}).Client()
	lab.Eventually(t, "replication", func() bool { return strings.Contains(standby.Info(t.Context()).Val(), "master_link_status:up") })
	sentinel := lab.StartSentinel(t, first.Port(), append(lines, "requirepass watch", "sentinel auth-pass main data")...)

	gone := lab.StartRedis(t)
	gone.Stop()
	o := cluster.Options{URL: fmt.Sprintf("rediss://:watch@%s?addr=%s&master_name=main&password=data", gone.Address, sentinel.Address), CAFile: caFile}
	contest, leader, follower := startContest(t, o)
	messages, begun := hear(t, follower.Cluster)
	before := begun.Load()
	first.Stop()
	lab.Eventually(t, "a write on the new master", func() bool { return leader.Client().Set(t.Context(), "after", "failover", 0).Err() == nil })
	lab.Eventually(t, "the write to be read there", func() bool { return standby.Get(t.Context(), "after").Val() == "failover" })
	lab.Eventually(t, "a new subscription", func() bool { return begun.Load() > before })
	lab.Check(t, leader.Publish(t.Context(), "news", []byte("hello")))
	if got := <-messages; got != "hello" {
		t.Errorf("heard %q", got)
	}
	contest.await("a leader", func(now *contestant, _ int) bool { return now != nil })
}
