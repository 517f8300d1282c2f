package main

import (
	"errors"
	"fmt"

	"github.com/saltgate/saltgate/extension"
)

type extensionInstallCommand struct {
	Dir   string `arg:"" type:"path" help:"A file root of the base environment, such as /srv/salt."`
	Force bool   `env:"-" help:"Also replace files that saltgate did not write, keeping each as NAME.orig."`
}

const syncSteps = `
Next, on the master:

  1. salt-run saltutil.sync_all
  2. Add saltgate to the end of fileserver_backend, and restart salt-master:
       fileserver_backend: [roots, saltgate]
  3. salt '*' saltutil.sync_all saltenv=base

A minion that has not synced reads a top file that starts with
#!jinja|yaml|saltgate as empty, so add that line only after step 3.
`

func (c extensionInstallCommand) Run() error {
	changes, err := extension.Install(c.Dir, c.Force)
	for _, change := range changes {
		fmt.Printf("%-9s %s\n", change.Action, change.Path)
	}
	if errors.Is(err, extension.ErrConflict) {
		return fmt.Errorf("%w; nothing was installed: move them away, or use --force", err)
	}
	if err != nil {
		return fmt.Errorf("install the extension: %w", err)
	}
	fmt.Print(syncSteps)
	return nil
}
