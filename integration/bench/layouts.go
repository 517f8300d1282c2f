package main

import (
	"context"

	"github.com/saltgate/saltgate/integration/lab"
)

// compareProxy sets a gateway that goes through rest_cherrypy beside rest_cherrypy itself. What starts a job cannot
// be quicker.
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
	return s.compareLayout(ctx, g)
}

// compareFollower measures the slower of two replicas: the one that does not lead.
func (s *site) compareFollower(ctx context.Context) error {
	if !s.wants("") {
		return nil
	}
	replicas := &lab.Lab{Master: s.Master}
	defer replicas.CloseGateways()
	if err := replicas.StartFollower(ctx, lab.GatewayOptions{}); err != nil {
		return err
	}
	return s.compareLayout(ctx, replicas.Gateway)
}

// compareLayout takes one case of each kind to a gateway that is set up in another way.
func (s *site) compareLayout(ctx context.Context, g *lab.Gateway) error {
	v1, _, err := logInToGateway(ctx, g)
	if err != nil {
		return err
	}
	job := "/jobs/" + cachedJID(rareEvery)
	cases := append(s.startCases(v1),
		beside("`POST /login`", v1.post("/login", adminLogin, contains(`"token"`)),
			s.SaltAPI.post("/login", adminLogin, contains(`"perms"`)), nil),
		beside("`GET /keys`", v1.get("/keys", contains(fleetID(3))), s.SaltAPI.get("/keys", contains(fleetID(3))), nil),
		s.newestJobs(v1),
		beside("`GET /jobs/{jid}`", v1.get(job, contains(`"status":"failed"`)),
			s.SaltAPI.get(job, contains(`"retcode": 3`)), faster(100)),
		beside("`GET /minions/{id}`", v1.get("/minions/web1", contains(`"role":"web"`)),
			s.SaltAPI.get("/minions/web1", contains(`"role": "web"`)), nil),
	)
	for i := range cases {
		c := &cases[i]
		c.Serial, c.Tornado, c.Budget = true, (side{}), c.Budget/2
		if c.Starts {
			c.Aim = nil
		}
	}
	return s.compareAll(ctx, cases...)
}
