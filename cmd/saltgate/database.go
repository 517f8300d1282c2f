package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/alecthomas/kong"

	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/server"
)

type folderSettings struct {
	Config  kong.ConfigFlag `placeholder:"FILE" help:"The settings file of saltgate serve."`
	DataDir string          `default:"/var/lib/saltgate" placeholder:"DIR" help:"The data folder. Default: /var/lib/saltgate."`
}

type backupCommand struct {
	File           string `arg:"" help:"The file to make."`
	folderSettings `embed:""`
	Database       string `hidden:""`
}

func (c *backupCommand) Run(ctx context.Context) error {
	if c.Database != "" {
		return errors.New("--database is set, so the tables are not in the data folder; " +
			"back PostgreSQL up with pg_dump")
	}
	return server.BackUpDatabase(ctx, c.DataDir, c.File)
}

type moveCommand struct {
	folderSettings `embed:""`
	Database       string `required:"" placeholder:"URL" help:"The PostgreSQL database, as for saltgate serve."`
}

func (c *moveCommand) Run(ctx context.Context) error {
	counts, err := server.MoveDatabase(ctx, c.DataDir, c.Database)
	if err != nil {
		return err
	}
	advice := fmt.Sprintf("Start saltgate with --database. The old file is now %s.\n"+
		"Replicas need this saltgate's secret as their --secret-file; by default it is %s.",
		filepath.Join(c.DataDir, "saltgate.db"+store.MovedSuffix), filepath.Join(c.DataDir, "secret.key"))
	return printCounts(counts, advice)
}

type repairCommand struct {
	folderSettings `embed:""`
}

func (c *repairCommand) Run(ctx context.Context) error {
	repaired, jobs, err := server.RepairDatabase(ctx, c.DataDir)
	if errors.Is(err, store.ErrNotDamaged) {
		fmt.Println("The database is not damaged, and was left as it is.")
		return nil
	}
	if err != nil {
		return err
	}
	advice := fmt.Sprintf("Jobs left out for lack of a part: %d. "+
		"The next start reads lost jobs from the master's job cache, and cancels running rollouts.\n"+
		"The damaged file is now %s.", jobs, repaired.Damaged)
	return printCounts(repaired.Counts, advice)
}

func printCounts(counts []store.Count, advice string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Table\tRows")
	for _, c := range counts {
		remark := ""
		if c.Partial {
			remark = ", and some are lost"
		}
		fmt.Fprintf(table, "%s\t%d%s\n", c.Table, c.Rows, remark)
	}
	fmt.Fprintf(table, "\n%s\n", advice)
	return table.Flush()
}
