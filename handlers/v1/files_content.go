package v1

import (
	"io"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/tree"
)

// sniffLength is how much of a file tells whether it is text.
const sniffLength = 512

// @ID			getFileContent
// @Summary		Download a file
// @Description	Sends what Salt would serve, always as an attachment. The bytes have the SHA-256 in `ETag`: if the file changes on the way,
// @Description	the connection is broken instead. Needs the right to the wheel function `file_roots.read`.
// @Tags		files
// @Produce		octet-stream
// @Param		saltenv			query		string	false	"The environment. Default: base"
// @Param		path			query		string	true	"The file's path as a listing gives it, or a salt:// URL as a state writes it"
// @Param		If-None-Match	header		string	false	"Answer 304 if the file still has this ETag"
// @Param		If-Match		header		string	false	"Answer 412 unless the file still has this ETag"
// @Param		Range			header		string	false	"The bytes to send, as in bytes=0-1023"
// @Param		If-Range		header		string	false	"Send the whole file unless it still has this ETag"
// @Success		200				{file}		file	"The content"
// @Success		206				{file}		file	"The range"
// @Header		200,206			{string}	ETag	"The SHA-256 of the whole content"
// @Header		200,206			{string}	Content-Disposition	"Names the file"
// @Header		200,206			{string}	Last-Modified	"The file's time, if it is known"
// @Header		206				{string}	Content-Range	"Which bytes these are. Several ranges come as multipart/byteranges instead"
// @Success		304				"The file is unchanged"
// @Failure		404				{object}	api.Problem	"No such environment or file"
// @Failure		412				{object}	api.Problem	"The file has changed"
// @Failure		416				{object}	api.Problem	"The range lies outside the file"
// @Failure		501				{object}	api.Problem	"The file's backend needs saltgate's extension"
// @Router		/files/content [get]
func (h *Files) content(c echo.Context) error {
	q := readQuery(c)
	ctx := c.Request().Context()
	source, err := h.Service.Find(ctx, caller(c), q.saltenv(), q.Get("path"))
	if err != nil {
		return err
	}
	if answered, err := validate(c, source.ETag, strong); answered {
		return err
	}
	if c.Request().Method == http.MethodHead {
		describeContent(c, source.Meta)
		c.Response().Header().Set(echo.HeaderContentLength, strconv.FormatInt(source.Size, 10))
		return c.NoContent(http.StatusOK)
	}
	content, err := source.Open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	// The file may have changed since it was found.
	if answered, err := validate(c, content.ETag, strong); answered {
		return err
	}
	describeContent(c, content.Meta)
	return sendContent(c, content)
}

// @ID			headFileContent
// @Summary		Get a file's ETag, size and time
// @Tags		files
// @Param		saltenv			query	string	false	"The environment. Default: base"
// @Param		path			query	string	true	"The file's path as a listing gives it, or a salt:// URL as a state writes it"
// @Param		If-None-Match	header	string	false	"Answer 304 if the file still has this ETag"
// @Param		If-Match		header	string	false	"Answer 412 unless the file still has this ETag"
// @Success		200				"The headers that GET would send without compression"
// @Header		200				{string}	ETag	"The SHA-256 of the content"
// @Success		304				"The file is unchanged"
// @Router		/files/content [head]
func (h *Files) headContent(c echo.Context) error { return h.content(c) }

// describeContent also keeps a browser from running the file: minions and anybody who can commit choose its content.
func describeContent(c echo.Context, meta tree.Meta) {
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, echo.MIMEOctetStream)
	parameters := map[string]string{"filename": path.Base(c.QueryParam("path"))}
	header.Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", parameters))
	header.Set(echo.HeaderContentSecurityPolicy, "default-src 'none'; sandbox")
	header.Set("Accept-Ranges", "bytes")
	if meta.Time != 0 {
		header.Set(echo.HeaderLastModified, time.Unix(meta.Time, 0).UTC().Format(http.TimeFormat))
	}
}

// sendContent compresses a whole text file, and leaves all else, ranges included, to net/http.
func sendContent(c echo.Context, content *tree.Content) error {
	if c.Request().Header.Get("Range") == "" && content.Size >= minCompressed && acceptsGzip(c.Request()) {
		head := make([]byte, sniffLength)
		if _, err := io.ReadFull(content, head); err != nil {
			return api.Unavailable.Errorf("%w; try again", err)
		}
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if strings.HasPrefix(http.DetectContentType(head), "text/") {
			c.Response().Header().Set(echo.HeaderContentEncoding, "gzip")
			c.Response().WriteHeader(http.StatusOK)
			return compress(c.Response(), content)
		}
	}
	// Conditions on ETags are settled. Those on times are not honoured, because a rewrite can keep its time.
	request := c.Request().Clone(c.Request().Context())
	request.Header.Del("If-Match")
	request.Header.Del("If-None-Match")
	w := &rangeWriter{ResponseWriter: c.Response()}
	http.ServeContent(w, request, "", time.Time{}, content)
	if w.refused {
		c.Response().Header().Del(echo.HeaderContentDisposition)
		c.Response().Header().Set("Content-Range", "bytes */"+strconv.FormatInt(content.Size, 10))
		return api.RangeNotSatisfiable.Errorf("the range %.80q is malformed, or outside the file's %d bytes",
			request.Header.Get("Range"), content.Size)
	}
	return nil
}

// rangeWriter holds back net/http's own answer to a bad range, so that a problem can take its place.
type rangeWriter struct {
	http.ResponseWriter
	refused bool
}

func (w *rangeWriter) WriteHeader(status int) {
	w.refused = status == http.StatusRequestedRangeNotSatisfiable
	if !w.refused {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *rangeWriter) Write(p []byte) (int, error) {
	if w.refused {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}
