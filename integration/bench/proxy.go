package main

import (
	"context"

	"github.com/saltgate/saltgate/integration/lab"
)

// compareProxy sets a gateway that goes through rest_cherrypy beside rest_cherrypy itself. What starts a job cannot be quicker.
func (s *site) compareProxy(ctx context.Context) error {
	if !s.wants("") || !s.usual && !s.Large {
		return nil
	}
	g, took, err := s.startAndBackfill(ctx, lab.GatewayOptions{Proxy: true})
	if err != nil {
		return err
	}
	defer g.Close()
	s.note("The gateway's start and backfill take %s.", duration(took))
	v1, _, err := logInToGateway(ctx, g)
	if err != nil {
		return err
	}
	job := "/jobs/" + cachedJID(rareEvery)
	cases := append(s.startCases(v1),
		beside("`POST /login`", v1.post("/login", adminLogin, contains(`"token"`)), s.SaltAPI.post("/login", adminLogin, contains(`"perms"`)), nil),
		beside("`GET /keys`", v1.get("/keys", contains(fleetID(3))), s.SaltAPI.get("/keys", contains(fleetID(3))), nil),
		beside("`GET /jobs/{jid}`", v1.get(job, contains(`"status":"failed"`)), s.SaltAPI.get(job, contains(`"retcode": 3`)), faster(100)),
		beside("`GET /minions/{id}`", v1.get("/minions/web1", contains(`"role":"web"`)), s.SaltAPI.get("/minions/web1", contains(`"role": "web"`)), nil),
	)
	for i := range cases {
		c := &cases[i]
		if c.Serial, c.Tornado, c.Budget = true, (side{}), 0; c.Starts {
			c.Aim = nil
		}
	}
	return s.compareAll(ctx, cases...)
}
