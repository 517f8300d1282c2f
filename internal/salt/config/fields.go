package config

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize/value"
)

// NetapiClients are the clients that Salt has.
var NetapiClients = []string{
	"local", "local_async", "local_batch", "local_subset", "runner", "runner_async", "ssh", "wheel", "wheel_async",
}

// fields reads settings by type, and keeps the first fault.
type fields struct {
	*Master
	err error
}

func (m *Master) readFields() error {
	f := &fields{Master: m}
	m.User, m.Interface = f.text("user"), f.text("interface")
	m.Transport, m.IPCMode = f.text("transport"), f.text("ipc_mode")
	m.RetPort = f.port("ret_port")
	m.EventPubPort, m.EventPullPort = f.port("tcp_master_pub_port"), f.port("tcp_master_pull_port")
	m.SockDir, m.CacheDir, m.PKIDir = f.text("sock_dir"), f.text("cachedir"), f.text("pki_dir")
	m.TokenDir = m.Opts.Text("token_dir")
	m.Timeout = f.duration("timeout", time.Second)
	m.GatherJobTimeout = f.duration("gather_job_timeout", time.Second)
	m.TokenExpire = f.duration("token_expire", time.Second)
	m.KeepJobs = f.keepJobs()
	m.Clients = f.clients()
	m.Nodegroups, m.ExternalAuth = f.mapping("nodegroups"), f.mapping("external_auth")
	m.RestCherrypy = f.mapping("rest_cherrypy")
	return f.err
}

func (f *fields) fail(setting, want string) {
	if f.err == nil {
		f.err = f.Errorf(setting, "must be %s", want)
	}
}

func (f *fields) text(setting string) string {
	text, ok := f.Opts.Get(setting).(string)
	if !ok {
		f.fail(setting, "text")
	}
	return text
}

func (f *fields) port(setting string) int {
	n, ok := portNumber(f.Opts.Get(setting))
	if !ok {
		f.fail(setting, "a whole number from 0 to 65535")
	}
	return n
}

// portNumber takes a number with or without quotes, as Salt's use of these settings does.
func portNumber(v any) (int, bool) {
	n, err := strconv.ParseUint(value.Str(v), 10, 16)
	return int(n), err == nil
}

func (f *fields) duration(setting string, unit time.Duration) time.Duration {
	n, err := strconv.ParseFloat(value.Str(f.Opts.Get(setting)), 64)
	if err != nil || n < 0 || math.IsNaN(n) {
		f.fail(setting, "a number, and not negative")
	}
	const century = 100 * 365 * 24 * time.Hour
	return time.Duration(min(n*float64(unit), float64(century)))
}

// keepJobs lets the older keep_jobs, in hours, count only when it alone differs from its default.
func (f *fields) keepJobs() time.Duration {
	const standard = 24 * time.Hour
	seconds := f.duration("keep_jobs_seconds", time.Second)
	if seconds != standard {
		return seconds
	}
	hours := f.duration("keep_jobs", time.Hour)
	switch {
	case f.Release.ReadsKeepJobs():
		return hours
	case !f.Release.Known() && (hours == 0 || hours > standard):
		// Until the release is known, take the longer time, so that no job is expired early.
		return hours
	}
	return standard
}

func (f *fields) clients() []string {
	const setting = "netapi_enable_clients"
	switch v := f.Opts.Get(setting).(type) {
	case nil:
		return nil
	case []any:
		return value.Strings(v)
	case string: // Python's "in" then looks for a part of the text.
		return slices.DeleteFunc(slices.Clone(NetapiClients), func(c string) bool { return !strings.Contains(v, c) })
	}
	f.fail(setting, "a list")
	return nil
}

func (f *fields) mapping(setting string) *value.Map {
	m := f.Opts.Map(setting)
	if m == nil && value.Truthy(f.Opts.Get(setting)) {
		f.fail(setting, "a map")
	}
	return m
}
