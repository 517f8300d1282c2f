package gitfs

import (
	"slices"
	"testing"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

func FuzzRemoteSettings(f *testing.F) {
	f.Add(`{gitfs_base: main, gitfs_saltenv: [{dev: [{ref: x}]}], gitfs_remotes: {'file:///a': [{name: b}, {root: `+
		`c}, {saltenv: [{qa: [{mountpoint: 'salt://d'}]}]}]}}`, "refs/tags/v1")
	f.Fuzz(func(t *testing.T, text, ref string) {
		parsed, _ := saltyaml.Parse([]byte(text))
		opts, _ := parsed.(*value.Map)
		s := readSettings(opts, opts.Get("gitfs_remotes"))
		without, with := s.environments(nil), s.environments([]string{ref})
		for _, env := range without {
			s.ref(env)
			s.placement(env)
			if !slices.Contains(with, env) {
				t.Errorf("the ref %q took the environment %q away", ref, env)
			}
		}
	})
}
