// Package servertest runs real servers for tests, such as Redis and PostgreSQL, and any other program as a daemon.
// Servers listen on loopback. Processes and folders are removed when the test process ends, however it ends.
package servertest
