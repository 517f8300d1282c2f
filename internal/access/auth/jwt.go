package auth

import (
	"github.com/golang-jwt/jwt/v5"

	"github.com/saltgate/saltgate/internal/platform/store"
)

const issuer = "saltgate"

// signer makes and checks JWTs. A JWT names a stored login and holds nothing of Salt's.
type signer struct {
	key    []byte
	parser *jwt.Parser
}

func newSigner(secret store.Secret) (signer, error) {
	key, err := secret.Key("jwt")
	parser := jwt.NewParser(
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}),
		jwt.WithIssuer(issuer), jwt.WithExpirationRequired(), jwt.WithStrictDecoding(),
	)
	return signer{key, parser}, err
}

func (s signer) sign(caller *Caller) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		Issuer: issuer, Subject: caller.Name, ID: caller.LoginID,
		IssuedAt: jwt.NewNumericDate(caller.Start), ExpiresAt: jwt.NewNumericDate(caller.ExpiresAt()),
	}).SignedString(s.key)
}

// verify gives the id of the login that a good JWT names.
func (s signer) verify(token string) (string, error) {
	var claims jwt.RegisteredClaims
	_, err := s.parser.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return s.key, nil })
	return claims.ID, err
}
