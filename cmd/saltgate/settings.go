package main

import (
	"fmt"
	"os"

	"github.com/alecthomas/kong"

	"github.com/saltgate/saltgate/internal/platform/settings"
	"github.com/saltgate/saltgate/internal/server"
)

// loginVariables are read by the commands that call a gateway, and have no flag.
var loginVariables = []string{"SALTGATE_TOKEN", "SALTGATE_USERNAME", "SALTGATE_PASSWORD", "SALTGATE_EAUTH"}

// serverSettings are those of serve, and of the commands that must see what it sees.
type serverSettings struct {
	Config          kong.ConfigFlag `placeholder:"FILE" help:"A YAML file of these settings, such as \"data_dir: /srv/saltgate\". Flags and variables win over it."`
	server.Settings `embed:""`
	logSettings     `embed:"" group:"The log"`
}

// Validate refuses a misspelt variable.
func (serverSettings) Validate(parsed *kong.Context) error {
	return settings.CheckVariables(parsed.Model, os.Environ(), loginVariables)
}

type settingsCommand struct {
	Markdown bool `env:"-" help:"Print the reference in Markdown instead."`
}

func (c settingsCommand) Run(parsed *kong.Context) error {
	describe := settings.Example
	if c.Markdown {
		describe = settings.Reference
	}
	_, err := fmt.Print(describe(parsed.Model))
	return err
}
