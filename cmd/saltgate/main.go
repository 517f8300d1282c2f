// Command saltgate replaces salt-api, and adds one documented schema for Salt's jobs, files and targets.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
	kongcompletion "github.com/jotaen/kong-completion"
	"github.com/redis/go-redis/v9/logging"

	"github.com/saltgate/saltgate/internal/platform/settings"
)

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Serve    serveCommand    `cmd:"" help:"Serve the API in salt-api's place. With no flags it reads the master's own configuration."`
	Doctor   doctorCommand   `cmd:"" help:"Check the set-up that serve would have, and say how to mend each problem."`
	Settings settingsCommand `cmd:"" help:"Print a settings file for serve, with every setting explained."`
	Run      runCommand      `cmd:"" help:"Run a job or a rollout through a gateway, show its progress, and exit by its verdict."`
	Demo     demoCommand     `cmd:"" help:"Serve a simulated fleet with a week of history, on loopback. It needs no Salt."`
	Files    struct {
		Sync syncCommand `cmd:"" help:"Mirror an environment into a folder, fetching only what has changed."`
	} `cmd:"" help:"Work with the master's files through a gateway."`
	Lint     lintCommand `cmd:"" help:"Check the targets in top, orchestrate and reactor files. Exits 1 on findings, and 2 if a file cannot be read."`
	Returner struct {
		Check returnerCheckCommand `cmd:"" help:"Say what the master's job cache provides, and what it loses."`
	} `cmd:"" help:"Look at the master's job cache."`
	Database struct {
		Backup backupCommand `cmd:"" help:"Copy the data folder's database to a file, while saltgate runs or not."`
		Move   moveCommand   `cmd:"" help:"Move the data folder's tables to an empty PostgreSQL database. Stop saltgate first."`
		Repair repairCommand `cmd:"" help:"Rebuild a damaged database file from what can be read of it. Stop saltgate first."`
	} `cmd:"" help:"Look after the SQLite database."`
	Extension struct {
		Install extensionInstallCommand `cmd:"" help:"Write the Salt extension into a file root."`
	} `cmd:"" help:"Bring ETags and the three targeting keywords to Salt's own commands."`
}

// exitCode ends the program with a status, after the command has said all there is to say.
type exitCode int

func (code exitCode) Error() string { return fmt.Sprintf("exit status %d", int(code)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	logging.Disable()            // go-redis would print past our log. Its errors reach us anyway.
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := kong.Must(&commands{},
		kong.Name("saltgate"),
		kong.Description("One API for Salt's jobs, files and targets, in salt-api's place."),
		kong.Vars{"version": "saltgate " + version()},
		kong.DefaultEnvars(settings.Prefix),
		kong.Configuration(settings.ReadFile),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	kongcompletion.Register(parser) // If a shell asks for completions, this gives them and exits.
	command, err := parser.Parse(args)
	parser.FatalIfErrorf(err)
	err = command.Run()
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	parser.FatalIfErrorf(err)
}

// version is the module's version, which Go takes from the tag or the commit that it builds.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
