package main

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"unicode"

	"github.com/saltgate/saltgate/internal/server"
	"github.com/saltgate/saltgate/internal/server/doctor"
)

type doctorCommand struct {
	serverSettings `embed:""`
}

func (c *doctorCommand) Help() string {
	return "Give it the settings of serve, and run it as the same user. It changes nothing. " +
		"Exit status: 1 if there is a problem, else 0."
}

func (c *doctorCommand) Run(ctx context.Context) error {
	log := slog.New(slog.DiscardHandler)
	if c.LogLevel <= slog.LevelDebug {
		log = c.logger()
	}
	counts := map[doctor.Level]int{}
	err := server.Diagnose(ctx, c.Settings, log, func(check string, result doctor.Result) {
		for _, f := range result {
			counts[f.Level]++
			fmt.Printf("%-8s %-10s %s\n", f.Level, check, oneLine(f.Text))
			if f.Mend != "" {
				fmt.Printf("%19s %s\n", "to mend:", oneLine(f.Mend))
			}
		}
	})
	if err != nil {
		return err
	}
	fmt.Printf("\nproblems: %d, warnings: %d\n", counts[doctor.Problem], counts[doctor.Warning])
	if counts[doctor.Problem] > 0 {
		return exitCode(1)
	}
	return nil
}

// oneLine keeps what a server or a file's name says from moving the terminal's cursor.
func oneLine(text string) string {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return strings.Join(strings.FieldsFunc(text, isSeparator), " ")
}
