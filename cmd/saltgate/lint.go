package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/saltgate/saltgate/internal/cli/lint"
	"github.com/saltgate/saltgate/internal/salt/release"
)

type lintCommand struct {
	Paths  []string `arg:"" name:"path" help:"Files, or folders to search."`
	Fix    bool     `env:"-" help:"Rewrite each wrong keyword and misspelt type, and no other byte."`
	Format string   `env:"-" default:"text" enum:"text,json" placeholder:"FORMAT" help:"text (FILE:LINE:COLUMN) or json. Default: text."`
	Salt   string   `env:"-" placeholder:"RELEASE" help:"The oldest release of Salt that reads the files, such as 3007.8. Default: the newest."`
}

func (c *lintCommand) Run() error {
	oldest, err := release.Parse(cmp.Or(c.Salt, release.Newest.String()))
	if err != nil {
		fmt.Fprintln(os.Stderr, "saltgate: error: --salt:", err)
		return exitCode(2)
	}
	report, err := lint.Run(c.Paths, lint.Options{Targeting: oldest.Targeting(nil), Fix: c.Fix})
	if c.Format == "json" {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		err = errors.Join(err, encoder.Encode(report))
	} else {
		printFindings(report, c.Fix)
	}
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "saltgate: error:", err)
		return exitCode(2)
	case report.Remaining() > 0:
		return exitCode(1)
	}
	return nil
}

func printFindings(report lint.Report, fixing bool) {
	fixable := 0
	for _, f := range report.Findings {
		if f.Fix != nil {
			fixable++
		}
		fmt.Println(f)
	}
	summary := fmt.Sprintf("files: %d, findings: %d", report.Files, len(report.Findings))
	if fixing {
		summary += fmt.Sprintf(", fixed: %d", len(report.Findings)-report.Remaining())
	} else if fixable > 0 {
		summary += fmt.Sprintf(", of which --fix mends %d", fixable)
	}
	fmt.Fprintln(os.Stderr, summary)
}
