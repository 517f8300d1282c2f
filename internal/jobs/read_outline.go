package jobs

import (
	"encoding/binary"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// largeBytes is the size of a return past which lists show its outline.
	largeBytes   = 16 << 10
	previewBytes = 200
)

// outline is a return without its value and states. That of a large return is stored, as JSON.
type outline struct {
	Return  api.Return       `json:"return"`
	States  *api.StateCounts `json:"states,omitempty"`
	Preview string           `json:"preview,omitempty"`
}

func newOutline(load normalize.Load, ret normalize.Return) outline {
	verdict := normalize.Judge(load, ret)
	o := outline{States: verdict.States, Return: api.Return{
		Minion: ret.Minion, Retcode: verdict.Retcode, ReturnedAt: api.Known(ret.At), Value: value.JSON(nil), Truncated: verdict.Truncated, Error: verdict.Error,
	}}
	if o.States == nil && !ret.Lost {
		text := plainText(beginning(ret.Value, new(previewBytes)))
		o.Preview = strings.ToValidUTF8(text[:min(len(text), previewBytes)], "")
	}
	return o
}

// beginning cuts a value to a part whose JSON starts with the same room bytes, as the whole may have megabytes.
// It takes from room no more than that JSON has.
func beginning(v any, room *int) any {
	*room--
	switch v := v.(type) {
	case string:
		v = strings.ToValidUTF8(v[:min(len(v), previewBytes+utf8.UTFMax)], "")
		*room -= len(v)
		return v
	case []any:
		var items []any
		for i := 0; i < len(v) && *room >= 0; i++ {
			items = append(items, beginning(v[i], room))
		}
		return items
	case *value.Map:
		m := value.NewMap()
		for i, entries := 0, v.Entries(); i < len(entries) && *room >= 0; i++ {
			m.Append(entries[i].Key, beginning(entries[i].Value, room))
		}
		return m
	}
	return v
}

// digest gives what the index keeps beside a return of the given size. Anybody who sees the job may see it.
func (s *summary) digest(ret normalize.Return, size int) (d index.Digest) {
	sum := ret.ResultHash()
	d.Result = int64(binary.BigEndian.Uint64(sum[:])>>1) | 1
	if size > largeBytes {
		d.Outline, _ = json.Marshal(newOutline(s.Load, s.masked(ret))) // Without one, the body is read.
	}
	return d
}

// outlineOf gives the outline of a return that has either that or its body.
func (s *Service) outlineOf(job *summary, r index.Return, caller *auth.Caller) (o outline) {
	switch {
	case !r.Answered:
		return outline{Return: s.describe(job, r, caller)}
	case r.Digest.Outline == nil || json.Unmarshal(r.Digest.Outline, &o) != nil:
		o = newOutline(job.Load, s.readable(job, r, job.showsReturnsWhole(caller)))
	}
	o.Return.Minion, o.Return.Status = r.Minion, r.Status
	return o
}
