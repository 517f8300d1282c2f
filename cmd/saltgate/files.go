package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/saltgate/saltgate/internal/cli/filesync"
	"github.com/saltgate/saltgate/internal/cli/remote"
)

type syncCommand struct {
	remote.Settings `embed:""`
	Saltenv         string `default:"base" help:"The environment."`
	Overwrite       bool   `help:"Replace files that are in the way and that no sync wrote."`
	Dir             string `arg:"" type:"path" help:"The folder. It is made, owner-only, if it is not there."`
}

func (c *syncCommand) Run(ctx context.Context) error {
	gateway, err := c.Connect(ctx)
	if err != nil {
		return err
	}
	defer gateway.Close(ctx)
	result, err := filesync.Sync(ctx, filesync.Options{
		Client: gateway.ClientWithResponses, Saltenv: c.Saltenv, Dir: c.Dir, Overwrite: c.Overwrite,
		Progress: progressBar,
	})
	for _, note := range result.Notes {
		fmt.Fprintln(os.Stderr, note)
	}
	if err == nil || result.Fetched+result.Deleted > 0 {
		fmt.Printf("%d fetched (%d bytes), %d deleted, %d unchanged\n",
			result.Fetched, result.Bytes, result.Deleted, result.Unchanged)
	}
	return err
}

func progressBar(total int64) io.Writer {
	if total == 0 || !term.IsTerminal(int(os.Stderr.Fd())) {
		return io.Discard
	}
	return progressbar.DefaultBytes(total, "fetching")
}
