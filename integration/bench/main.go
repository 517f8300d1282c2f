// Command bench measures saltgate beside salt-api on one real master, checks the
// answers of both, and prints Markdown tables. It needs Linux and SALT_BIN.
//
// Each topic is a file that calls register; extension.go is a small one.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
)

// suite is the cases of one topic.
type suite struct {
	// Name heads the suite's tables, and is what -only matches.
	Name string
	// Lab describes the lab that the suite runs on. Without it that has three minions. Real Salt comes with salt-api.
	Lab *lab.Options
	// NoLab is for a suite that needs no master, or starts its own.
	NoLab bool
	// Large leaves the suite out unless -large is given.
	Large bool
	// Rank orders the suites, highest first, so that a run which is cut short has the main figures.
	Rank int
	// Run prepares what it needs, and calls b.compare or b.record for each case.
	Run func(ctx context.Context, b *bench) error
}

// logTail is the bytes of each log that a failed suite prints.
const logTail = 3000

var suites []suite

// register adds a suite: var _ = register(suite{...}).
func register(s suite) bool {
	suites = append(suites, s)
	return true
}

// options are the command's flags.
type options struct {
	only, cases *regexp.Regexp
	large       bool
	patience    time.Duration
}

func main() {
	var o options
	pattern := func(into **regexp.Regexp) func(string) error {
		return func(text string) (err error) {
			*into, err = regexp.Compile("(?i)" + text)
			return err
		}
	}
	flag.Func("only", "run only the suites whose name matches this `regexp`", pattern(&o.only))
	flag.Func("case", "run only the cases whose name, or whose table's, matches this `regexp`", pattern(&o.cases))
	flag.BoolVar(&o.large, "large", false, "also run the cases at full scale, which take many minutes")
	flag.DurationVar(&o.patience, "patience", 45*time.Second, "give up on one side of a case after this long")
	flag.Parse()
	if err := run(context.Background(), o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run goes on after a suite that fails.
func run(ctx context.Context, o options) error {
	if !lab.RealSalt() {
		return errors.New("set SALT_BIN to the folder that holds salt-master and salt-api")
	}
	chosen, err := choose(o)
	if err != nil {
		return err
	}
	if err := printSetting(ctx, os.Stdout); err != nil {
		return err
	}
	var errs []error
	for _, s := range chosen {
		start := time.Now()
		fmt.Printf("\n## %s\n", s.Name)
		if err := s.run(ctx, o); err != nil {
			fmt.Print("\n**This suite failed**, so cases are missing.\n")
			errs = append(errs, fmt.Errorf("%s: %w", s.Name, err))
		}
		fmt.Fprintf(os.Stderr, "bench: %s took %s\n", s.Name, time.Since(start).Round(time.Second))
	}
	return errors.Join(errs...)
}

func choose(o options) (chosen []suite, err error) {
	slices.SortFunc(suites, func(a, b suite) int {
		return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(a.Name, b.Name))
	})
	var names []string
	for _, s := range suites {
		names = append(names, s.Name)
		if (o.only == nil || o.only.MatchString(s.Name)) && (o.large || !s.Large) {
			chosen = append(chosen, s)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-only matches none of the suites %q, or only one that needs -large", names)
	}
	return chosen, nil
}

func (s suite) run(ctx context.Context, o options) (err error) {
	b := &bench{Large: o.large, cases: o.cases, patience: o.patience, out: os.Stdout}
	defer b.print()
	if !s.NoLab {
		opts := *cmp.Or(s.Lab, &lab.Options{})
		opts.SaltAPI = !opts.Simulator
		b.Lab, err = lab.New(ctx, opts)
		if err != nil {
			return err
		}
		defer b.Close()
		if err := b.logIn(ctx); err != nil {
			return err
		}
	}
	if err = survive(func() error { return s.Run(ctx, b) }); err != nil && !s.NoLab {
		for name, log := range map[string]string{"saltgate": b.Gateway.Log(), "salt-api": b.Log("api")} {
			fmt.Fprintf(os.Stderr, "bench: the end of the log of %s:\n%s\n", name, log[max(0, len(log)-logTail):])
		}
	}
	return err
}

// survive turns a panic, which an answer of the wrong shape can cause, into an error.
func survive(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return step()
}
