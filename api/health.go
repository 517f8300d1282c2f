package api

// Health is the answer of /healthz and /readyz.
type Health struct {
	// Status is "ok", or "unavailable" when a check fails.
	Status string        `json:"status" enums:"ok,unavailable"`
	Checks []HealthCheck `json:"checks"`
}

// HealthCheck is the state of one thing that saltgate depends on.
type HealthCheck struct {
	Name string `json:"name" example:"master"`
	OK   bool   `json:"ok"`
	// Detail is the cause of a failure, or progress. It may be empty.
	Detail string `json:"detail"`
}
