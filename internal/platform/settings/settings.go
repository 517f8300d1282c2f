// Package settings gives the flags of saltgate serve their other forms: the settings file, the variables,
// the reference and the example. The flags' tags are the one definition. It depends only on normalize.
package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/alecthomas/kong"
)

// Prefix starts the name of each variable, before an underscore.
const Prefix = "SALTGATE"

// fileFlags gives the flags that the settings file may set.
func fileFlags(app *kong.Application) []*kong.Flag {
	serve := app.Children[slices.IndexFunc(app.Children, func(n *kong.Node) bool { return n.Name == "serve" })]
	return slices.DeleteFunc(slices.Clone(serve.Flags), func(flag *kong.Flag) bool { return flag.Name == "config" })
}

func keyOf(flag *kong.Flag) string { return strings.ReplaceAll(flag.Name, "-", "_") }

// serviceLink matches what Kubernetes sets for a service whose name starts with saltgate.
var serviceLink = regexp.MustCompile(`_(SERVICE_(HOST|PORT\w*)=` +
	`|PORT(_\d+_[A-Z]+)?=(tcp|udp|sctp)://` +
	`|PORT_\d+_[A-Z]+_(ADDR|PORT|PROTO)=)`)

// CheckVariables refuses a variable under Prefix that no command reads, as a misspelt one would otherwise
// be silently ignored. The names in others are read without a flag.
func CheckVariables(app *kong.Application, environ, others []string) error {
	known := slices.Clone(others)
	for _, command := range app.Leaves(false) {
		for _, flag := range command.Flags {
			known = append(known, flag.Envs...)
		}
	}
	var errs []error
	for _, variable := range environ {
		name, _, _ := strings.Cut(variable, "=")
		ours := strings.HasPrefix(strings.ToUpper(name), Prefix+"_")
		if ours && !slices.Contains(known, name) && !serviceLink.MatchString(variable) {
			errs = append(errs, fmt.Errorf("unknown variable %s; %s", name, suggest(strings.ToUpper(name), known)))
		}
	}
	return errors.Join(errs...)
}

func suggest(name string, known []string) string {
	const near = 3
	distance := func(other string) int { return levenshtein.ComputeDistance(name[:min(len(name), 80)], other) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= near {
		return "did you mean " + nearest + "?"
	}
	return "saltgate serve --help lists the settings"
}
