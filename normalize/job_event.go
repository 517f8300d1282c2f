package normalize

import (
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// MayTellOfJob is a quick test of whether an event is worth keeping for FromEvent.
// The bare jid that precedes a job's "new" event is not, as it says nothing more than that.
func MayTellOfJob(tag string, data *value.Map) bool {
	if rest, ok := strings.CutPrefix(tag, "salt/job/"); ok {
		_, step, _ := strings.Cut(rest, "/")
		return announces(step, data) || strings.HasPrefix(step, "ret/") || strings.HasPrefix(step, "start/")
	}
	return tag == scheduleTag || strings.HasPrefix(tag, "salt/run/") || strings.HasPrefix(tag, "salt/wheel/") ||
		strings.HasPrefix(tag, "salt/batch/") || strings.HasPrefix(tag, "syndic/")
}

// announces reports whether a job's event has its load.
// Only "publish" has the metadata, and Salt 3006 does not send it.
func announces(step string, data *value.Map) bool {
	return step == "new" || step == "publish" && data.Has("metadata")
}

// FromEvent gives what an event of the master's bus says about a job, if anything.
func FromEvent(tag string, data *value.Map) (Record, bool) {
	if syndicTag, ok := strings.CutPrefix(tag, "syndic/"); ok {
		return fromSyndic(syndicTag, data)
	}
	if firedByMinion(data) {
		return Record{}, false
	}
	if ValidJID(tag) {
		return addedMinions(tag, data)
	}
	if tag == scheduleTag {
		return fromMasterSchedule(data)
	}
	parts := strings.SplitN(tag, "/", 4)
	if len(parts) < 4 || parts[0] != "salt" || !ValidJID(parts[2]) {
		return Record{}, false
	}
	switch parts[1] {
	case "job":
		return fromJobEvent(parts[2], parts[3], data)
	case "batch":
		return fromBatchEvent(parts[2], parts[3], data)
	case "run", "wheel":
		return fromMasterEvent(parts[2], parts[3], data)
	default:
		return Record{}, false
	}
}

// firedByMinion reports whether the master has marked an event as one whose tag a minion chose.
func firedByMinion(data *value.Map) bool { return data.Text("cmd") == "_minion_event" }

// IsReturn reports whether an event's data has the form of a return by this minion.
func IsReturn(minion string, data *value.Map) bool {
	return minion != "" && data.Text("id") == minion && data.Has("return") && !firedByMinion(data)
}

func fromJobEvent(jid, step string, data *value.Map) (Record, bool) {
	if announces(step, data) {
		return Record{Load: ParseLoad(jid, data)}, true
	}
	minion, ok := strings.CutPrefix(step, "ret/")
	if !ok || !IsReturn(minion, data) {
		return Record{}, false
	}
	load := ParseLoad(jid, data)
	return Record{Load: load, Returns: []Return{minionReturn(load, minion, data)}}, true
}

func fromMasterEvent(jid, step string, data *value.Map) (Record, bool) {
	if step != "new" && step != "ret" {
		return Record{}, false
	}
	load, ok := masterLoad(jid, data)
	if !ok {
		return Record{}, false
	}
	// Where the master wraps a wheel call in a second job, only the events of that one carry their own tag.
	load.Uncached = load.Kind == api.KindWheel && data.Has("tag")
	if step == "new" {
		load.AnnouncedAt = ParseStamp(data.Get("_stamp"))
		return Record{Load: load}, true
	}
	ret := masterReturn(load, data)
	ret.At = ParseStamp(data.Get("_stamp"))
	return Record{Load: load, Returns: []Return{ret}}, true
}

// scheduleTag is the tag of the only event that tells of a job of the master's own schedule.
const scheduleTag = "__schedule_return"

// fromMasterSchedule gives such a job the time of its event as its jid, since Salt gives it none and does not store it.
func fromMasterSchedule(data *value.Map) (Record, bool) {
	at := ParseStamp(data.Get("_stamp"))
	load := Load{
		JID: JIDAt(at), Kind: api.KindRunner, Schedule: data.Text("schedule"), Minions: []string{Master},
		Published: true, Uncached: true,
	}
	load.setCall(data.Text("fun"), data.Get("fun_args"))
	load.Metadata, _ = Scrub(data.Get("metadata")).(*value.Map)
	if at.IsZero() || load.Fun == nil || load.Schedule == "" || !data.Has("return") {
		return Record{}, false
	}
	ret := masterReturn(load, data)
	ret.At = at
	ret.Unconfirmed = true
	return Record{Load: load, Returns: []Return{ret}}, true
}

// StartOf reads the event by which a minion says that it has begun a job. The master vouches for its id.
func StartOf(tag string, data *value.Map) (jid, minion string, ok bool) {
	rest, isJob := strings.CutPrefix(tag, "salt/job/")
	jid, step, _ := strings.Cut(rest, "/")
	minion, isStart := strings.CutPrefix(step, "start/")
	return jid, minion, isJob && isStart && ValidJID(jid) && firedByMinion(data) && data.Text("id") == minion
}

// fromSyndic reads a lower master's announcement of the minions that it expects.
// The tag is what follows "syndic/": the syndic's id, then the lower master's own tag.
func fromSyndic(tag string, data *value.Map) (Record, bool) {
	syndic, inner, _ := strings.Cut(tag, "/")
	jid := strings.TrimSuffix(strings.TrimPrefix(inner, "salt/job/"), "/new")
	if !ValidJID(jid) {
		return Record{}, false
	}
	record, ok := addedMinions(jid, data)
	record.Syndic = syndic
	return record, ok
}

func addedMinions(jid string, data *value.Map) (Record, bool) {
	minions := union(value.Strings(data.Get("minions")), nil)
	return Record{Load: Load{JID: jid, Minions: minions}}, len(minions) > 0
}

// minionReturn copies the named fields of a minion's answer.
func minionReturn(load Load, minion string, m *value.Map) Return {
	ret := Return{
		Minion: minion, Value: load.scrubResult(m.Get("return")), Retcode: m.Get("retcode"),
		Success: m.Get("success"), Out: m.Text("out"), At: ParseStamp(m.Get("_stamp")),
	}
	if ret.Success == true && privateResult("", load.Arg) {
		ret.Value = Mask
	}
	return ret
}

// masterReturn unwraps the envelope of a runner or wheel job.
func masterReturn(load Load, envelope *value.Map) Return {
	envelope = scrubEnvelope(load, envelope)
	return Return{
		Minion: Master, Value: envelope.Get("return"),
		Retcode: envelope.Get("retcode"), Success: envelope.Get("success"), Lost: !envelope.Has("return"),
	}
}

// Result gives the unscrubbed value in the event of a return, for saltgate's own use. A failure is an api.MasterError.
func Result(tag string, data *value.Map) (any, error) {
	if record, ok := FromEvent(tag, data); ok && len(record.Returns) == 1 {
		if failure := Judge(record.Load, record.Returns[0]).Error; failure != nil {
			return nil, api.MasterError.Errorf("%s failed: %s", record.Load.function(), failure.Message)
		}
	}
	return data.Get("return"), nil
}

// jobTagPrefixes come before the jid in the tags of a job's events.
var jobTagPrefixes = []string{"salt/job/", "salt/run/", "salt/wheel/", "salt/batch/"}

// EventJob reports whether a tag is that of a job's event, also of one that a syndic has passed on.
// The jid is "" if the tag has none that is valid, as whoever publishes a job can choose any text for it.
func EventJob(tag string) (jid string, ok bool) {
	for strings.HasPrefix(tag, "syndic/") {
		_, tag, _ = strings.Cut(strings.TrimPrefix(tag, "syndic/"), "/")
	}
	if ValidJID(tag) {
		return tag, true
	}
	for _, prefix := range jobTagPrefixes {
		rest, found := strings.CutPrefix(tag, prefix)
		if !found {
			continue
		}
		jid, _, _ = strings.Cut(rest, "/")
		if !ValidJID(jid) {
			return "", true
		}
		return jid, true
	}
	return "", false
}

// EventJID gives the jid of the job that a tag belongs to, or "".
func EventJID(tag string) string {
	jid, _ := EventJob(tag)
	return jid
}
