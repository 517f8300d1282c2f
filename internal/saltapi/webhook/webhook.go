// Package webhook checks that a delivery comes from somebody who knows a shared secret,
// in the ways in which GitHub and GitLab show that. It depends on nothing of ours.
package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	minSecretLength = 16
	// tolerance is how far a signed timestamp may be from our clock.
	tolerance = 5 * time.Minute
	// signingPrefix starts a secret in the form of Standard Webhooks. The key follows in base64.
	signingPrefix = "whsec_"
)

// ProofHeaders hold a secret, or a signature with which a delivery could be repeated.
var ProofHeaders = []string{
	"X-Hub-Signature-256", "X-Hub-Signature", "X-Gitlab-Token", "Webhook-Signature", "X-Gitea-Signature",
	"X-Gogs-Signature", "X-Forgejo-Signature",
}

// Secrets are those of which any one is accepted, so that they can be changed without a pause.
type Secrets []string

// Check refuses a secret that could be guessed, or that is damaged.
func (all Secrets) Check() error {
	for i, secret := range all {
		key, err := signingKey(secret)
		if err != nil {
			return fmt.Errorf("secret %d starts with %s, and the rest is not base64", i+1, signingPrefix)
		}
		if len(key) < minSecretLength {
			return fmt.Errorf("secret %d is shorter than %d bytes (a comma separates two secrets)", i+1, minSecretLength)
		}
	}
	return nil
}

// Verify gives the name of the proof that a delivery carries, or "" if it has none that is right.
// Each comparison takes the same time, wherever the two sides differ.
func (all Secrets) Verify(header http.Header, body []byte, now time.Time) string {
	for _, secret := range all {
		switch {
		case signedByGitHub(secret, header, body):
			return "github-signature"
		case signedByGitLab(secret, header, body, now):
			return "gitlab-signature"
		case same(header.Get("X-Gitlab-Token"), secret):
			return "gitlab-token"
		}
	}
	return ""
}

func signedByGitHub(secret string, header http.Header, body []byte) bool {
	given, ok := strings.CutPrefix(header.Get("X-Hub-Signature-256"), "sha256=")
	return ok && same(strings.ToLower(given), hex.EncodeToString(sign([]byte(secret), "", body)))
}

// signedByGitLab follows Standard Webhooks, whose header may list several signatures.
func signedByGitLab(secret string, header http.Header, body []byte, now time.Time) bool {
	stamp := header.Get("Webhook-Timestamp")
	seconds, stampErr := strconv.ParseInt(stamp, 10, 64)
	key, keyErr := signingKey(secret)
	if stampErr != nil || keyErr != nil || now.Sub(time.Unix(seconds, 0)).Abs() > tolerance {
		return false
	}
	want := "v1," + base64.StdEncoding.EncodeToString(sign(key, header.Get("Webhook-Id")+"."+stamp+".", body))
	signatures := strings.Fields(header.Get("Webhook-Signature"))
	return slices.ContainsFunc(signatures, func(given string) bool { return same(given, want) })
}

func signingKey(secret string) ([]byte, error) {
	if encoded, ok := strings.CutPrefix(secret, signingPrefix); ok {
		return base64.StdEncoding.DecodeString(encoded)
	}
	return []byte(secret), nil
}

func sign(key []byte, prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}

// same compares digests, so that its time does not tell a secret's length either.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return hmac.Equal(x[:], y[:])
}
