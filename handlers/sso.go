package handlers

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/audit"
	"github.com/saltgate/saltgate/internal/sso"
)

const (
	// SSOCallback is where the identity provider sends the browser back to.
	SSOCallback   = "/sso/callback"
	attemptCookie = "saltgate_sso"
	uiRoot        = "/ui/"
)

// signOn serves the two steps of single sign-on. They are pages for a browser, so a failure goes back to the UI.
type signOn struct {
	service *sso.Service
	trail   *audit.Trail
}

func (h signOn) begin(c echo.Context) error {
	returnTo := c.QueryParam("return_to")
	if !strings.HasPrefix(returnTo, uiRoot) || strings.ContainsAny(returnTo, `\`) || strings.Contains(returnTo, "..") || len(returnTo) > 2000 {
		returnTo = uiRoot
	}
	address, attempt, err := h.service.Begin(c.Request().Context(), returnTo)
	if err != nil {
		return h.fail(c, err)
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
		return h.fail(c, err)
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

func (h signOn) fail(c echo.Context, err error) error {
	problem, ok := errors.AsType[*api.Error](err)
	if !ok {
		return err
	}
	h.trail.RecordRefusal(c.Request().Context(), "GET "+c.Path(), problem.Code)
	return c.Redirect(http.StatusSeeOther, uiRoot+"?sso_error="+url.QueryEscape(problem.Error()))
}
