// Package config reads the Salt master's own configuration, merged and completed as Salt does it.
// It depends only on api, release, registry and normalize.
package config

import (
	"fmt"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// Master is the master's configuration at one moment. Nobody may change it. It holds secrets.
type Master struct {
	// Opts holds every setting, with the defaults of defaults.yaml and with root_dir applied.
	// Ask Unresolved before using a setting that defaults.yaml lacks, or gitfs_remotes.
	Opts *value.Map
	// Remote says that the master is on another host, so that no path here may be opened.
	Remote bool
	// Release is the one that the master last told. See Source.AwaitRelease.
	Release release.Release

	// User runs the master.
	User string
	// Transport is zeromq, tcp or ws, and IPCMode is ipc or tcp.
	Transport, IPCMode string
	// Interface is the address that the master binds, which may be a wildcard.
	Interface string
	// RetPort takes requests. EventPubPort and EventPullPort carry the bus when IPCMode is tcp.
	RetPort, EventPubPort, EventPullPort int

	SockDir, CacheDir, PKIDir, TokenDir string

	Timeout, GatherJobTimeout, TokenExpire time.Duration
	// KeepJobs is how long the master keeps a job. Zero means for ever.
	KeepJobs time.Duration

	// Clients is netapi_enable_clients.
	Clients []string
	// Nodegroups, ExternalAuth and RestCherrypy are the settings of those names, and may be nil.
	Nodegroups, ExternalAuth, RestCherrypy *value.Map

	origins origins
}

// Load reads the file "master" in dir, and all that it includes.
func Load(dir string) (*Master, error) {
	files, err := readFiles(dir)
	if err != nil {
		return nil, err
	}
	return files.master()
}

// FromOpts makes the configuration of a master on another host from the settings that it reports.
func FromOpts(reported *value.Map) (*Master, error) {
	m := &Master{Opts: withDefaults(reported), Remote: true}
	return m, m.readFields()
}

// Parse makes the configuration of the newest release from the text of one file, which includes no other.
func Parse(text string) (*Master, error) {
	files := &fileSet{origins: origins{}}
	var err error
	files.settings, err = files.parse("master", []byte(text))
	if err != nil {
		return nil, err
	}
	m, err := files.master()
	if err != nil {
		return nil, err
	}
	return m.WithRelease(release.Newest), nil
}

func (f *fileSet) master() (*Master, error) {
	m := &Master{Opts: withDefaults(f.settings), origins: f.origins}
	if err := m.checkResolved(); err != nil {
		return nil, err
	}
	if err := m.complete(); err != nil {
		return nil, err
	}
	if err := m.readFields(); err != nil {
		return nil, err
	}
	return m, nil
}

// WithRelease gives the same settings as a master of that release reads them.
func (m *Master) WithRelease(r release.Release) *Master {
	changed := *m
	changed.Release = r
	changed.KeepJobs = (&fields{Master: &changed}).keepJobs()
	return &changed
}

// RequireClient refuses a client, such as local or runner_async, that netapi_enable_clients does not list.
func (m *Master) RequireClient(client string) error {
	if slices.Contains(m.Clients, client) {
		return nil
	}
	return api.ClientDisabled.Errorf(
		"Client disabled: '%s'. Add to 'netapi_enable_clients' master config option to enable.", client)
}

// Errorf describes a fault in a setting, after the file and line that set it.
func (m *Master) Errorf(setting, format string, args ...any) error {
	err := fmt.Errorf("%s %s", setting, fmt.Sprintf(format, args...))
	if origin, ok := m.origins[setting]; ok {
		return fmt.Errorf("%s: %w", origin, err)
	}
	return err
}
