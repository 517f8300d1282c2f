// Package netapi does for the salt-api dialect what Salt's NetapiClient does for salt-api: it reads
// a lowstate, finds out who sent it, runs it through jobs and batch, and shapes the result as
// that client would. It knows nothing of HTTP.
package netapi
