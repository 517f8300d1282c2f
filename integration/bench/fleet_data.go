package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	fleetDomain = ".example.com"
	threeTerms  = "G@os:Ubuntu and I@env:prod and S@10.0.0.0/19"
)

const printGrains = `
import sys, salt.config, salt.loader, salt.payload
opts = dict(salt.config.DEFAULT_MINION_OPTS, id="sample", cachedir=sys.argv[1], ` +
	`extension_modules=sys.argv[1], enable_fqdns_grains=False)
del opts["conf_file"]
sys.stdout.buffer.write(salt.payload.dumps(salt.loader.grains(opts)))`

// hostGrains gives the grains that a minion on this host would have. Without Salt there are only those of
// fleettest.Host.
var hostGrains = sync.OnceValues(func() (*value.Map, error) {
	if !lab.RealSalt() {
		return value.NewMap(), nil
	}
	cache, err := os.MkdirTemp("", "saltgate-grains")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(cache)
	printed, err := lab.SaltPython(context.Background(), "-c", printGrains, cache).Output()
	if err != nil {
		return nil, fmt.Errorf("asking Salt for this host's grains: %w", err)
	}
	decoded, err := value.Unpack(printed)
	grains, _ := decoded.(*value.Map)
	return grains, err
})

func fleetID(n int) string {
	return fmt.Sprintf("%s%05d%s", []string{"web", "db", "cache", "app"}[n%4], n, fleetDomain)
}

// fillFleet gives a master keys and cached data, and returns the minions that match threeTerms, sorted.
func fillFleet(m *lab.Master, size int) (matching []string, _ error) {
	sample, err := hostGrains()
	key, keyErr := fleettest.NewKey()
	root := fleettest.Master(m.ConfigDir)
	err = errors.Join(err, keyErr)
	for n := 0; n < size && err == nil; n++ {
		if err = root.Cache(fleettest.Host(sample, fleetID(n), n)); err == nil {
			err = fleettest.Write(root.KeyPath("minions", fleetID(n)), key)
		}
		if n%3 == 0 && n%5 < 4 && n/250 < 32 {
			matching = append(matching, fleetID(n))
		}
	}
	slices.Sort(matching)
	return matching, err
}
