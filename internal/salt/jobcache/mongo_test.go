//go:build mongo

package jobcache_test

import (
	"fmt"
	"testing"

	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
)

func TestMongo(t *testing.T) { directSuite(t, "mongo") }

func TestMongoByURI(t *testing.T) {
	site := rt.Load(t, "mongo").Start(t)
	site.Fill(t, "")
	reader := open(t,
		fmt.Sprintf("master_job_cache: mongo\nmongo.db: other\nmongo.uri: mongodb://127.0.0.1:%d/salt", site.Server.Port),
		nil)
	if listing, _ := readAll(t, reader); len(listing.JIDs) != 30 {
		t.Errorf("listed %d jobs, want 30", len(listing.JIDs))
	}
}
