package api

import "time"

// The limits on requests. The services enforce them, and openapi/gen writes them into the OpenAPI document.
// A length counts characters, as JSON Schema does, unless its name says bytes.
const (
	// MaxBodyBytes bounds a request's body, and MaxLoginBodyBytes one that comes without a login.
	MaxBodyBytes      = 16 << 20
	MaxLoginBodyBytes = 64 << 10
	// MaxBodyDepth bounds the nesting of a body's lists and objects.
	MaxBodyDepth = 100

	// MinJobTimeout and MaxJobTimeout bound a job's timeout.
	MinJobTimeout = 100 * time.Millisecond
	MaxJobTimeout = 24 * time.Hour
	// MaxMetadataBytes bounds a job's metadata as JSON, since every minion sends it back.
	MaxMetadataBytes = 16 << 10
	// MaxIdempotencyKeyLength bounds the header Idempotency-Key.
	MaxIdempotencyKeyLength = 255
	// MaxRolloutPause bounds the pause between two waves.
	MaxRolloutPause = 24 * time.Hour

	// MaxWords and MaxWordsBytes bound the arguments of a preview, far above what a person types.
	// The latter is Linux's limit on one argument of a command.
	MaxWords      = 100
	MaxWordsBytes = 128 << 10

	// MaxTokenNameLength and MaxTokenLife bound an API token.
	MaxTokenNameLength = 100
	MaxTokenLife       = 366 * 24 * time.Hour

	// MaxMetadataFilters and MaxFunFilterLength bound a search of the job history.
	MaxMetadataFilters = 8
	MaxFunFilterLength = 200
	// MaxNameFilterBytes bounds a filter by user, minion or address.
	MaxNameFilterBytes = 8 << 10
	// MaxEventFilters and MaxEventFilterLength bound a stream's filters together, as they are tried on every event.
	MaxEventFilters      = 100
	MaxEventFilterLength = 1024
	// MaxChosenGrains bounds the grains that a list of minions can be cut to.
	MaxChosenGrains = 200
	// MaxPathBytes bounds a file's path and an environment's name. It is the longest path that Linux opens.
	MaxPathBytes = 4096
)
