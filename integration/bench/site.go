package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize/value"
)

var (
	_ = register(size{jobs: 2_000, minions: 1_000, files: 500, payload: 1_000, usual: true}.suite("A usual site", 3))
	_ = register(size{jobs: 20_000, minions: 10_000, files: 5_000, payload: 10_000}.suite("Ten times that", 2))
)

// size is what a master holds, beside its three real minions.
type size struct {
	// minions have a key and cached data, and never answer.
	jobs, minions int
	files         fileTree
	// payload is the bytes of a job's argument, a webhook's body and a page.
	payload int
	// usual asks for all that does not depend on the size as well: throughput, and the time beside a bare call.
	usual bool
}

// site measures every route and command on a master of some size.
type site struct {
	*bench
	size
	// matching are the minions that threeTerms matches.
	matching []string
}

// With the default max_event_size, salt-api gives VALUE_TRIMMED for a long list. The master's own periodic scan
// of the roots would take its turn at the CPU at random.
const siteConfig = `
file_roots: {base: [$ROOT/srv/salt], __env__: [$ROOT/trees/__env__]}
max_event_size: 67108864
roots_update_interval: 86400
`

func (z size) suite(name string, rank int) suite {
	s := &site{size: z}
	return suite{Name: name, Rank: rank, Lab: s.options(), Run: func(ctx context.Context, b *bench) error {
		s.bench = b
		return s.measure(ctx)
	}}
}

func (s *site) options() *lab.Options {
	return &lab.Options{
		Files: map[string]string{
			"www/index.html":           strings.Repeat("<p>app</p>", s.payload/10),
			"srv/salt/top.sls":         "base: {'*': [core], 'role:web': [match: grain, nginx]}",
			"srv/salt/core.sls":        "core: test.nop",
			"srv/pillar/top.sls":       "base: {web1: [inspected]}",
			"srv/pillar/inspected.sls": inspectedPillar,
		},
		MinionConfig: inspectedConfig,
		Prepare:      s.fill,
	}
}

func (s *site) fill(m *lab.Master) error {
	settings, err := config.Load(m.ConfigDir)
	if err != nil {
		return err
	}
	cherrypy := settings.RestCherrypy.Clone()
	cherrypy.Set("app", m.Path("www/index.html"))
	cherrypy.Set("static", m.Path("www"))
	s.matching, err = fillFleet(m, s.minions)
	if err != nil {
		return err
	}
	if err := fillJobCache(m, s.jobs); err != nil {
		return err
	}
	if err := s.files.fill(m); err != nil {
		return err
	}
	return m.Configure(siteConfig + "rest_cherrypy: " + string(value.JSON(cherrypy)))
}

func (s *site) measure(ctx context.Context) error {
	s.note("%d jobs in the cache, %d minions with keys and cached data, %d files, and bodies of %d bytes.",
		s.jobs, s.minions, s.files, s.payload)
	url, pid, err := s.StartTornado(ctx)
	if err == nil {
		s.Tornado, err = logInToSaltAPI(ctx, "rest_tornado", url, pid)
	}
	idle := s.idleMemory("Idle, after the backfill")
	table := func(title string, cases func(context.Context) ([]comparison, error)) error {
		return s.section(title, func() error { return s.table(ctx, cases) })
	}
	err = errors.Join(err,
		table("v1: logins and tokens", s.loginCases),
		table("v1: jobs and rollouts", s.jobCases),
		table("v1: job history", s.historyCases),
		table("v1: minions, keys and targets", s.fleetCases),
		table("v1: one minion", s.inspectionCases),
		table("v1: files", s.fileCases),
		table("salt-api's routes", s.dialectCases),
		table("salt-api's reads from saltgate's own data", s.shortcutCases),
		s.section("Memory", func() error {
			return s.compareMemory(idle, s.memory("Just after the tables above"), s.idleMemory("Idle again"))
		}),
		s.section("Beside a bare call on the master's socket", func() error { return s.compareWithBare(ctx) }),
		s.section("Previews, changes and starts", func() error {
			return errors.Join(s.comparePreview(ctx), s.files.changes(ctx, s.bench), s.compareBackfill(ctx))
		}),
		table("Commands", s.commandCases),
		s.section("The proxy link", func() error { return s.compareProxy(ctx) }),
		s.section("A replica that does not lead", func() error { return s.compareFollower(ctx) }),
	)
	return errors.Join(err, s.checkCoverage(ctx))
}

// table measures the cases that a function gives, even if it fails to prepare some others.
func (s *site) table(ctx context.Context, prepare func(context.Context) ([]comparison, error)) error {
	cases, err := prepare(ctx)
	for i := range cases {
		if !s.usual {
			c := &cases[i]
			c.Serial = true
			c.Aim = c.Aim.serial()
			c.Budget = max(c.Budget/2, time.Second/5)
		}
	}
	return errors.Join(err, s.compareAll(ctx, cases...))
}

func (s *site) checkCoverage(ctx context.Context) error {
	v1, v1Err := v1Patterns()
	dialect, dialectErr := dialectPatterns(ctx)
	return errors.Join(v1Err, dialectErr, s.V1.covered.lacks(v1), s.Dialect.covered.lacks(dialect))
}

// text is a JSON string of the payload's size.
func (s *site) text() string { return fmt.Sprintf("%q", strings.Repeat("salt ", s.payload/5)) }

// alone is a case for a route that salt-api has no call near to.
func alone(name string, ours side) comparison { return comparison{Name: name, Ours: ours} }

// beside is a case with the nearest call of salt-api, which is too slow to be given 16 connections.
func beside(name string, ours, peer side, want aim) comparison {
	return comparison{Name: name, Ours: ours, Peer: peer, Aim: want, Serial: true}
}

func runner(fields string) string { return `{"client": "runner", ` + fields + `}` }
