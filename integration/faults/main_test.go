// Package faults_test does to the saltgate binary what a bad day would, and checks that its answers stay true.
// The tests run at a quick size. FAULTS=full gives the full one, and FAULTS_SEED other random choices.
package faults_test

import (
	"flag"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for timeouts, so more can run at once than there are processors. The flag still
	// overrides this.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	m.Run()
}

// sized picks the quick or the full size of something.
func sized[T any](quick, full T) T {
	if os.Getenv("FAULTS") == "full" {
		return full
	}
	return quick
}

// seeded gives the random choices of one named part of a test.
func seeded(part string) *rand.Rand {
	seed := fnv.New64()
	seed.Write([]byte(os.Getenv("FAULTS_SEED") + "/" + part))
	return rand.New(rand.NewPCG(seed.Sum64(), 0)) //nolint:gosec // The choices must be repeatable.
}

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }
