// Package storetest gives tests an empty database of either kind.
package storetest

import (
	"bytes"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

// Each runs a test on SQLite and, under the build tag "external", on PostgreSQL.
func Each(t *testing.T, test func(t *testing.T, db *store.DB)) {
	t.Helper()
	kinds := []store.Kind{store.SQLite}
	if testkit.External {
		kinds = append(kinds, store.PostgreSQL)
	}
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) { test(t, Open(t, kind)) })
	}
}

// Chosen gives an empty database of the kind that LAB_DATABASE chooses.
func Chosen(t testing.TB) *store.DB {
	t.Helper()
	if servertest.OnPostgres() {
		return Open(t, store.PostgreSQL)
	}
	return Open(t, store.SQLite)
}

// Open gives an empty database, which is closed when the test ends.
func Open(t testing.TB, kind store.Kind) *store.DB {
	t.Helper()
	if kind == store.SQLite {
		return open(t, store.Options{})
	}
	return open(t, store.Options{URL: servertest.PostgresURL(t)})
}

// Replica opens a PostgreSQL database as one of several replicas would.
func Replica(t testing.TB, url string) *store.DB {
	t.Helper()
	return open(t, store.Options{URL: url, Shared: true, Secret: bytes.Repeat([]byte("s"), 32)})
}

func open(t testing.TB, o store.Options) *store.DB {
	t.Helper()
	o.Dir = t.TempDir()
	db, err := store.Open(t.Context(), o)
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, db.Close()) })
	return db
}
