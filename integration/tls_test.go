package integration_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/platform/certs/certstest"
)

// startWithTLS serves a certificate for the name "first" from the lab's files crt and key. Its get makes a new
// connection, which also trusts the given certificates, and gives the certificate's name and /metrics.
func startWithTLS(t *testing.T, alsoTrusted []byte) (l *lab.Lab, get func() (name, metrics string)) {
	t.Helper()
	first := certstest.New(t, "first", time.Hour)
	l = lab.Start(t, lab.Options{
		Minions: lab.NoMinions, Simulator: true, Files: map[string]string{"crt": first.Cert, "key": first.Key},
		Gateway: lab.GatewayOptions{Args: []string{"--tls-cert=$ROOT/crt", "--tls-key=$ROOT/key"}, Unready: true},
	})
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(append(alsoTrusted, first.Cert...))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}
	c := &http.Client{Transport: transport}
	return l, func() (string, string) {
		response, err := c.Get(strings.Replace(l.Gateway.URL, "http", "https", 1) + "/metrics")
		lab.Check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		lab.Check(t, err)
		return response.TLS.PeerCertificates[0].Subject.CommonName, string(body)
	}
}

func TestARenewedCertificateIsServedWithoutARestart(t *testing.T) {
	t.Parallel()
	renewed := certstest.New(t, "renewed", time.Hour)
	l, get := startWithTLS(t, []byte(renewed.Cert))
	serves := func(want, failing string) func() bool {
		return func() bool {
			name, metrics := get()
			return name == want && strings.Contains(metrics, "\nsaltgate_tls_reload_failing "+failing)
		}
	}
	lab.Eventually(t, "the first certificate", serves("first", "0"))
	lab.Check(t, l.WriteFile("crt", renewed.Cert))
	lab.Eventually(t, "the first certificate, while the new one lacks its key", serves("first", "1"))
	lab.Check(t, l.WriteFile("key", renewed.Key))
	lab.Eventually(t, "the new certificate", serves("renewed", "0"))
}
