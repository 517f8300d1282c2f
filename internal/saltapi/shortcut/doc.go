// Package shortcut answers calls of the salt-api dialect from the inventory and the file server, without a job on the
// master. Each shortcut checks the caller's right, and leaves a call to the master when it is unsure of the answer.
package shortcut
