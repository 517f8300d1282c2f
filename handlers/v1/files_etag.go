package v1

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
)

// The marks before an ETag in a header.
const (
	strong = ""
	weak   = "W/"
)

// validate sets the headers that caches need, and answers a request whose condition leaves nothing to send.
// etag is empty if it is not known.
func validate(c echo.Context, etag, mark string) (answered bool, err error) {
	request := c.Request().Header
	header := c.Response().Header()
	if wanted := request.Values("If-Match"); len(wanted) > 0 && !namesETag(wanted, etag, mark == weak) {
		return true, api.PreconditionFailed.Errorf("the ETag is %q now, which If-Match does not name", etag)
	}
	header.Set(echo.HeaderCacheControl, "private, no-cache")
	header.Set(echo.HeaderVary, "Accept-Encoding, Authorization")
	if etag != "" {
		header.Set("ETag", mark+`"`+etag+`"`)
	}
	if namesETag(request.Values("If-None-Match"), etag, true) {
		return true, c.NoContent(http.StatusNotModified)
	}
	return false, nil
}

// namesETag reports whether the lines of a condition hold an ETag. It may lack its quotes, as it does in a listing.
func namesETag(lines []string, etag string, orWeak bool) bool {
	for given := range strings.SplitSeq(strings.Join(lines, ","), ",") {
		given = strings.TrimSpace(given)
		if orWeak {
			given = strings.TrimPrefix(given, weak)
		}
		if given == "*" || etag != "" && strings.Trim(given, `"`) == etag {
			return true
		}
	}
	return false
}
