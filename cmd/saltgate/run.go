package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/saltgate/saltgate/internal/cli/remote"
	"github.com/saltgate/saltgate/internal/cli/run"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
	"github.com/saltgate/saltgate/openapi/client"
)

// No variable sets a flag of the job: one left in the environment would change whom it reaches.
type runCommand struct {
	remote.Settings `embed:""`

	Target string   `arg:"" help:"The minions, as a glob unless a flag says otherwise."`
	Fun    string   `arg:"" help:"The function, such as state.apply."`
	Arg    []string `arg:"" optional:"" sep:"none" help:"Its arguments, read as the salt command reads them: YAML, and NAME=VALUE for a keyword."`

	TgtType   string `group:"Target" xor:"type" env:"-" aliases:"expr-form,match" placeholder:"TYPE" help:"The target's type, such as grain or pillar_pcre. Also --expr-form and --match."`
	Compound  bool   `group:"Target" xor:"type" env:"-" short:"C" help:"The target is a compound expression."`
	PCRE      bool   `group:"Target" xor:"type" env:"-" short:"E" help:"The target is a regular expression."`
	Grain     bool   `group:"Target" xor:"type" env:"-" short:"G" help:"The target is a grain, as in role:web."`
	Pillar    bool   `group:"Target" xor:"type" env:"-" short:"I" help:"The target is a pillar value."`
	List      bool   `group:"Target" xor:"type" env:"-" short:"L" help:"The target is a list of ids, separated by commas."`
	Nodegroup bool   `group:"Target" xor:"type" env:"-" short:"N" help:"The target is a nodegroup."`
	IPCIDR    bool   `group:"Target" xor:"type" env:"-" short:"S" name:"ipcidr" help:"The target is an address or a network."`

	Delimiter *string           `group:"Target" env:"-" placeholder:"TEXT" help:"What separates the keys of a grain or pillar target. Default: a colon."`
	Timeout   time.Duration     `env:"-" placeholder:"5s" help:"How long minions have before they are asked whether they are still working. It does not limit the job."`
	Metadata  map[string]string `env:"-" mapsep:"none" placeholder:"KEY=VALUE" help:"Kept with the job, to find it by. May be repeated."`

	BatchSize    *string       `group:"Rollout" env:"-" short:"b" placeholder:"N" help:"Run in waves of this many minions, or a percentage such as 10%."`
	Pause        time.Duration `group:"Rollout" env:"-" placeholder:"30s" help:"The time between waves."`
	FailureLimit int64         `group:"Rollout" env:"-" placeholder:"N" help:"How many minions may fail or stay silent before the rollout stops. Default: 0."`
}

func (c *runCommand) Help() string {
	return "Exit status: 0 succeeded; 1 failed or refused; 2 a minion was silent or never started; 3 no match; " +
		"4 the outcome is unknown."
}

func (c *runCommand) Validate() error {
	if c.BatchSize == nil && (c.Pause != 0 || c.FailureLimit != 0) {
		return errors.New("--pause and --failure-limit need --batch-size; " +
			"without it the job would go to every minion at once")
	}
	return nil
}

func (c *runCommand) Run(ctx context.Context) error {
	gateway, err := c.Connect(ctx)
	if err != nil {
		return err
	}
	defer gateway.Close(ctx)
	command := run.Run{
		Gateway: gateway, Out: os.Stdout, Progress: os.Stderr, Terminal: term.IsTerminal(int(os.Stderr.Fd())),
	}
	var status run.Status
	job := c.job()
	command.Warn(ctx, job)
	if c.BatchSize == nil {
		status, err = command.Job(ctx, job)
	} else {
		status, err = command.Rollout(ctx, client.RolloutRequest{
			Fun: job.Fun, Arg: job.Arg, Kwarg: job.Kwarg, Tgt: job.Tgt, TgtType: job.TgtType, Delimiter: job.Delimiter,
			Metadata: job.Metadata, Timeout: job.Timeout,
			BatchSize: *c.BatchSize, Pause: new(c.Pause.Seconds()), FailureLimit: &c.FailureLimit,
		})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "saltgate: error:", err)
	}
	return exitCode(status)
}

func (c *runCommand) job() client.JobRequest {
	arg, kwarg := saltarg.Parse(value.FromStrings(c.Arg))
	job := client.JobRequest{
		Fun: c.Fun, Arg: value.JSON(arg), Kwarg: value.JSON(kwarg), Tgt: c.Target, TgtType: &c.TgtType,
		Delimiter: c.Delimiter, Metadata: c.Metadata,
	}
	typeFlags := map[string]bool{
		target.Compound: c.Compound, target.PCRE: c.PCRE, target.Grain: c.Grain, target.Pillar: c.Pillar,
		target.List: c.List, target.Nodegroup: c.Nodegroup, target.IPCIDR: c.IPCIDR,
	}
	for tgtType, chosen := range typeFlags {
		if chosen {
			job.TgtType = &tgtType
		}
	}
	if c.Timeout != 0 {
		job.Timeout = new(c.Timeout.Seconds())
	}
	return job
}
