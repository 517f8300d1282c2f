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
	"github.com/saltgate/saltgate/internal/certs/certstest"
)

func TestARenewedCertificateIsServedWithoutARestart(t *testing.T) {
	old, renewed := certstest.New(t, "old", time.Hour), certstest.New(t, "new", time.Hour)
	l := lab.Start(t, lab.Options{
		Minions: lab.NoMinions, Simulator: true, Files: map[string]string{"crt": old.Cert, "key": old.Key},
		Gateway: lab.GatewayOptions{Args: []string{"--tls-cert=$ROOT/crt", "--tls-key=$ROOT/key"}, Unready: true},
	})
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(old.Cert + renewed.Cert))
	c := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}}
	serves := func(name, metric string) func() bool {
		return func() bool {
			response, err := c.Get(strings.Replace(l.Gateway.URL, "http", "https", 1) + "/metrics")
			lab.Check(t, err)
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			lab.Check(t, err)
			return response.TLS.PeerCertificates[0].Subject.CommonName == name && strings.Contains(string(body), metric)
		}
	}
	lab.Eventually(t, "the first certificate", serves("old", "\nsaltgate_tls_reload_failing 0"))
	lab.Check(t, l.WriteFile("crt", renewed.Cert))
	lab.Eventually(t, "the old certificate, while the new one lacks its key", serves("old", "\nsaltgate_tls_reload_failing 1"))
	lab.Check(t, l.WriteFile("key", renewed.Key))
	lab.Eventually(t, "the new certificate", serves("new", "\nsaltgate_tls_reload_failing 0"))
}
