package handlers

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/access/sso"
)

const (
	// SSOCallback is where the identity provider sends the browser back to.
	SSOCallback   = "/sso/callback"
	attemptCookie = "saltgate_sso"
	// failureCookie takes the cause of a failure to the sign-in page. In the address, any link could put words there.
	failureCookie = "saltgate_sso_error"
)

// localPage matches a path on this host. Browsers read a second slash, or a backslash, as the start of another host.
var localPage = regexp.MustCompile(`^/\w[[:graph:]]*$`)

const maxLocalPage = 1000

// signOn serves the two steps of single sign-on.
type signOn struct {
	service *sso.Service
	trail   *audit.Trail
}

func (h signOn) begin(c echo.Context) error {
	returnTo := c.QueryParam("return_to")
	if len(returnTo) > maxLocalPage || !localPage.MatchString(returnTo) {
		returnTo = uiHome
	}
	address, attempt, err := h.service.Begin(c.Request().Context(), returnTo)
	if err != nil {
		return h.showFailure(c, returnTo, err)
	}
	setAttempt(c, attempt, int(sso.AttemptLife.Seconds()))
	return c.Redirect(http.StatusSeeOther, address)
}

func (h signOn) finish(c echo.Context) error {
	var attempt string
	if cookie, err := c.Cookie(attemptCookie); err == nil {
		attempt = cookie.Value
	}
	setAttempt(c, "", -1)
	login, returnTo, err := h.service.Finish(c.Request().Context(), attempt, c.QueryParams())
	if err != nil {
		return h.showFailure(c, returnTo, err)
	}
	v1.SetSession(c, login)
	return c.Redirect(http.StatusSeeOther, returnTo)
}

// showFailure sends the browser to the UI, whose sign-in page tells the cause.
// A fault of saltgate's own stays an error, and is logged.
func (h signOn) showFailure(c echo.Context, returnTo string, err error) error {
	known, ok := errors.AsType[*api.Error](err)
	if !ok {
		return err
	}
	if code, refused := refusalCodes[known.Code.Status()]; refused {
		h.trail.RecordRefusal(c.Request().Context(), routeOf(c.Request()), code)
	}
	if !strings.HasPrefix(returnTo, uiHome) {
		returnTo = uiHome
	}
	setFailure(c, url.QueryEscape(fmt.Sprintf("%.300s", known)), 60)
	return c.Redirect(http.StatusSeeOther, returnTo)
}

// takeSignOnFailure gives, once, the cause of the failure that brought the browser here.
func takeSignOnFailure(c echo.Context) string {
	cookie, err := c.Cookie(failureCookie)
	if err != nil {
		return ""
	}
	setFailure(c, "", -1)
	cause, _ := url.QueryUnescape(cookie.Value)
	return cause
}

func setFailure(c echo.Context, cause string, seconds int) {
	c.SetCookie(signOnCookie(c, failureCookie, cause, uiHome, seconds))
}

func setAttempt(c echo.Context, attempt string, seconds int) {
	c.SetCookie(signOnCookie(c, attemptCookie, attempt, SSOCallback, seconds))
}

// signOnCookie is Lax, as the browser brings it back from the provider's site.
func signOnCookie(c echo.Context, name, value, path string, seconds int) *http.Cookie {
	return &http.Cookie{
		Name: name, Value: value, Path: path, MaxAge: seconds,
		HttpOnly: true, Secure: c.Scheme() == "https", SameSite: http.SameSiteLaxMode,
	}
}
