package handlers

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
)

const checkTimeout = 2 * time.Second

// Check is one thing that must work for saltgate to be ready. Anybody may ask, so Run is cheap,
// and neither its detail nor its error holds a secret.
type Check struct {
	Name string
	Run  func(ctx context.Context) (detail string, err error)
}

func health(checks []Check) echo.HandlerFunc {
	return func(c echo.Context) error {
		answer := api.Health{Status: "ok", Checks: make([]api.HealthCheck, len(checks))}
		var running sync.WaitGroup
		for i, check := range checks {
			running.Go(func() { answer.Checks[i] = check.Result(c.Request().Context()) })
		}
		running.Wait()
		status := http.StatusOK
		for _, result := range answer.Checks {
			if !result.OK {
				status = http.StatusServiceUnavailable
				answer.Status = "unavailable"
			}
		}
		return c.JSON(status, answer)
	}
}

// Result runs the check, for a short time at most.
func (c Check) Result(ctx context.Context) api.HealthCheck {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	detail, err := c.Run(ctx)
	if err != nil {
		detail = err.Error()
	}
	return api.HealthCheck{Name: c.Name, OK: err == nil, Detail: detail}
}
