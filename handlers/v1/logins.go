package v1

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// Logins serves logging in and out.
type Logins struct {
	Service *auth.Service
	// SSO says that single sign-on is set up.
	SSO bool
}

// Routes lists the operations.
func (h Logins) Routes() []Route {
	return []Route{
		{http.MethodPost, "/login", h.login},
		{http.MethodGet, "/login/options", h.options},
		{http.MethodPost, "/session", h.session},
		{http.MethodPost, "/logout", h.logout},
		{http.MethodGet, "/me", h.me},
	}
}

// @ID			login
// @Summary		Log in
// @Description	The master's external_auth checks the password. The login lasts as long as the master's token_expire, and survives a restart.
// @Tags		login
// @Param		body	body		api.LoginRequest	true	"The credentials"
// @Success		200		{object}	api.Login
// @Failure		401		{object}	api.Problem	"The master refused the credentials"
// @Failure		429		{object}	api.Problem	"Too many logins from this address have failed"
// @x-public	true
// @Router		/login [post]
func (h Logins) login(c echo.Context) error {
	login, err := h.withPassword(c)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, api.Login{Token: login.JWT, ExpiresAt: login.Caller.ExpiresAt()})
}

// @ID			createSession
// @Summary		Log a browser in
// @Description	Is login for a page that saltgate serves. The token goes into an HttpOnly cookie, which other sites cannot use.
// @Tags		login
// @Param		body	body		api.LoginRequest	true	"The credentials"
// @Success		200		{object}	api.Me
// @Failure		401		{object}	api.Problem	"The master refused the credentials"
// @x-public	true
// @Router		/session [post]
func (h Logins) session(c echo.Context) error {
	if sameSite.Check(c.Request()) != nil {
		return errCrossSite
	}
	login, err := h.withPassword(c)
	if err != nil {
		return err
	}
	SetSession(c, login)
	return c.JSON(http.StatusOK, h.Service.Describe(login.Caller))
}

func (h Logins) withPassword(c echo.Context) (auth.Login, error) {
	var request api.LoginRequest
	if err := readBody(c, &request); err != nil {
		return auth.Login{}, err
	}
	credentials := link.Credentials{Eauth: request.Eauth, Username: request.Username, Password: request.Password}
	return h.Service.Login(c.Request().Context(), credentials, c.Request().RemoteAddr)
}

// @ID			getLoginOptions
// @Summary		Tell how one can log in
// @Tags		login
// @Success		200	{object}	api.LoginOptions
// @x-public	true
// @Router		/login/options [get]
func (h Logins) options(c echo.Context) error {
	return c.JSON(http.StatusOK, api.LoginOptions{Eauths: h.Service.Eauths(), SSO: h.SSO})
}

// @ID			logout
// @Summary		Log out
// @Description	Ends the login in both dialects, with its Salt token and its event streams.
// @Tags		login
// @Success		204	"The login has ended"
// @Router		/logout [post]
func (h Logins) logout(c echo.Context) error {
	if err := h.Service.Logout(c.Request().Context(), caller(c)); err != nil {
		return err
	}
	SetSession(c, auth.Login{})
	return c.NoContent(http.StatusNoContent)
}

// @ID		getMe
// @Summary	Describe the caller and their permissions
// @Tags	login
// @Success	200	{object}	api.Me
// @Router	/me [get]
func (h Logins) me(c echo.Context) error {
	return c.JSON(http.StatusOK, h.Service.Describe(caller(c)))
}
