package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
)

// bench is what a suite works with. Its endpoints are logged in as admin.
type bench struct {
	*lab.Lab
	// V1 is saltgate's /api/v1, Dialect its salt-api routes, and SaltAPI the peer.
	V1, Dialect, SaltAPI *endpoint
	// Large is whether -large asks for the cases at full scale.
	Large bool

	results []result
}

const adminLogin = `{"username": "admin", "password": "admin", "eauth": "file"}`

func newBench(ctx context.Context, l *lab.Lab, large bool) (*bench, error) {
	b := &bench{
		Lab: l, Large: large,
		V1:      newEndpoint("saltgate", l.Gateway.URL+"/api/v1", l.Gateway.PID),
		Dialect: newEndpoint("saltgate", l.Gateway.URL, l.Gateway.PID),
		SaltAPI: newEndpoint("salt-api", l.APIURL, func() int { return l.APIPID }),
	}
	var ours struct{ Token string }
	if err := b.V1.decode(ctx, http.MethodPost, "/login", adminLogin, &ours); err != nil {
		return nil, err
	}
	var peer struct{ Return [1]struct{ Token string } }
	if err := b.SaltAPI.decode(ctx, http.MethodPost, "/login", adminLogin, &peer); err != nil {
		return nil, err
	}
	b.V1.Header.Set("Authorization", "Bearer "+ours.Token)
	b.Dialect.Header.Set("X-Auth-Token", ours.Token)
	b.SaltAPI.Header.Set("X-Auth-Token", peer.Return[0].Token)
	return b, nil
}

// drain waits until no minion is working, so that jobs which were accepted
// faster than they ran do not slow the next measurement.
func (b *bench) drain(ctx context.Context) error {
	// A suite may have accepted keys that no minion holds, for which "*" would wait.
	running := fmt.Sprintf(`{"client": "local", "tgt": %q, "tgt_type": "list", "fun": "saltutil.running", "timeout": 60}`, strings.Join(b.Minions, ","))
	if len(b.Minions) == 0 {
		return nil
	}
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); {
		var answer struct{ Return [1]map[string]json.RawMessage }
		if err := b.SaltAPI.decode(ctx, http.MethodPost, "/", running, &answer); err != nil {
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

// note adds a line below the suite's table, for a figure that is not a time.
func (b *bench) note(format string, args ...any) {
	b.results = append(b.results, result{note: fmt.Sprintf(format, args...)})
}
