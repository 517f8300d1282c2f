// Command bench measures saltgate beside salt-api on one real master, checks the
// answers of both, and prints Markdown tables. It needs Linux and SALT_BIN.
//
// Each topic is a file that calls register; login.go is the smallest.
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

	"github.com/saltgate/saltgate/integration/lab"
)

// suite is the cases of one topic.
type suite struct {
	// Name heads the suite's table, and is what -only matches.
	Name string
	// Lab asks for a lab of the suite's own, for a suite that changes the master
	// or fills it. Without it the suite runs on a shared one with three minions.
	// Both have salt-api.
	Lab *lab.Options
	// Run prepares what it needs, and calls b.compare or b.record for each case.
	Run func(ctx context.Context, b *bench) error
}

var suites []suite

// register adds a suite: var _ = register(suite{...}).
func register(s suite) bool { //nolint:unparam // only a call with a result can stand in a declaration
	suites = append(suites, s)
	return true
}

func main() {
	only := flag.String("only", "", "run only the suites whose name matches this `regexp`")
	large := flag.Bool("large", false, "also run the cases at full scale, which take many minutes")
	flag.Parse()
	if err := run(context.Background(), *only, *large); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only string, large bool) error {
	if !lab.RealSalt() {
		return errors.New("set SALT_BIN to the folder that holds salt-master and salt-api")
	}
	chosen, err := choose(only)
	if err != nil {
		return err
	}
	if err := printSetting(ctx, os.Stdout); err != nil {
		return err
	}
	var onShared []suite
	var errs []error
	for _, s := range chosen {
		if s.Lab == nil {
			onShared = append(onShared, s)
		}
	}
	if len(onShared) > 0 {
		errs = append(errs, runOn(ctx, lab.Options{}, large, onShared...))
	}
	for _, s := range chosen {
		if s.Lab != nil {
			errs = append(errs, runOn(ctx, *s.Lab, large, s))
		}
	}
	return errors.Join(errs...)
}

func choose(only string) ([]suite, error) {
	pattern, err := regexp.Compile("(?i)" + only)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	slices.SortFunc(suites, func(a, b suite) int { return cmp.Compare(a.Name, b.Name) })
	var chosen []suite
	var names []string
	for _, s := range suites {
		names = append(names, s.Name)
		if pattern.MatchString(s.Name) {
			chosen = append(chosen, s)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-only matches none of the suites %q", names)
	}
	return chosen, nil
}

// runOn runs suites on one lab, which ends before the next one starts. A suite
// that fails does not stop the others.
func runOn(ctx context.Context, opts lab.Options, large bool, suites ...suite) error {
	opts.SaltAPI = true
	l, err := lab.New(ctx, opts)
	if err != nil {
		return err
	}
	defer l.Close()
	var errs []error
	for _, s := range suites {
		b, err := newBench(ctx, l, large)
		if err != nil {
			return errors.Join(append(errs, err)...)
		}
		if err = s.Run(ctx, b); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", s.Name, err))
		}
		printTable(os.Stdout, s.Name, b.results, err)
	}
	return errors.Join(errs...)
}
