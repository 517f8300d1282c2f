// Package lab runs saltgate the way an operator does, for end-to-end tests and
// benchmarks: a master with minions in a temporary folder, and the real
// saltgate binary in front of it.
//
// The master is the Salt installed in the folder that SALT_BIN names, or the
// simulator when that variable is unset. Both have the same fleet and users:
//
//	minions     web1, db1, cache1, web2, ... with the grains role (web, db,
//	            cache) and env (prod for the first three, then staging, in turn)
//	nodegroups  webs (web*) and prod-db (G@role:db and G@env:prod)
//	users       admin (everything), webops (test.* and grains.* on web*) and
//	            viewer (@jobs), with eauth "file" and the name as password
//
// Everything listens on loopback, and is removed when the calling process
// ends, however it ends.
package lab
