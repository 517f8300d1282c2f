package summary

import (
	"encoding/binary"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// LargeBytes is the size of a return past which lists show its outline.
	LargeBytes   = 16 << 10
	previewBytes = 200
)

// Outline is a return without its value and states. That of a large return is stored, as JSON.
type Outline struct {
	Return  api.Return       `json:"return"`
	States  *api.StateCounts `json:"states,omitempty"`
	Preview string           `json:"preview,omitempty"`
}

// NewOutline gives the outline of a return.
func NewOutline(load normalize.Load, ret normalize.Return) Outline {
	verdict := normalize.Judge(load, ret)
	o := Outline{States: verdict.States, Return: api.Return{
		Minion: ret.Minion, Retcode: verdict.Retcode, ReturnedAt: api.Known(ret.At), Value: value.JSON(nil),
		Truncated: verdict.Truncated, Error: verdict.Error, Unconfirmed: ret.Unconfirmed,
	}}
	if o.States == nil && !ret.Lost {
		text := plainText(beginning(ret.Value, new(previewBytes)))
		o.Preview = strings.ToValidUTF8(text[:min(len(text), previewBytes)], "")
	}
	return o
}

// beginning cuts a value short, so that a preview does not encode megabytes. The JSON of the result starts with the
// same *room bytes as that of the whole. *room is lowered by at most the number of bytes that the result takes.
func beginning(v any, room *int) any {
	*room--
	switch v := v.(type) {
	case string:
		v = strings.ToValidUTF8(v[:min(len(v), previewBytes+utf8.UTFMax)], "")
		*room -= len(v)
		return v
	case []any:
		var items []any
		for _, item := range v {
			if *room < 0 {
				break
			}
			items = append(items, beginning(item, room))
		}
		return items
	case *value.Map:
		m := value.NewMap()
		for _, entry := range v.Entries() {
			if *room < 0 {
				break
			}
			m.Append(entry.Key, beginning(entry.Value, room))
		}
		return m
	}
	return v
}

// Digest gives what the index keeps beside a return of the given size. Anybody who sees the job may see it.
func (j *Job) Digest(ret normalize.Return, size int) index.Digest {
	sum := ret.ResultHash()
	// The index keeps zero and negative numbers for returns without a result.
	digest := index.Digest{Result: int64(binary.BigEndian.Uint64(sum[:])>>1) | 1}
	if size > LargeBytes {
		digest.Outline, _ = json.Marshal(NewOutline(j.Load, j.ForAnybody(ret))) // Without one, readers use the body.
	}
	return digest
}
