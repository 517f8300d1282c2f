package store

import (
	"crypto/rand"
	"strings"
	"time"
)

// AfterEveryID sorts after whatever NewID gives, so it starts a listing of the newest first.
const AfterEveryID = "9"

// NewID gives a unique id for a row. Ids sort by their time.
func NewID(at time.Time) string {
	return at.UTC().Format("20060102150405.000000-") + strings.ToLower(rand.Text()[:8])
}
