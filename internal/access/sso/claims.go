package sso

import (
	"context"
	"errors"
	"maps"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

type claims map[string]any

// claims trades the code for what the provider says of the person.
func (s *Service) claims(ctx context.Context, a attempt, code string) (claims, error) {
	provider, client, err := s.provider(ctx)
	if err != nil {
		return nil, err
	}
	found, err := s.exchange(withClient(ctx), provider, client, a, code)
	if err != nil {
		s.Log.Warn("a sign-in failed", "error", err)
		return nil, api.Unauthenticated.Errorf(
			"the identity provider's answer was not accepted; saltgate's log has the cause")
	}
	return found, nil
}

func (s *Service) exchange(
	ctx context.Context, provider *oidc.Provider, client *oauth2.Config, a attempt, code string,
) (found claims, err error) {
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if err != nil {
		return nil, err
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := provider.Verifier(&oidc.Config{ClientID: s.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, err
	}
	if id.Nonce != a.Nonce {
		return nil, errors.New("the ID token is for another sign-in")
	}
	if err := id.Claims(&found); err != nil {
		return nil, err
	}
	complete := found[s.UserClaim] != nil && found[s.GroupsClaim] != nil
	if complete || provider.UserInfoEndpoint() == "" {
		return found, nil
	}
	// In the code flow a provider may keep every claim but the subject for this endpoint.
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, err
	}
	if info.Subject != id.Subject {
		return nil, errors.New("the user info is about somebody else")
	}
	more := claims{}
	err = info.Claims(&more)
	maps.Copy(found, more)
	return found, err
}

func (s *Service) identity(c claims) (name string, groups []string, err error) {
	name, _ = c[s.UserClaim].(string)
	if name == "" {
		return "", nil, api.Forbidden.Errorf("the identity provider gave no claim %q, which --oidc-user-claim names",
			s.UserClaim)
	}
	if s.UserClaim == "email" && c["email_verified"] != true && c["email_verified"] != "true" {
		return "", nil, api.Forbidden.Errorf("the identity provider has not verified the address %.100q", name)
	}
	if only, ok := c[s.GroupsClaim].(string); ok {
		return name, []string{only}, nil
	}
	return name, value.Strings(c[s.GroupsClaim]), nil
}
