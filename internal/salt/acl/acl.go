// Package acl works out what a login may do from the master's external_auth, as the master would.
// The master itself decides every write; these answers guard the reads that saltgate serves from its own data.
// An ACL that cannot be worked out allows nothing. The package does no I/O.
package acl

import (
	"slices"
	"strings"
	"unicode"

	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

// Rights are the rules that apply to one login under one version of the master's settings. They never change.
type Rights struct {
	list  []any
	rules []rule
	// targetsHoldNobody is set for a master that reads a rule's target only with a data cache, and has none.
	targetsHoldNobody bool
	// blacklisted is publisher_acl_blacklist's patterns for functions, or all of them for a blacklisted user.
	blacklisted []string
	reads       reads
}

// For gives the rights of a token's owner under the master's settings and release.
func For(settings *value.Map, salt release.Release, token link.Token) *Rights {
	r := &Rights{list: Entries(settings, token)}
	targeting := salt.Targeting(settings.Map("nodegroups"))
	r.targetsHoldNobody = settings.Has("minion_data_cache") && !value.Truthy(settings.Get("minion_data_cache")) &&
		!targeting.Rules.GuessesCompounds
	for _, entry := range r.list {
		r.rules = append(r.rules, parseRule(entry, targeting))
	}
	blacklist := settings.Map("publisher_acl_blacklist")
	r.blacklisted = value.Strings(asList(blacklist.Get("modules")))
	if matchesAny(token.Name, value.Strings(asList(blacklist.Get("users")))) {
		r.blacklisted = []string{"*"}
	}
	r.reads = r.readRights()
	return r
}

// List gives the entries of external_auth that apply, in the master's order.
func (r *Rights) List() []any { return r.list }

// AnyArguments gives the rights without their limits on arguments, to tell which functions are worth offering.
// It must not decide a call.
func (r *Rights) AnyArguments() *Rights {
	loose := *r
	loose.rules = slices.Clone(r.rules)
	for i := range loose.rules {
		grants := slices.Clone(loose.rules[i].grants)
		for j := range grants {
			grants[j].limited = grants[j].limited && len(grants[j].limits) == 0
		}
		loose.rules[i].grants = grants
	}
	return &loose
}

// Entries gives the entries of external_auth that apply to a token's owner.
// It follows LoadAuth.get_auth_list and CkMinions.fill_auth_list.
func Entries(settings *value.Map, token link.Token) []any {
	eauths := settings.Map("external_auth")
	if !eauths.Has(token.Eauth) {
		return nil
	}
	if token.HasAuthList && value.Truthy(settings.Get("keep_acl_in_token")) {
		return token.AuthList
	}
	entries := eauths.Map(token.Eauth)
	holders, ok := holdersFor(entries, token, value.Truthy(settings.Get("permissive_acl")))
	if !ok {
		return nil
	}
	var list []any
	for _, holder := range holders {
		items, ok := value.Iterate(entries.Get(holder))
		if !ok {
			return nil
		}
		list = append(list, items...)
	}
	return list
}

// holdersFor picks the users and groups of one eauth that stand for the token's owner.
// It fails where the master raises, and so denies everything.
func holdersFor(entries *value.Map, token link.Token, permissive bool) (holders []string, ok bool) {
	named := false
	for key := range entries.All() {
		holder, ok := key.(string)
		switch {
		case !ok:
			return nil, false
		case holder == "*" && !permissive:
		case strings.HasSuffix(holder, "%"):
			if slices.Contains(token.Groups, strings.TrimRight(holder, "%")) {
				holders = append(holders, holder)
			}
		case exprMatch(holder, token.Name): // Salt uses the login's name as the pattern, not the entry.
			named = true
			holders = append(holders, holder)
		}
	}
	if !permissive && !named && entries.Has("*") {
		holders = append(holders, "*")
	}
	return holders, true
}

// NamesOnlyItself reports whether a token's name picks no entry of external_auth but its own.
func NamesOnlyItself(settings *value.Map, token link.Token) bool {
	for holder := range settings.Map("external_auth").Map(token.Eauth).Named() {
		if holder != token.Name && exprMatch(holder, token.Name) {
			return false
		}
	}
	// A dot and a plus, which mail addresses have, can reach only names that are nearly the same.
	isPattern := strings.ContainsAny(token.Name, `*?[](){}|\^$%`) || strings.Contains(token.Name, ".+")
	return !isPattern && !strings.ContainsFunc(token.Name, unicode.IsControl)
}

// exprMatch is salt.utils.stringutils.expr_match: the pattern is a glob, or else a whole regular expression.
func exprMatch(text, pattern string) bool {
	if pyre.Glob(pattern, text) {
		return true
	}
	// Most names are plain, and this runs for every entry at every login.
	return strings.ContainsAny(pattern, `.^$*+?{}[]\|()`) && compile(`\A`+pattern+`\Z`).matches(text)
}

func matchesAny(text string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return exprMatch(text, pattern) })
}
