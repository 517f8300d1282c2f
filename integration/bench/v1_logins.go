package main

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/saltgate/saltgate/api"
)

func (s *site) loginCases(ctx context.Context) ([]comparison, error) {
	var trail api.AuditList
	if err := s.V1.decode(ctx, http.MethodGet, "/audit?action=login", "", &trail); err != nil {
		return nil, err
	}
	hasToken := decoded(func(l api.Login) bool { return l.Token != "" })
	logOut := s.V1.prepared(http.MethodPost, "/logout", isEmpty, func(ctx context.Context) (call, error) {
		session := s.V1.anonymous()
		var login api.Login
		err := session.decode(ctx, http.MethodPost, "/login", adminLogin, &login)
		session.Header.Set("Authorization", "Bearer "+login.Token)
		return session.calling(http.MethodPost, "/logout", ""), err
	})
	newToken := func(ctx context.Context) ([]byte, error) {
		return s.V1.do(ctx, http.MethodPost, "/tokens", `{"name": "`+strings.ToLower(rand.Text())+`"}`)
	}
	revoke := s.V1.prepared(http.MethodDelete, "/tokens/ID", isEmpty, func(ctx context.Context) (call, error) {
		var token api.Token
		err := decodeFrom(ctx, newToken, &token)
		return s.V1.calling(http.MethodDelete, "/tokens/"+token.ID, ""), err
	})
	return []comparison{
		{
			Name: "`POST /login`", Aim: faster(2), Ours: s.V1.post("/login", adminLogin, hasToken),
			Peer:    s.SaltAPI.post("/login", adminLogin, contains(`"perms"`)),
			Tornado: s.Tornado.post("/login", adminLogin, contains(`"perms"`)),
		},
		alone("`POST /session`", s.V1.post("/session", adminLogin, contains(`"user":"admin"`))),
		{Name: "`POST /logout`", Ours: logOut, Serial: true, Calls: 50},
		alone("`GET /login/options`", s.V1.get("/login/options", contains(`"eauths":["file"]`))),
		alone("`GET /me`", s.V1.get("/me", contains(`"user":"admin"`, `"everything":true`))),
		// A user may have 200.
		{
			Name: "`POST /tokens`",
			Ours: s.V1.custom(http.MethodPost, "/tokens", hasToken, newToken), Serial: true, Calls: 5,
		},
		alone("`GET /tokens`", s.V1.get("/tokens", contains(`"items":[`))),
		{Name: "`DELETE /tokens/{id}`", Ours: revoke, Serial: true, Calls: 5},
		alone("`GET /audit`", s.V1.get("/audit?action=login", contains(`"action":"login"`))),
		alone("`GET /audit/{id}`", s.V1.get("/audit/"+trail.Items[0].ID, contains(`"action":"login"`))),
	}, nil
}
