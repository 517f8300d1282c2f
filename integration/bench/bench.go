package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
)

// bench is what a suite works with. Its endpoints are logged in as admin.
type bench struct {
	*lab.Lab
	// V1 is saltgate's /api/v1, and Dialect its salt-api routes.
	V1, Dialect *endpoint
	// SaltAPI is rest_cherrypy, and Tornado rest_tornado. One that the lab lacks is nil, and gives sides that are
	// left out.
	SaltAPI, Tornado *endpoint
	// Large is whether -large asks for the cases at full scale.
	Large bool

	cases    *regexp.Regexp
	patience time.Duration
	out      io.Writer
	// title and results are those of the table that is being measured.
	title   string
	results []result
}

const (
	passwordFields = `"username": "admin", "password": "admin", "eauth": "file"`
	adminLogin     = "{" + passwordFields + "}"
)

func (b *bench) logIn(ctx context.Context) (err error) {
	b.V1, b.Dialect, err = logInToGateway(ctx, b.Gateway)
	if err == nil && b.APIURL != "" {
		b.SaltAPI, err = logInToSaltAPI(ctx, "rest_cherrypy", b.APIURL, b.APIPID)
	}
	return err
}

func logInToGateway(ctx context.Context, g *lab.Gateway) (v1, dialect *endpoint, err error) {
	v1, dialect = newEndpoint("saltgate", g.URL+"/api/v1", g.PID), newEndpoint("saltgate", g.URL, g.PID)
	var login struct{ Token string }
	err = v1.decode(ctx, http.MethodPost, "/login", adminLogin, &login)
	v1.Header.Set("Authorization", "Bearer "+login.Token)
	dialect.Header.Set("X-Auth-Token", login.Token)
	return v1, dialect, err
}

func logInToSaltAPI(ctx context.Context, name, url string, pid int) (*endpoint, error) {
	return newEndpoint(name, url, func() int { return pid }).newSession(ctx)
}

// wants reports whether -case leaves in a case of the present table.
func (b *bench) wants(name string) bool {
	return b.cases == nil || b.cases.MatchString(b.title) || b.cases.MatchString(name)
}

// section measures a table of its own, and prints it.
func (b *bench) section(title string, measure func() error) error {
	b.print()
	b.title = title
	defer b.print()
	if err := survive(measure); err != nil {
		b.note("**A case failed**, and is missing: %.400q", err)
		return fmt.Errorf("%s: %w", title, err)
	}
	return nil
}

func (b *bench) print() {
	printTable(b.out, b.title, b.results)
	b.title, b.results = "", nil
}

// drain waits until no minion is working, so that jobs which were accepted
// faster than they ran do not slow the next measurement.
func (b *bench) drain(ctx context.Context) error {
	// A suite may have accepted keys that no minion holds, for which "*" would wait.
	const listRunning = `{"client": "local", "tgt": %q, "tgt_type": "list", "fun": "saltutil.running", "timeout": 60}`
	running := fmt.Sprintf(listRunning, strings.Join(b.Minions, ","))
	for deadline := time.Now().Add(b.patience); time.Now().Before(deadline); {
		var answer struct{ Return [1]map[string]json.RawMessage }
		if err := b.Dialect.decode(ctx, http.MethodPost, "/", running, &answer); err != nil {
			return fmt.Errorf("draining the minions: %w", err)
		}
		idle := 0
		for _, jobs := range answer.Return[0] {
			if string(jobs) == "[]" {
				idle++
			}
		}
		if idle == len(b.Minions) {
			return nil
		}
	}
	return errors.New("the minions are still working")
}

// record adds a case that the suite timed and checked itself, from one or more
// times for each side.
func (b *bench) record(name, peerName string, ours, peer []time.Duration, want aim) {
	b.results = append(b.results, result{
		name: name, aim: want,
		ours: figures{side: "saltgate", latencies: ours},
		peer: figures{side: peerName, latencies: peer},
	})
}

// note adds a line below the table, for a figure that is not a time.
func (b *bench) note(format string, args ...any) {
	b.results = append(b.results, result{note: fmt.Sprintf(format, args...)})
}

// row adds a line to a table whose columns are the suite's own. The first one names them.
func (b *bench) row(cells ...string) { b.results = append(b.results, result{cells: cells}) }
