package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"text/tabwriter"
	"time"

	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/server"
)

type returnerCheckCommand struct {
	server.LinkSettings `embed:""`
}

func (c *returnerCheckCommand) Run(ctx context.Context) error {
	report, err := server.CheckReturner(ctx, c.LinkSettings, logSettings{LogLevel: slog.LevelError}.logger())
	for _, store := range report.Stores {
		if store.Indirect == nil {
			fmt.Printf("%s is read directly.\n", store.Name)
		} else {
			fmt.Printf("%s is read through the master, as %v.\n", store.Name, store.Indirect)
		}
	}
	if err != nil {
		return err
	}
	fmt.Printf("\nJobs listed: %d", report.Jobs)
	if report.Jobs > 0 {
		fmt.Printf(", since %s", report.Oldest.Format(time.RFC3339))
	}
	fmt.Printf("\nBad records skipped: %d\n\n", report.Skipped)
	if err := printProvisions(report); err != nil {
		return err
	}
	if len(report.Losses) > 0 {
		fmt.Println("\nIt loses:")
		for _, loss := range report.Losses {
			fmt.Println("  " + loss)
		}
		fmt.Println("\nsaltgate still knows all of this for the jobs that run while it is up.")
	}
	return nil
}

func printProvisions(report jobcache.Report) error {
	if len(report.Provides) == 0 {
		fmt.Println("It has no recent job for minions to judge by. Run \"salt '*' test.ping\", and check again.")
		return nil
	}
	fmt.Println("Of its newest jobs for minions, it provides:")
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, p := range report.Provides {
		fmt.Fprintf(table, "  %s\t%d of %d\n", p.What, p.Known, p.Of)
	}
	return table.Flush()
}
