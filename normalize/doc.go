// Package normalize turns Salt's shapes into those of the api package: jobs and their verdicts from events
// and from any job cache, target keywords and ETags. It also cuts secrets from them.
// Its functions are pure, and it depends only on api and on its own subpackages.
package normalize
