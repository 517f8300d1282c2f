package saltapi

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/platform/requestinfo"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	tokenHeader   = "X-Auth-Token"
	sessionCookie = "session_id"
)

// admit finds the request's session, and refuses an address that authorized_ips lacks.
func (h *Handler) admit(r *request, needs access) error {
	if token := h.sessionToken(r); needs != open && token != "" {
		caller, err := h.logins.Authenticate(r.Context(), token)
		if err != nil && !errors.Is(err, api.Unauthenticated) {
			return err
		}
		r.caller, r.lapse = caller, lapseIn(err)
	}
	if needs == private {
		if r.caller == nil {
			return errNoSession
		}
		r.out.Header().Set("Cache-Control", "private")
	}
	if allowed := h.settings.addresses; len(allowed) > 0 && !slices.Contains(allowed, requestinfo.Client(r.Request)) {
		return refusal(http.StatusForbidden, "Bad IP")
	}
	return nil
}

// lapseIn gives the lapse of an API token's groups, if that is why a token was refused.
func lapseIn(err error) error {
	if lapse, ok := errors.AsType[*auth.LapseError](err); ok {
		return lapse
	}
	return nil
}

// sessionToken prefers the header to the cookie, even when the header is wrong.
func (h *Handler) sessionToken(r *request) string {
	if token := r.Header.Get(tokenHeader); token != "" {
		return token
	}
	if cookie, err := r.Cookie(sessionCookie); err == nil && h.origins.mayUseCookie(r) {
		return cookie.Value
	}
	return ""
}

// admitToStream also takes a token from the URL, as browsers cannot set a header on a stream.
func (h *Handler) admitToStream(r *request) (err error) {
	if token := cmp.Or(r.params.Get("token"), r.params.Get("salt_token")); token != "" || r.caller == nil {
		r.caller, err = h.logins.AuthenticateSaltToken(r.Context(), cmp.Or(token, h.sessionToken(r)))
	}
	if errors.Is(err, api.Unauthenticated) {
		r.lapse = lapseIn(err)
		return errNoSession
	}
	return err
}

func (r *request) sender() netapi.Sender {
	return netapi.Sender{Session: r.caller, Address: r.RemoteAddr}
}

// setCookie believes the headers that tell the scheme, as the server keeps only those of a trusted proxy.
func (r *request) setCookie(token string, expires time.Time) {
	http.SetCookie(r.out, &http.Cookie{
		Name: sessionCookie, Value: token, Path: "/", Expires: expires,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: echo.LegacySchemeExtractor()(r.Request) == "https",
	})
}

func (h *Handler) pleaseLogIn(r *request) (any, error) {
	r.out.Header().Set("WWW-Authenticate", "Session")
	return value.NewMap("status", nil, "return", "Please log in"), nil
}

func (h *Handler) login(r *request) (any, error) {
	credentials, ok := r.data.(*value.Map)
	if !ok {
		var err error
		credentials, err = r.firstLowstate()
		if err != nil {
			return nil, err
		}
	}
	login, err := h.salt.Login(r.Context(), r.sender(), credentials)
	if err != nil {
		return nil, err
	}
	r.caller = login.Caller
	r.out.Header().Set(tokenHeader, login.Hex)
	r.setCookie(login.Hex, r.caller.Expire)
	var perms any = h.salt.Perms(r.caller)
	if !value.Truthy(perms) {
		perms = value.NewMap()
	}
	return value.NewMap("return", []any{value.NewMap(
		"token", login.Hex, "expire", epoch(r.caller.Expire), "start", epoch(r.caller.Start),
		"user", r.caller.Name, "eauth", r.caller.Eauth, "perms", perms,
	)}), nil
}

func (h *Handler) logout(r *request) (any, error) {
	if err := h.logins.Logout(r.Context(), r.caller); err != nil {
		return nil, err
	}
	r.setCookie("", time.Unix(1, 0))
	return value.NewMap("return", "Your token has been cleared"), nil
}

// token answers with a bare list, in the shape of the master's own tokens.
func (h *Handler) token(r *request) (any, error) {
	lows, err := r.lowstates()
	if err != nil {
		return nil, err
	}
	tokens := []any{}
	for _, low := range lows {
		login, err := h.salt.Token(r.Context(), r.sender(), low)
		if err != nil {
			return nil, err
		}
		who := login.Caller
		token := value.NewMap("start", epoch(who.Start), "expire", epoch(who.Expire),
			"name", who.Name, "eauth", who.Eauth)
		if who.HasAuthList {
			token.Append("auth_list", who.AuthList)
		}
		if len(who.Groups) > 0 {
			token.Append("groups", who.Groups)
		}
		token.Append("token", login.Hex)
		tokens = append(tokens, token)
	}
	return tokens, nil
}
