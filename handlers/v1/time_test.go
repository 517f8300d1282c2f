package v1

import (
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
)

// timeReaders read a time in each place where a request can have one.
var timeReaders = map[string]func(text string) (time.Time, error){
	`the parameter "since"`: func(text string) (time.Time, error) {
		q := &query{Values: url.Values{"since": {text}}}
		since := q.bound("since")
		return since, q.err
	},
	`the field "expires_at"`: func(text string) (time.Time, error) {
		body, err := json.Marshal(map[string]string{"name": "ci", "expires_at": text})
		if err != nil {
			return time.Time{}, err
		}
		var request api.TokenRequest
		if err := decodeBody(body, &request); err != nil {
			return time.Time{}, err
		}
		return *request.ExpiresAt, nil
	},
}

func TestTimesAsClientsSpellThem(t *testing.T) {
	want := time.Date(2027, time.January, 2, 15, 4, 0, 0, time.UTC)
	for text, after := range map[string]time.Duration{
		"2027-01-02T15:04:00Z":                    0,
		"2027-01-02t15:04:05z":                    5 * time.Second,
		"2027-01-02T15:04:00.250000+0000":         250 * time.Millisecond, // OpenAPI Generator's Python
		"2027-01-02T09:34:00-0530":                0,
		"2027-01-02T14:34:00-00:30":               0,
		"2027-01-02T20:34:00 05:30":               0, // An unescaped plus sign
		"2027-01-02T16:04:00.5 0100":              500 * time.Millisecond,
		"2027-01-02 16:04:00+01:00":               0, // Python's str
		"2027-01-02 16:04:00 01:00":               0,
		"2027-01-02 16:04:00+01":                  0, // PostgreSQL
		"2027-01-02 16:04:00 +0100":               0, // Ruby and git
		"2027-01-02 16:04:00  0100":               0,
		"2027-01-02 15:04:00 UTC":                 0,
		"2027-01-02 16:04:00 +0100 CET":           0, // Go's String
		"2027-01-02 19:04:00 +0400 +04":           0,
		"2027-01-02T15:04Z":                       0, // Java leaves out zero seconds
		"2027-01-02T16:04:00+01:00[Europe/Paris]": 0,
		"2027-01-02T15:04:00,000000001+00:00":     time.Nanosecond, // date -Ins
		"20270102T150400Z":                        0,
		"Sat, 02 Jan 2027 15:04:00 GMT":           0, // JavaScript's toUTCString
	} {
		for place, read := range timeReaders {
			got, err := read(text)
			if err != nil || !got.Equal(want.Add(after)) {
				t.Errorf("%s of %q is %v, %v", place, text, got, err)
			}
		}
	}
}

func TestUnclearTimesNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"2027-01-02T15:04:05":          "has no zone",
		"2027-01-02T15:04:05.000000":   "has no zone",
		"2027-01-02 15:04":             "has no zone",
		"2027-01-02":                   "without a time of day",
		"2027-01-02 15:04:05 CST":      "abbreviation",
		"1798902245":                   "seconds or milliseconds",
		"2027-02-30T15:04:05Z":         "out of range",
		"2027-01-02T15:04:05+25:00":    "out of range",
		"2027-01-02T15:04:05+1":        "is not a time",
		"2027-01-02T15:04:05 GMT+0100": "is not a time",
		"2027-01-02T15:04:05Z CET":     "is not a time",
		"01/02/2027 15:04:05 +00:00":   "is not a time",
		"yesterday":                    "is not a time",
	} {
		for place, read := range timeReaders {
			if text == "2027-01-02" && strings.Contains(place, "since") {
				continue // A period's end takes a date.
			}
			_, err := read(text)
			if !errors.Is(err, api.InvalidRequest) || !strings.HasPrefix(err.Error(), place) ||
				!strings.Contains(err.Error(), cause) {
				t.Errorf("%s of %q: %v; want %q", place, text, err, cause)
			}
		}
	}
}

func TestAPeriodsEndTakesADateOrAnAge(t *testing.T) {
	now := time.Date(2027, 1, 9, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"2027-01-02": "2027-01-02T00:00:00Z", "24h": "2027-01-08T12:00:00Z", "1w1d": "2027-01-01T12:00:00Z",
		"90m": "2027-01-09T10:30:00Z",
	} {
		if got, err := parseBound(text, now); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("%q is %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"0", "24", "-24h", "1M", "2027-02-30"} {
		if got, err := parseBound(text, now); err == nil {
			t.Errorf("%q is taken for %v", text, got)
		}
	}
}
