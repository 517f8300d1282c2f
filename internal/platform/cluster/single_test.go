package cluster_test

import (
	"context"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/cluster"
)

func TestOneProcessLeadsAtOnce(t *testing.T) {
	var none *cluster.Cluster
	ran := false
	none.Lead(t.Context(), "test", func(context.Context) { ran = true })
	if !ran || !none.Leads("test") {
		t.Errorf("it ran: %v, and it leads: %v", ran, none.Leads("test"))
	}
}
