package tracker_test

import (
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const inCluster = jobstest.Hasty + "\ncluster_peers: [peer]"

func TestAClusterStoresReturnsWithoutTheirEvents(t *testing.T) {
	r := jobstest.New(t, inCluster)
	jid := r.NewJID()
	r.Store(jid, nil, "web1")
	r.Announce(jid, "db1", "web1")
	r.Eventually(jid, "incomplete db1:no_response web1:succeeded")
}

func TestNobodyIsSilentWhileAPeerIsOutOfTouch(t *testing.T) {
	r := jobstest.New(t, inCluster)
	r.PeerMissed.Store(true)
	jid := r.NewJID()
	r.Store(jid, nil)
	r.Announce(jid, "db1", "web1")
	r.Eventually(jid, "unknown db1:unknown web1:unknown")
}

func TestOnlyAMinionsOwnStartEventIsEvidence(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	jid := publishOn(r, "cmd.run", "db1", "web1")
	r.Fire("salt/job/"+jid+"/start/web1", "cmd", "_minion_event", "id", "web1")
	r.Fire("salt/job/"+jid+"/start/db1", "cmd", "_minion_event", "id", "web1")
	r.Tracker.EndRound(jid)
	r.Want(jid, "incomplete db1:no_response web1:unknown")
}

func TestAKillNamesItsSenderAsTheMasterDoes(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	jid, kill := publishOn(r, "cmd.run", "db1", "web1"), r.NewJID()
	r.Answer(jid, "db1", true)
	r.Fire("salt/job/"+kill+"/new", "fun", "saltutil.kill_job", "arg", []any{jid}, "user", "ann", "minions", []any{"web1"})
	r.Answer(kill, "web1", "Signal 9 sent to job "+jid+" at pid 7", "fun", "saltutil.kill_job", "user", "bob")
	r.Eventually(jid, "killed db1:succeeded web1:killed")
	job, err := r.Job(t.Context(), r.Admin, jid, 0)
	jobstest.Check(t, err)
	if job.KilledBy == nil || *job.KilledBy != "ann" {
		t.Errorf("the job was killed by %v, want ann", job.KilledBy)
	}
}

func TestAKillIsFoundInTheJobCache(t *testing.T) {
	for _, age := range []time.Duration{time.Second, time.Hour} {
		for _, killComesLater := range []bool{false, true} {
			r := jobstest.New(t, jobstest.Hasty)
			began := time.Now().Add(-age)
			jid, kill := normalize.JIDAt(began), normalize.JIDAt(began.Add(time.Millisecond))
			r.Store(jid, nil, "db1")
			if killComesLater {
				r.Reconcile()
				r.Eventually(jid, "incomplete db1:succeeded web1:no_response")
			}
			load := value.NewMap("fun", "saltutil.kill_job", "arg", []any{jid}, "user", "ann", "minions", []any{"web1"})
			answer := normalize.Return{Minion: "web1", Value: "Signal 9 sent to job " + jid + " at pid 7", Retcode: int64(0)}
			r.With(func() {
				r.Cached[kill] = normalize.Record{Load: normalize.ParseLoad(kill, load), Returns: []normalize.Return{answer}}
			})
			r.Reconcile()
			r.Eventually(jid, "killed db1:succeeded web1:killed")
		}
	}
}
