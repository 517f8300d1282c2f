package release

// ProtocolVersion goes in the envelope of every request. Releases from 3006.17 and 3007.9 on refuse a lower one
// (minimum_auth_version), and earlier ones accept this one.
const ProtocolVersion = 3

// WantsEventLength reports whether an event that is fired must start with its length, in four bytes.
// The master drops an event of the wrong form, and tells nobody.
func (r Release) WantsEventLength() bool {
	return r.since(Release{3006, 26}, Release{3007, 15}, Release{3008, 2})
}

// KeepsTokensInCache reports whether tokens are a bank of the master's cache, rather than in the store that
// eauth_tokens names.
func (r Release) KeepsTokensInCache() bool { return r.since(Release{3008, 0}) }

// TokenFileNames gives the names that a token's file has on any release: in the cache's bank, and in the older store.
func TokenFileNames(token string) []string { return []string{token + ".p", token} }

// ReadsKeepJobs reports whether the old setting keep_jobs, in hours, still counts.
func (r Release) ReadsKeepJobs() bool { return !r.since(Release{3008, 0}) }
