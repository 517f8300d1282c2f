package v1

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/auth"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize/value"
)

// Logins serves logging in and out.
type Logins struct {
	Service *auth.Service
}

// Routes lists the operations.
func (h Logins) Routes() []Route {
	return []Route{
		{http.MethodPost, "/login", h.login},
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
// @x-public	true
// @Router		/login [post]
func (h Logins) login(c echo.Context) error {
	var request api.LoginRequest
	if err := readBody(c, &request); err != nil {
		return err
	}
	credentials := master.Credentials{Eauth: request.Eauth, Username: request.Username, Password: request.Password}
	login, err := h.Service.Login(c.Request().Context(), credentials, c.Request().RemoteAddr)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, api.Login{Token: login.JWT, ExpiresAt: login.Caller.ExpiresAt()})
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
	return c.NoContent(http.StatusNoContent)
}

// @ID		getMe
// @Summary	Describe the caller and their permissions
// @Tags	login
// @Success	200	{object}	api.Me
// @Router	/me [get]
func (h Logins) me(c echo.Context) error {
	who := caller(c)
	rights := who.Rights()
	return c.JSON(http.StatusOK, api.Me{
		User: who.Name, Eauth: who.Eauth, Groups: append([]string{}, who.Groups...), ExpiresAt: who.ExpiresAt(),
		ACL: value.JSON(rights.List()),
		Can: api.Permissions{
			ReadAllJobs: rights.ReadsAllJobs(), ReadKeys: rights.ReadsKeys(), ListFiles: rights.ListsFiles(),
			ReadFiles: rights.ReadsFiles(), ReadAllEvents: rights.ReadsAllEvents(), Everything: rights.Full(),
		},
	})
}
