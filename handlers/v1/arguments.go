package v1

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet"
)

// Arguments serves the reading of typed arguments.
type Arguments struct {
	Service *fleet.Service
}

// Routes lists the operations.
func (h Arguments) Routes() []Route {
	return []Route{{http.MethodPost, "/arguments/preview", h.preview}}
}

// @ID			previewArguments
// @Summary		Read arguments as the salt command does, and check them
// @Description	Runs nothing. A word of the form name=value is a keyword, and each value is read as YAML by Salt's rules.
// @Description	Likely typing mistakes get warnings, with a fix where one is known. With `fun`, saltgate may have to ask Salt for its functions first, as for `GET /functions`.
// @Tags		jobs
// @Param		body	body		api.ArgumentsRequest	true	"The words"
// @Success		200		{object}	api.Arguments
// @Router		/arguments/preview [post]
func (h Arguments) preview(c echo.Context) error {
	var request api.ArgumentsRequest
	if err := readBody(c, &request); err != nil {
		return err
	}
	size := len(request.Fun)
	for _, word := range request.Words {
		size += len(word)
	}
	if len(request.Words) > api.MaxWords || size > api.MaxWordsBytes {
		return api.TooLarge.Errorf("give at most %d arguments, of %d KiB in all", api.MaxWords, api.MaxWordsBytes>>10)
	}
	if err := checkKind(request.Kind); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, h.Service.PreviewArguments(c.Request().Context(), caller(c), request))
}
