package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
)

// On the simulator the cases have no peer, and each makes its few calls.
func TestEveryRouteHasACaseThatIsAnsweredRightly(t *testing.T) {
	s := &site{size: size{jobs: 200, minions: 100, files: 20, payload: 100}}
	opts := s.options()
	opts.Simulator = true
	s.bench = &bench{Lab: lab.Start(t, *opts), patience: time.Minute, out: io.Discard}
	lab.Check(t, s.logIn(t.Context()))
	for _, prepare := range []func(context.Context) ([]comparison, error){
		s.loginCases, s.jobCases, s.historyCases, s.fleetCases, s.inspectionCases,
		s.fileCases, s.dialectCases, s.shortcutCases,
	} {
		cases, err := prepare(t.Context())
		lab.Check(t, err)
		for _, c := range cases {
			// The simulator makes no keys.
			c.Serial, c.Calls = true, 1
			if c.Name == "`POST /keys`" {
				continue
			}
			if err := s.compare(t.Context(), c); err != nil {
				t.Error(err)
			}
		}
	}
	lab.Check(t, s.checkCoverage(t.Context()))
}

func TestLargeFleetCasesAreAnsweredRightly(t *testing.T) {
	b := &bench{patience: time.Minute}
	lab.Check(t, b.onSimulator(t.Context(), failingEvery, func(sim *bench) error {
		return errors.Join(sim.measureFleet(t.Context(), b), sim.measureHighstates(t.Context(), b))
	}))
	if len(b.results) != 2 {
		t.Errorf("got %+v", b.results)
	}
}

func TestCoverageNamesARouteWithoutACase(t *testing.T) {
	var c coverage
	c.add("GET", "/jobs/export?format=csv")
	err := c.lacks([]string{"GET /jobs/export", "GET /jobs/{jid}", "HEAD /jobs/export"})
	if err == nil || !strings.HasSuffix(err.Error(), ": GET /jobs/{jid}, HEAD /jobs/export") {
		t.Errorf("got %v", err)
	}
}
