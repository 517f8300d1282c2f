package handlers

import (
	"net/http"
	"regexp"

	"github.com/labstack/echo/v4"

	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/sso"
)

const (
	// SSOCallback is where the identity provider sends the browser back to.
	SSOCallback   = "/sso/callback"
	attemptCookie = "saltgate_sso"
	// landing is where a sign-in ends that named no page. Its "Try it out" works with the cookie.
	landing = "/docs"
)

// localPage matches a path on this host. Browsers read a second slash, or a backslash, as the start of another host.
var localPage = regexp.MustCompile(`^/\w[[:graph:]]{0,999}$`)

// signOn serves the two steps of single sign-on.
type signOn struct {
	service *sso.Service
}

func (h signOn) begin(c echo.Context) error {
	returnTo := c.QueryParam("return_to")
	if !localPage.MatchString(returnTo) {
		returnTo = landing
	}
	address, attempt, err := h.service.Begin(c.Request().Context(), returnTo)
	if err != nil {
		return err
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
		return err
	}
	v1.SetSession(c, login)
	return c.Redirect(http.StatusSeeOther, returnTo)
}

// setAttempt's cookie is Lax, as the browser brings it back from the provider's site.
func setAttempt(c echo.Context, attempt string, seconds int) {
	c.SetCookie(&http.Cookie{
		Name: attemptCookie, Value: attempt, Path: SSOCallback, MaxAge: seconds,
		HttpOnly: true, Secure: c.Scheme() == "https", SameSite: http.SameSiteLaxMode,
	})
}
