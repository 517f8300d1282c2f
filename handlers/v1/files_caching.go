package v1

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files"
)

// The marks before an ETag in a header.
const (
	strong = ""
	weak   = "W/"
)

const (
	// minCompressed is the size below which compression saves less than a packet.
	minCompressed = 1400
	// maxCachedPages, maxCachedBytes and maxCachedTime bound the listings that stay encoded.
	maxCachedPages = 256
	maxCachedBytes = 32 << 20
	maxCachedTime  = time.Minute
)

// validate sets the headers that caches need, and answers a request whose condition leaves nothing to send.
// etag is empty if it is not known.
func validate(c echo.Context, etag, mark string) (answered bool, err error) {
	request, header := c.Request().Header, c.Response().Header()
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

func acceptsGzip(request *http.Request) bool {
	for coding := range strings.SplitSeq(request.Header.Get(echo.HeaderAcceptEncoding), ",") {
		if name, params, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(coding), " ", ""), ";q="); name == "gzip" {
			quality, err := strconv.ParseFloat(params, 64)
			return err != nil || quality > 0
		}
	}
	return false
}

// encodedPage is a listing as it is sent. Each form is made once, by the first request that needs it.
type encodedPage struct {
	version           *files.Manifest
	plain, compressed func() ([]byte, error)
}

func (p *encodedPage) send(c echo.Context) error {
	body, err := p.plain()
	if err == nil && len(body) >= minCompressed && acceptsGzip(c.Request()) {
		body, err = p.compressed()
		if err == nil {
			c.Response().Header().Set(echo.HeaderContentEncoding, "gzip")
		}
	}
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(len(body)))
	return c.JSONBlob(http.StatusOK, body)
}

// pageCache keeps listings encoded while their environment is unchanged. When it is full or old, it starts afresh.
type pageCache struct {
	mu    sync.Mutex
	pages map[files.Query]*encodedPage
	bytes int
}

func (cache *pageCache) get(query files.Query, listing *files.Listing) *encodedPage {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if page := cache.pages[query]; page != nil && page.version == listing.Version {
		return page
	}
	if cache.pages == nil {
		time.AfterFunc(maxCachedTime, cache.forget)
	}
	if cache.pages == nil || len(cache.pages) >= maxCachedPages || cache.bytes > maxCachedBytes {
		cache.pages, cache.bytes = map[files.Query]*encodedPage{}, 0
	}
	// A page of an older version would hold that whole manifest in memory.
	maps.DeleteFunc(cache.pages, func(q files.Query, page *encodedPage) bool {
		return q.Env == query.Env && page.version != listing.Version
	})
	page := &encodedPage{version: listing.Version}
	page.plain = sync.OnceValues(func() ([]byte, error) { return cache.count(json.Marshal(listing.Page())) })
	page.compressed = sync.OnceValues(func() ([]byte, error) {
		var out bytes.Buffer
		plain, _ := page.plain() // send has seen its error.
		err := compress(&out, bytes.NewReader(plain))
		return cache.count(out.Bytes(), err)
	})
	cache.pages[query] = page
	return page
}

func (cache *pageCache) forget() {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.pages = nil
}

func (cache *pageCache) count(body []byte, err error) ([]byte, error) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.bytes += len(body)
	return body, err
}

var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // Only a bad level is an error.
	return w
}}

// compress ends the stream only if all of from was read, so that a part cannot pass for the whole.
func compress(to io.Writer, from io.Reader) error {
	w, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(to)
	if _, err := io.Copy(w, from); err != nil {
		return err
	}
	return w.Close()
}
