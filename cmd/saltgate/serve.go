package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/saltgate/saltgate/internal/platform/requestinfo"
	"github.com/saltgate/saltgate/internal/server"
)

type serveCommand struct {
	serverSettings `embed:""`
}

func (c *serveCommand) Run(ctx context.Context) error {
	g, err := server.Open(ctx, c.Settings, c.logger())
	if err != nil {
		return err
	}
	return g.Serve(ctx)
}

type logSettings struct {
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"The least level to log: debug (every request), info, warn or error. Default: info."`
	LogFormat string     `default:"text" enum:"text,json" placeholder:"FORMAT" help:"The log's format: text (key=value) or json. Default: text."`
}

func (s logSettings) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: s.LogLevel}
	if s.LogFormat == "json" {
		return requestinfo.Logger(slog.NewJSONHandler(os.Stderr, options))
	}
	return requestinfo.Logger(slog.NewTextHandler(os.Stderr, options))
}
