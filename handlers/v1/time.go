package v1

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

const exampleTime = "2027-01-02T15:04:05Z"

var (
	// isoTime takes ISO 8601 with or without its separators and seconds. The last group is whatever follows.
	isoTime = regexp.MustCompile(`^(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d):?(\d\d)(?::?(\d\d)([.,]\d+)?)?(.*))?$`)
	// isoOffset takes a space for a plus sign, which is how one arrives that was typed into a URL.
	// Go and Java may write the zone's name after the offset.
	isoOffset = regexp.MustCompile(`^ ?(?:Z|UTC|GMT|([-+ ])(\d\d)(?::?(\d\d))?(?: [A-Z]+| [-+ ]\d+)?)(?:\[[^]]+\])?$`)
	zoneName  = regexp.MustCompile(`^ ?[A-Z]+$`)
	number    = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// parseBound reads one end of a period: a time, a date, which starts at midnight UTC, or how long ago it was.
// Its error continues a sentence that names the field.
func parseBound(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return date, nil
	}
	if ago, err := model.ParseDuration(text); err == nil && text != "0" {
		return now.Add(-time.Duration(ago)), nil
	}
	t, err := parseTime(text)
	if err != nil {
		return t, fmt.Errorf("%w; it also takes a date such as 2027-01-02, or an age such as 24h or 7d", err)
	}
	return t, nil
}

// parseTime reads every time in a request: RFC 3339, and the other spellings that the common languages write.
// It refuses a text that could mean more than one instant. Its error continues a sentence that names the field.
func parseTime(text string) (time.Time, error) {
	if t, err := time.Parse(http.TimeFormat, text); err == nil {
		return t, nil
	}
	parts := isoTime.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	switch {
	case parts == nil && number.MatchString(text):
		return time.Time{}, timeError(text, "is a number, which could count seconds or milliseconds")
	case parts == nil:
		return time.Time{}, timeError(text, "is not a time")
	}
	year, month, day := parts[1], parts[2], parts[3]
	hour, minute, second, fraction := parts[4], parts[5], cmp.Or(parts[6], "00"), parts[7]
	zone := parts[8]
	offset, hasOffset := readOffset(zone)
	switch {
	case hour == "":
		return time.Time{}, timeError(text, "is a date without a time of day and a zone")
	case zone == "":
		return time.Time{}, timeError(text, "has no zone, so it could be UTC or a local time")
	case !hasOffset && zoneName.MatchString(zone):
		return time.Time{}, timeError(text, "has an abbreviation in place of an offset, and zones share those")
	case !hasOffset:
		return time.Time{}, timeError(text, "is not a time")
	}
	standard := fmt.Sprintf("%s-%s-%sT%s:%s:%s%s%s", year, month, day, hour, minute, second, fraction, offset)
	t, err := time.Parse(time.RFC3339, standard)
	if err != nil {
		return time.Time{}, timeError(text, "has a part that is out of range")
	}
	return t, nil
}

// readOffset gives a zone as RFC 3339 writes it.
func readOffset(zone string) (offset string, ok bool) {
	parts := isoOffset.FindStringSubmatch(zone)
	if parts == nil {
		return "", false
	}
	sign, hours, minutes := parts[1], parts[2], cmp.Or(parts[3], "00")
	switch sign {
	case "":
		return "Z", true
	case "-":
		return "-" + hours + ":" + minutes, true
	default:
		return "+" + hours + ":" + minutes, true
	}
}

func timeError(text, cause string) error {
	return fmt.Errorf("must be an RFC 3339 time with its zone, such as %s: %.80q %s", exampleTime, text, cause)
}
