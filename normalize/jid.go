package normalize

import (
	"fmt"
	"strings"
	"time"
)

const (
	jidDigits = 20
	// maxJID leaves room for the process id that unique_jid appends.
	maxJID        = 64
	jidLayout     = "20060102150405.000000"
	stampLayout   = "2006-01-02T15:04:05.999999"
	jobTimeLayout = "2006, Jan 02 15:04:05.000000"
)

// JIDPattern is the form of a jid, for the OpenAPI document. ValidJID also wants the digits to be a date and time.
var JIDPattern = fmt.Sprintf(`^[0-9]{%d}(_[0-9A-Za-z_-]{1,%d})?$`, jidDigits, maxJID-jidDigits-1)

// ValidJID reports whether text is a job id: a time in 20 digits, which an underscore and letters or digits may follow.
func ValidJID(text string) bool {
	_, ok := JIDTime(text)
	return ok
}

// JIDTime gives the time at which a job started, and whether the jid is valid.
func JIDTime(jid string) (time.Time, bool) {
	digits, suffix, hasSuffix := strings.Cut(jid, "_")
	if len(digits) != jidDigits || len(jid) > maxJID || strings.Trim(digits, "0123456789") != "" {
		return time.Time{}, false
	}
	if hasSuffix && (suffix == "" || strings.ContainsFunc(suffix, foreignToJID)) {
		return time.Time{}, false
	}
	t, err := time.Parse(jidLayout, digits[:14]+"."+digits[14:])
	return t, err == nil
}

func foreignToJID(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// JIDAt is the jid of a job that starts at t. Jids sort by time.
func JIDAt(t time.Time) string {
	return strings.Replace(t.UTC().Format(jidLayout), ".", "", 1)
}

// ParseJobTime reads a StartTime or EndTime of the jobs runner. Anything else gives the zero time.
func ParseJobTime(text string) time.Time {
	t, _ := time.Parse(jobTimeLayout, strings.TrimSpace(text))
	return t
}

// FormatJobTime writes a time as the jobs runner does.
func FormatJobTime(t time.Time) string { return t.UTC().Format(jobTimeLayout) }

// ParseStamp reads an event's _stamp. It is in UTC, and only some releases say so.
func ParseStamp(v any) time.Time {
	if t, ok := v.(time.Time); ok {
		return t
	}
	text, _ := v.(string)
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t.UTC()
	}
	t, _ := time.Parse(stampLayout, text)
	return t
}
