package handlers

import (
	"fmt"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/saltgate/saltgate/api"
	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/platform/requestinfo"
)

func recoverPanics(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return next(c)
	}
}

func setHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set(echo.HeaderXContentTypeOptions, "nosniff")
		header.Set(echo.HeaderXFrameOptions, "DENY")
		header.Set(echo.HeaderCacheControl, "no-store")
		return next(c)
	}
}

// onlyFrom applies rest_cherrypy's authorized_ips, so that /api/v1 is no way round it.
func onlyFrom(addresses []string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			restricted := strings.HasPrefix(c.Path(), v1.Prefix) || strings.HasPrefix(c.Path(), "/sso/")
			if len(addresses) == 0 || !restricted {
				return next(c)
			}
			if host := requestinfo.Client(c.Request()); !slices.Contains(addresses, host) {
				return api.Forbidden.Errorf("the address %s is not in rest_cherrypy's authorized_ips", host)
			}
			return next(c)
		}
	}
}

// allowOrigins lets other sites' pages call with a bearer token. The cookie stays saltgate's own.
func allowOrigins(origins []string) (echo.MiddlewareFunc, error) {
	allowed := map[string]bool{}
	for _, origin := range origins {
		parsed, err := url.Parse(strings.ToLower(strings.TrimRight(strings.TrimSpace(origin), "/")))
		if err != nil || parsed.Host == "" || parsed.Path != "" || strings.Contains(origin, "*") {
			return nil, fmt.Errorf("--cors-origins: %q is not an origin, such as https://grafana.example.com", origin)
		}
		allowed[parsed.String()] = true
	}
	return middleware.CORSWithConfig(middleware.CORSConfig{
		AllowOriginFunc: func(origin string) (bool, error) { return allowed[origin], nil },
		ExposeHeaders:   []string{"ETag", echo.HeaderLocation, echo.HeaderRetryAfter, requestinfo.Header},
		MaxAge:          int(time.Hour.Seconds()),
	}), nil
}
