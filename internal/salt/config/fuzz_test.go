package config_test

import (
	"testing"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize/value"
)

func FuzzMasterFile(f *testing.F) {
	f.Add("\ufeffroot_dir: /srv\r\nret_port: '4506'\r\nkeep_jobs: 2\nnodegroups: [{a: [b]}]\n" +
		"file_roots: {base: [a]}\ntimeout: 1.5\nexternal_auth: {pam: ~}")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := config.Parse(text)
		if err != nil {
			return
		}
		if m.Timeout < 0 || m.GatherJobTimeout < 0 || m.KeepJobs < 0 {
			t.Errorf("a time is negative: %v, %v, %v", m.Timeout, m.GatherJobTimeout, m.KeepJobs)
		}
		value.Pack(m.Opts) // It panics on what is no value of Salt's.
	})
}
