package doctor

import (
	"crypto/x509"
	"net"
	"net/url"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltgate/saltgate/internal/platform/certs"
)

const (
	renewWithin = 14 * 24 * time.Hour
	mendRenew   = "Replace the certificate's files. saltgate takes them up without a restart."
)

// Endpoint is how saltgate would listen.
type Endpoint struct {
	Address string
	// Keeper is nil for plain HTTP. Err says why saltgate could not listen at all.
	Keeper *certs.Keeper
	Err    error
	// Proxied says that there are trusted proxies, and PublicURL may be empty.
	Proxied   bool
	PublicURL string
}

// TLS checks the certificate, or that none is needed.
func TLS(e Endpoint, now time.Time) (r Result) {
	if e.Err != nil {
		return problem("Correct that setting. A certificate and its key must be in PEM, belong together, "+
			"and be readable by saltgate's user.", "%v", e.Err)
	}
	if e.Keeper == nil {
		if address, err := net.ResolveTCPAddr("tcp", e.Address); err == nil && !address.IP.IsLoopback() && !e.Proxied {
			r.warn("Set --tls-cert and --tls-key. If a proxy ends TLS, name it in --trusted-proxies.",
				"passwords reach %s unencrypted", e.Address)
		}
		return r.orOK("plain HTTP on %s, which is loopback or behind a trusted proxy", e.Address)
	}
	leaf := e.Keeper.Current().Leaf
	if err := certs.CheckDates(leaf, now); err != nil {
		r.fail(mendRenew, "%s: %v", e.Keeper.Cert.Path, err)
	} else if left := leaf.NotAfter.Sub(now); left < min(renewWithin, leaf.NotAfter.Sub(leaf.NotBefore)/4) {
		r.warn(mendRenew,
			"the certificate expires in %d days, on %s", left/(24*time.Hour), leaf.NotAfter.Format(time.DateOnly))
	}
	r.checkNames(leaf, e)
	if path := e.Keeper.Key.Path; othersMay(path, unix.R_OK) {
		r.warn("chmod o= "+path, "the mode of %s lets any user of this host read the key", path)
	}
	return r.orOK("%s has a certificate that lasts until %s", e.Address, leaf.NotAfter.Format(time.DateOnly))
}

func (r *Result) checkNames(leaf *x509.Certificate, e Endpoint) {
	const mend = "Get a certificate whose subjectAltName has the name that clients use."
	if len(leaf.DNSNames)+len(leaf.IPAddresses) == 0 {
		r.warn(mend, "the certificate has no subjectAltName, so browsers and most clients refuse it")
		return
	}
	public, err := url.Parse(e.PublicURL)
	if err == nil && public.Host != "" && !e.Proxied && leaf.VerifyHostname(public.Hostname()) != nil {
		r.warn(mend, "the certificate is not for %s, the host of --public-url", public.Hostname())
	}
}
