package normalize

import (
	"errors"
	"fmt"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Pack encodes a load for storage, without loss.
func (l Load) Pack() []byte {
	return packFields(
		"jid", l.JID, "kind", string(l.Kind), "fun", knownList(l.Fun), "multi", l.Multi,
		"arg", knownList(l.Arg), "masked", l.Masked, "tgt", l.Tgt, "tgt_type", l.TgtType, "user", l.User,
		"metadata", knownMap(l.Metadata), "minions", knownList(l.Minions), "missing", knownList(l.Missing),
		"schedule", l.Schedule, "published", l.Published, "uncached", l.Uncached,
		"master", l.MasterID, "announced", knownTime(l.AnnouncedAt), "minions_suffice", l.MinionsSuffice,
		"batch_total", knownCount(l.BatchTotal), "owner", l.Owner, "origin", string(l.Origin), "nocache", l.NoCache,
	)
}

// UnpackLoad reads what Load.Pack wrote.
func UnpackLoad(packed []byte) (Load, error) {
	m, err := unpackFields(packed)
	batchTotal, _ := m.Get("batch_total").(int64)
	return Load{
		JID: m.Text("jid"), Kind: api.JobKind(m.Text("kind")), Fun: value.Strings(m.Get("fun")), Multi: m.Has("multi"),
		Arg: m.List("arg"), Masked: m.Has("masked"),
		Tgt: m.Get("tgt"), TgtType: m.Text("tgt_type"), User: m.Text("user"),
		Metadata: m.Map("metadata"), Minions: value.Strings(m.Get("minions")), Missing: value.Strings(m.Get("missing")),
		Schedule: m.Text("schedule"), Published: m.Has("published"), Uncached: m.Has("uncached"),
		MasterID: m.Text("master"), AnnouncedAt: packedTime(m.Get("announced")),
		MinionsSuffice: m.Has("minions_suffice"), BatchTotal: int(batchTotal),
		Owner: m.Text("owner"), Origin: api.JobSource(m.Text("origin")), NoCache: m.Has("nocache"),
	}, err
}

// Pack encodes a return for storage. Only Unconfirmed is left for the store to keep beside it.
func (r Return) Pack() []byte {
	return packFields("id", r.Minion, "answer", []any{r.Value, r.Retcode, r.Success},
		"out", r.Out, "at", knownTime(r.At), "lost", r.Lost)
}

// UnpackReturn reads what Return.Pack wrote.
func UnpackReturn(packed []byte) (Return, error) {
	m, err := unpackFields(packed)
	if err != nil {
		return Return{}, err
	}
	answer := m.List("answer")
	if len(answer) != 3 {
		return Return{}, errors.New("decode a stored return: it has no answer")
	}
	return Return{
		Minion: m.Text("id"), Value: answer[0], Retcode: answer[1], Success: answer[2],
		Out: m.Text("out"), At: packedTime(m.Get("at")), Lost: m.Has("lost"),
	}, nil
}

// packFields encodes alternating names and values, leaving out those that are nil, false or "".
func packFields(pairs ...any) []byte {
	m := value.NewMap()
	for i := 0; i < len(pairs); i += 2 {
		if v := pairs[i+1]; v != nil && v != false && v != "" {
			m.Append(pairs[i], v)
		}
	}
	return value.Pack(m)
}

func unpackFields(packed []byte) (*value.Map, error) {
	v, err := value.Unpack(packed)
	if err != nil {
		return nil, fmt.Errorf("decode a stored job: %w", err)
	}
	m, ok := v.(*value.Map)
	if !ok {
		return nil, errors.New("decode a stored job: it is not a map")
	}
	return m, nil
}

func knownList[T any](list []T) any {
	if list == nil {
		return nil
	}
	return list
}

func knownMap(m *value.Map) any {
	if m == nil {
		return nil
	}
	return m
}

func knownCount(n int) any {
	if n == 0 {
		return nil
	}
	return int64(n)
}

func knownTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}

func packedTime(v any) time.Time {
	if micros, ok := v.(int64); ok {
		return time.UnixMicro(micros).UTC()
	}
	return time.Time{}
}
