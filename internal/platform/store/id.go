package store

import (
	"crypto/rand"
	"regexp"
	"strings"
	"time"
)

// AfterEveryID sorts after whatever NewID gives, so it starts a listing of the newest first.
const AfterEveryID = "9"

// NewID gives a unique id for a row. Ids sort by their time.
func NewID(at time.Time) string {
	return at.UTC().Format("20060102150405.000000-") + strings.ToLower(rand.Text()[:8])
}

var idPattern = regexp.MustCompile(`\d{14}\.\d{6}-[a-z2-7]{8}`)

// FindIDs gives what NewID has made, wherever it is in a text and in whichever letter case.
func FindIDs(text string) []string { return idPattern.FindAllString(strings.ToLower(text), -1) }
