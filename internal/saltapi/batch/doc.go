// Package batch runs one function on a fleet a few minions at a time, or on a random few,
// as Salt's cmd_batch and cmd_subset do. Every job is published as the caller, through jobs.
package batch
