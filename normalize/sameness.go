package normalize

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// incidental are the fields of a state's result that differ between two runs which did the same.
var incidental = []string{"duration", "start_time", "__run_num__", "__jid__", "proc"}

// ResultHash is equal for returns that say the same. It ignores who answered and when, the order of a map's keys,
// the times and run numbers of states, and the process ids of commands.
func (r Return) ResultHash() [sha256.Size]byte {
	retcode := r.Retcode
	if retcode == nil { // Some job caches keep none.
		retcode = int64(0)
	}
	return sha256.Sum256(appendResult(make([]byte, 0, 256), []any{r.Lost, retcode, r.Value}, false))
}

// appendResult encodes a value so that no two that differ give the same bytes. state says that it is a state's result.
func appendResult(b []byte, v any, state bool) []byte {
	switch v := v.(type) {
	case string:
		return append(binary.AppendUvarint(append(b, 's'), uint64(len(v))), v...)
	case int64:
		return binary.AppendVarint(append(b, 'i'), v)
	case nil:
		return append(b, 'n')
	case bool:
		if v {
			return append(b, 't')
		}
		return append(b, 'f')
	case []any:
		b = append(b, '[')
		for _, item := range v {
			b = appendResult(b, item, false)
		}
		return append(b, ']')
	case *value.Map:
		return appendEntries(b, v, state)
	}
	return append(append(b, 'p'), value.Pack(v)...)
}

func appendEntries(b []byte, m *value.Map, state bool) []byte {
	entries := slices.Clone(m.Entries())
	slices.SortStableFunc(entries, func(a, b value.Entry) int { return strings.Compare(value.KeyText(a.Key), value.KeyText(b.Key)) })
	b = append(b, '{')
	for _, e := range entries {
		name, _ := e.Key.(string)
		if state && slices.Contains(incidental, name) || name == "pid" && m.Has("retcode") && m.Has("stdout") {
			continue
		}
		b = appendResult(appendResult(b, e.Key, false), e.Value, strings.Count(name, stateSeparator) >= 3)
	}
	return append(b, '}')
}

// CountStates counts the states of a return by their results. It is nil for a return that has none.
func CountStates(load Load, ret Return) *api.StateCounts {
	n := map[api.StateStatus]int{}
	for _, c := range calls(load, ret) {
		for _, s := range c.states() {
			n[s.status]++
		}
	}
	if delete(n, ""); len(n) == 0 {
		return nil
	}
	return &api.StateCounts{
		OK: n[api.StateOK], Changed: n[api.StateChanged], WouldChange: n[api.StateWouldChange], Failed: n[api.StateFailed], Skipped: n[api.StateSkipped],
	}
}
