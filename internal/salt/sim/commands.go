package sim

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

var errStopped = errors.New("the simulated master is stopped")

// Job is a command typed on the master's host, or on a minion. No permission is checked.
type Job struct {
	// Tgt and TgtType, which defaults to glob, are for Salt alone.
	Tgt     any
	TgtType string
	Fun     string
	// Arg may hold "name=value" for a keyword argument.
	Arg      []any
	Metadata *value.Map
	// User logs in for the job, so that its stored load holds a token. The default is the master's own user.
	User string
	// At puts the job in the past: it then fires no events, and its waits take no time.
	At time.Time
}

func (j Job) tgtType() string { return cmp.Or(j.TgtType, target.Glob) }

// Result is a job that has ended.
type Result struct {
	JID string
	// Minions were expected to answer, and Returns holds the return events of those that did, by id.
	Minions []string
	Returns *value.Map
}

// Salt runs a job as the salt command does, and waits for the minions that work on it.
func (m *Master) Salt(job Job) (Result, error) { return m.gather(&clock{job.At}, job) }

// gather runs a job, and moves the clock to its end.
func (m *Master) gather(c *clock, job Job) (Result, error) {
	spec, err := target.Expand(target.Spec{Tgt: job.Tgt, Type: job.tgtType()}, m.conf.Load().Nodegroups)
	if err != nil {
		return Result{}, err
	}
	p := m.prepare(*c, m.commandLoad(c, spec, job))
	if len(p.expected.Minions) == 0 {
		return Result{}, fmt.Errorf("no minion matches %s", value.Str(job.Tgt))
	}
	answers, working := make(chan *value.Map, len(p.fleet.Minions)+len(p.fleet.Resources)), -1
	m.whileUp(func() { working = m.publish(p, func(ret *value.Map) { answers <- ret }) })
	if working < 0 {
		return Result{}, errStopped
	}
	result := Result{JID: p.load.Text("jid"), Minions: p.expected.Minions, Returns: value.NewMap()}
	for range working {
		if ret := <-answers; ret != nil {
			result.Returns.Append(ret.Get("id"), ret)
			if at := normalize.ParseStamp(ret.Get("_stamp")); c.isPast() && at.After(c.past) {
				c.past = at
			}
		}
	}
	return result, nil
}

func (m *Master) commandLoad(c *clock, spec target.Spec, job Job) *value.Map {
	load := value.NewMap("cmd", "publish", "tgt", spec.Tgt, "fun", job.Fun, "arg", append([]any{}, job.Arg...),
		"tgt_type", spec.Type, "ret", "", "user", cmp.Or(job.User, m.conf.Load().User))
	kwargs := value.NewMap()
	if job.User != "" {
		kwargs.Set("token",
			m.issueToken(value.NewMap("name", job.User, "eauth", "file"), c.now(), m.conf.Load().TokenExpire).Get("token"))
	}
	if job.Metadata != nil {
		kwargs.Set("metadata", job.Metadata)
	}
	if kwargs.Len() > 0 {
		load.Set("kwargs", kwargs)
	}
	return load
}

// SaltRun runs a runner as salt-run does, and gives the data of its ret event.
func (m *Master) SaltRun(job Job) *value.Map {
	args, kwargs := saltarg.Parse(job.Arg)
	call := m.runnerCall(clock{job.At}, cmp.Or(job.User, m.conf.Load().User))
	return call.run(runnerFunctions, job.Fun, value.NewMap("arg", args, "kwarg", kwargs), m.whileUp)
}

// SaltCall runs a function as salt-call does on a minion, and gives the data of its event.
// The master first hears of such a job by its return, which has no user and no success flag.
func (m *Master) SaltCall(id string, job Job) (*value.Map, error) {
	n, err := m.minion(id)
	if err != nil {
		return nil, err
	}
	return m.runAlone(n, job, nil)
}

// runAlone runs a job that nobody published. Its return gets the extra fields.
func (m *Master) runAlone(n *minion, job Job, extra *value.Map) (ret *value.Map, err error) {
	id := n.ID
	e := &execution{
		master: m, minion: n, clock: clock{job.At}, alive: m.life,
		job: value.NewMap("fun", job.Fun, "arg", append([]any{}, job.Arg...)),
	}
	m.turns <- struct{}{}
	ret = merged(e.run(), extra)
	<-m.turns
	ret.Delete("success")
	jid := m.newJID(&e.clock)
	ret = merged(ret, value.NewMap(
		"jid", jid, "ts", e.clock.now().Unix(), "arg", ret.Get("fun_args"), "tgt_type", target.Glob, "tgt", id,
	))
	err = errStopped
	m.whileUp(func() {
		m.saveLoad(&e.clock, jid, ret, []string{id})
		m.receive(&e.clock, ret)
		err = nil
	})
	return ret, err
}
