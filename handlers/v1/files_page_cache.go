package v1

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/internal/files"
)

const (
	// maxCachedPages, maxCachedBytes and maxCachedTime bound the listings that stay encoded.
	maxCachedPages = 256
	maxCachedBytes = 32 << 20
	maxCachedTime  = time.Minute
)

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
		cache.pages = map[files.Query]*encodedPage{}
		cache.bytes = 0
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
