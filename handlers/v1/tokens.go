package v1

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
)

// Tokens serves API tokens.
type Tokens struct {
	Service *auth.Service
}

// Routes lists the operations.
func (h Tokens) Routes() []Route {
	return []Route{
		{http.MethodPost, "/tokens", h.create},
		{http.MethodGet, "/tokens", h.list},
		{http.MethodDelete, "/tokens/:id", h.revoke},
	}
}

// @ID			createToken
// @Summary		Make an API token
// @Description	The token may do what its owner's ACL allows at the time of each request, and only reads unless `write` is set.
// @Tags		tokens
// @Param		body	body		api.TokenRequest	true	"The token"
// @Success		201		{object}	api.NewToken
// @Failure		403		{object}	api.Problem	"The caller is itself an API token, or cannot have one that writes"
// @Failure		409		{object}	api.Problem	"The name is taken"
// @Router		/tokens [post]
func (h Tokens) create(c echo.Context) error {
	var request api.TokenRequest
	if err := readBody(c, &request); err != nil {
		return err
	}
	token, err := h.Service.CreateToken(c.Request().Context(), caller(c), request)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, token)
}

// @ID			listTokens
// @Summary		List API tokens
// @Description	Gives the caller's tokens or, with full access, everybody's.
// @Tags		tokens
// @Param		limit	query		int		false	"The most items in a page"	minimum(1)	maximum(1000)	default(100)
// @Param		cursor	query		string	false	"The previous page's next_cursor"
// @Success		200		{object}	api.TokenList
// @Router		/tokens [get]
func (h Tokens) list(c echo.Context) error {
	return servePage(c, h.Service.Tokens)
}

// @ID		revokeToken
// @Summary	Revoke an API token
// @Tags	tokens
// @Param	id	path	string	true	"The token's id"
// @Success	204	"The token and its streams have ended"
// @Failure	404	{object}	api.Problem	"No such token, or none that the caller may revoke"
// @Router	/tokens/{id} [delete]
func (h Tokens) revoke(c echo.Context) error {
	if err := h.Service.RevokeToken(c.Request().Context(), caller(c), pathParam(c, "id")); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
