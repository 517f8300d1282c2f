package release

// FailsSimultaneousRequests reports whether salt-api deletes and rewrites one key file at the start of each request.
// Of two requests that start together, one can then fail with a 500. From 3007 on, the file is kept.
func (r Release) FailsSimultaneousRequests() bool {
	return r.since(Release{3006, 26}) && !r.since(Release{3007, 0})
}
