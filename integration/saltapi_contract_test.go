package integration_test

import (
	"slices"
	"testing"

	"github.com/saltgate/saltgate/integration/contract"
	"github.com/saltgate/saltgate/integration/lab"
)

// replayContract runs the chosen cases as subtests, each group with its own logins and variables.
func replayContract(t *testing.T, url string, chosen func(contract.Case) bool) {
	t.Helper()
	cases, err := contract.Cases()
	lab.Check(t, err)
	groups := map[string]*contract.Replayer{}
	for _, c := range cases {
		if !chosen(c) {
			continue
		}
		if groups[c.Group] == nil {
			groups[c.Group] = contract.NewReplayer(url)
		}
		t.Run(c.ID(), func(t *testing.T) { lab.Check(t, groups[c.Group].Run(t.Context(), c)) })
	}
}

// These cases are about HTTP, logins and errors. The others need functions that only real Salt has.
func TestSaltAPIContractOfHTTP(t *testing.T) {
	groups := []string{"login", "run", "http", "body", "acl", "target", "batch", "pepper", "hook", "events", "ws"}
	replayContract(t, lab.Shared(t).Gateway.URL, func(c contract.Case) bool { return slices.Contains(groups, c.Group) })
}
