package jobcache

import (
	"fmt"
	"net"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize/value"
)

// indirectError says why a store must be read through the master.
type indirectError string

func (e indirectError) Error() string { return string(e) }

// settings reads a returner's options as Salt does: from the map named prefix, then from prefix.NAME,
// then from the returner's defaults, which also replace an empty value.
type settings struct {
	master   *config.Master
	prefix   string
	defaults map[string]string
	// err is set once an option needs the master to resolve it.
	err error
}

func (s *settings) get(name string) string {
	setting := s.prefix
	v, nested := s.master.Opts.Map(setting).Lookup(name)
	if !nested {
		setting += "." + name
		v = s.master.Opts.Get(setting)
	}
	if s.master.Unresolved(setting) != nil {
		s.err = indirectError(setting + " holds an sdb:// reference")
	}
	if !value.Truthy(v) {
		return s.defaults[name]
	}
	return value.Str(v)
}

func (s *settings) address() string { return net.JoinHostPort(s.get("host"), s.get("port")) }

// storeError names the store that failed.
func storeError(name string, err error) error {
	return fmt.Errorf("read the job cache %s: %w", name, err)
}
