package v1

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
)

const (
	callerKey     = "caller"
	sessionCookie = "saltgate_session"
	// accountHeader names the user whom a page shows, as EAUTH:NAME in percent-encoding.
	accountHeader = "Saltgate-Account"
)

// sameSite refuses a write that another site's page made the browser send.
// SameSite alone would let a sibling domain through.
var sameSite = http.NewCrossOriginProtection()

var errCrossSite = api.Forbidden.Errorf("another site's page cannot use saltgate's cookie; send a bearer token")

func authenticate(logins *auth.Service, next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		token, err := presentedToken(c.Request())
		if err != nil {
			return err
		}
		who, err := logins.Authenticate(c.Request().Context(), token)
		if err != nil {
			return err
		}
		if err := checkAccount(c.Request(), who); err != nil {
			return err
		}
		c.Set(callerKey, who)
		return next(c)
	}
}

// checkAccount refuses a request that was meant for another user. A browser's windows share one cookie,
// so a login in one of them changes the user of all.
func checkAccount(r *http.Request, who *auth.Caller) error {
	header := r.Header.Get(accountHeader)
	if header == "" {
		return nil
	}
	if meant, err := url.PathUnescape(header); err != nil || meant != who.Eauth+":"+who.Name {
		return api.Unauthenticated.Errorf("this browser has since signed in as %s, so nothing was done", who.Name)
	}
	return nil
}

func presentedToken(r *http.Request) (string, error) {
	scheme, token, _ := strings.Cut(r.Header.Get(echo.HeaderAuthorization), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token), nil
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return "", api.Unauthenticated.Errorf("log in with POST %s/login, and send the token as "+
			"\"Authorization: Bearer TOKEN\"", Prefix)
	}
	if sameSite.Check(r) != nil {
		return "", errCrossSite
	}
	return cookie.Value, nil
}

// AsksIfLoggedIn is true of a GET /me without credentials. That is how a page learns that it has no login,
// so the audit trail does not count it as a refused attempt.
func AsksIfLoggedIn(r *http.Request) bool {
	return r.Method == http.MethodGet && r.URL.Path == Prefix+"/me" &&
		r.Header.Get(echo.HeaderAuthorization) == "" && len(r.CookiesNamed(sessionCookie)) == 0
}

// caller is who sent the request. It is nil only on a public route.
func caller(c echo.Context) *auth.Caller {
	who, _ := c.Get(callerKey).(*auth.Caller)
	return who
}

// SetSession gives a browser its login, in a cookie that scripts cannot read. The zero Login removes it.
func SetSession(c echo.Context, login auth.Login) {
	cookie := &http.Cookie{
		Name: sessionCookie, Value: login.JWT, Path: Prefix, MaxAge: -1,
		HttpOnly: true, Secure: c.Scheme() == "https", SameSite: http.SameSiteStrictMode,
	}
	if login.Caller != nil {
		cookie.MaxAge = 0
		cookie.Expires = login.Caller.ExpiresAt()
	}
	c.SetCookie(cookie)
}
