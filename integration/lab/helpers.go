package lab

import (
	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/salttest"
)

// The helpers that unit tests share with the lab, so that an end-to-end test needs only this import.
var (
	Check      = testkit.Check
	Eventually = testkit.Eventually

	FreePort       = servertest.FreePort
	StartRedis     = servertest.StartRedis
	StartSentinel  = servertest.StartSentinel
	StartStore     = servertest.StartStore
	PostgresURL    = servertest.PostgresURL
	NewPostgresURL = servertest.NewPostgresURL
	OnPostgres     = servertest.OnPostgres
	CopyDatabase   = servertest.CopyDatabase

	RealSalt   = salttest.RealSalt
	Release    = salttest.Release
	SaltPython = salttest.Python
)
