package auth

import (
	"crypto/hkdf"
	"crypto/sha256"

	"github.com/golang-jwt/jwt/v5"
)

const issuer = "saltgate"

// signer makes and checks JWTs. A JWT names a stored login and holds nothing of Salt's.
type signer struct {
	key    []byte
	parser *jwt.Parser
}

func newSigner(secret []byte) (signer, error) {
	key, err := deriveKey(secret, "jwt")
	parser := jwt.NewParser(
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}),
		jwt.WithIssuer(issuer), jwt.WithExpirationRequired(), jwt.WithStrictDecoding(),
	)
	return signer{key, parser}, err
}

func deriveKey(secret []byte, use string) ([]byte, error) {
	return hkdf.Key(sha256.New, secret, nil, use, sha256.Size)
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
