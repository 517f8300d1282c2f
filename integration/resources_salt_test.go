//go:build salt

package integration_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/openapi/client"
)

// listResources gives each resource that a user sees as TYPE:ID@MINION, with the grain resource_id.
func listResources(t *testing.T, c *lab.Client) (listed []string) {
	t.Helper()
	params := &client.ListResourcesParams{Grains: &[]string{"resource_id"}}
	reply, err := c.ListResourcesWithResponse(t.Context(), params)
	lab.Check(t, err)
	if reply.JSON200 == nil {
		t.Fatalf("listing resources: %s", reply.Body)
	}
	for _, r := range reply.JSON200.Items {
		if r.Type == nil || r.Minion == nil {
			continue // The master has yet to store its grains.
		}
		grains, err := json.Marshal(r.Grains)
		lab.Check(t, err)
		listed = append(listed, fmt.Sprintf("%s:%s@%s %s", *r.Type, r.ID, *r.Minion, grains))
	}
	return listed
}

func TestResourcesAreInTheInventoryOnBothLinks(t *testing.T) {
	t.Parallel()
	m, err := lab.StartMaster(t.Context(), lab.Options{
		Release: release.Newest.String(), Minions: 1, SaltAPI: true,
		MinionConfig: "resource_types: [dummy]\ndummy_resource_count: 2",
	})
	lab.Check(t, err)
	defer m.Close()
	for link, opts := range map[string]lab.GatewayOptions{"native": {}, "proxy": {Proxy: true}} {
		t.Run(link, func(t *testing.T) {
			gateway, err := m.StartGateway(t.Context(), opts)
			lab.Check(t, err)
			defer gateway.Stop()
			want := []string{
				`dummy:dummy-0000001@web1 {"resource_id":"dummy-0000001"}`,
				`dummy:dummy-0000002@web1 {"resource_id":"dummy-0000002"}`,
			}
			if opts.Proxy {
				want = []string{"dummy:dummy-0000001@web1 null", "dummy:dummy-0000002@web1 null"}
			}
			admin, webops := gateway.Login(t, "admin"), gateway.Login(t, "webops")
			lab.Eventually(t, "the resources", func() bool { return slices.Equal(listResources(t, admin), want) })
			if count := minionNamed(t, admin, "web1").ResourceCount; count == nil || *count != 2 {
				t.Errorf("web1 has the resource_count %v", count)
			}
			ids := minionIDs(t, admin, client.ListMinionsParams{Tgt: new("role:web"), TgtType: new("grain")})
			if ids != "web1" {
				t.Errorf("the minions are %q", ids)
			}

			refused := webops.Do(http.MethodPost, "/api/v1/jobs", `{"fun": "test.ping", "tgt": "dummy-0000001"}`)
			if seen := listResources(t, webops); refused.Status != http.StatusForbidden || seen != nil {
				t.Errorf("a right on web* shows %q, and a job gives %s", seen, refused.Body)
			}
			admin.Do(http.MethodPost, "/api/v1/jobs", `{"fun": "test.ping", "tgt": "dummy-0000001"}`)
			lab.Eventually(t, "the resource's last_seen", func() bool {
				listed := admin.Do(http.MethodGet, "/api/v1/resources?id=dummy-0000001", "").Body
				return strings.Contains(string(listed), `"last_seen":"`)
			})
			const low = `{"client": "runner", "fun": "cache.grains", "tgt": "web*"}`
			grains := admin.Do(http.MethodPost, "/", low, "X-Auth-Token: "+admin.Token)
			if !strings.Contains(string(grains.Body), `"dummy-0000002"`) {
				t.Errorf("cache.grains leaves out the resources that Salt names: %.200s", grains.Body)
			}
		})
	}
}
