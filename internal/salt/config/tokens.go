package config

import "cmp"

// TokenStore names the driver in which the master keeps its tokens, and the setting that chose it.
// Only localfs keeps them as files, in TokenDir.
func (m *Master) TokenStore() (driver, setting string) {
	setting = "eauth_tokens"
	if m.Release.KeepsTokensInCache() {
		setting = "eauth_tokens.cache_driver"
		if m.Opts.Text(setting) == "" {
			setting = "cache"
		}
	}
	return cmp.Or(m.Opts.Text(setting), "localfs"), setting
}
