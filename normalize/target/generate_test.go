//go:build salt

package target_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// A generator draws targets from a fleet's own data, so that many of them match, and then damages some.
type generator struct {
	*rand.Rand
	fleet []target.Minion
}

func pick[T any](g generator, pool ...T) T { return pool[g.IntN(len(pool))] }

func (g generator) rarely() bool { return g.IntN(8) == 0 }

func (g generator) id() string { return pick(g, g.fleet...).ID }

// path walks down into a value, and gives the keys on the way with the text of what it ends at.
func (g generator) path(at any) []string {
	switch at := at.(type) {
	case *value.Map:
		if at.Len() == 0 || g.IntN(20) == 0 {
			return []string{pick(g, "*", "{*", "nope")}
		}
		entry := pick(g, at.Entries()...)
		key := value.Str(entry.Key)
		if g.rarely() {
			key = pick(g, "*", "*", strings.ToUpper(key), strings.ToLower(key))
		}
		if g.IntN(12) == 0 {
			return []string{key}
		}
		return append([]string{key}, g.path(entry.Value)...)
	case []any:
		if len(at) == 0 || g.IntN(12) == 0 {
			return []string{value.Str(at)}
		}
		i := g.IntN(len(at))
		odd := pick(g, "9", "+0", "0_0", "1", "-9")
		index := pick(g, nil, nil, []string{fmt.Sprint(i)}, []string{fmt.Sprint(i - len(at))}, []string{odd})
		return append(index, g.path(at[i])...)
	}
	return []string{value.Str(at)}
}

func (g generator) glob(text string) string {
	runes := []rune(text)
	if len(runes) == 0 {
		return pick(g, "", "*")
	}
	i := g.IntN(len(runes))
	before, one, after := string(runes[:i]), string(runes[i]), string(runes[i+1:])
	return pick(g, text, text, strings.ToUpper(text), before+"*", "*"+after, before+"?"+after, "*"+one+"*",
		before+"["+pick(g, one+"x", "!"+one, "^"+one, "0-9", "a-Z", "A-z", "]")+"]"+after)
}

func (g generator) regexp(text string) string {
	runes := []rune(text)
	i := g.IntN(len(runes) + 1)
	before, after := regexp.QuoteMeta(string(runes[:i])), regexp.QuoteMeta(string(runes[i:]))
	return pick(g, text, before, before+after+"$", ".*"+after, "(?i)"+strings.ToUpper(before),
		"(?!"+before+")", "("+before+"|db)",
		before+pick(g, `\d`, `\D`, `\w+$`, `\W`, `\S`, `\Z`, `\b`, `[A-Z]`, `(`, `*`, `{2}`,
			`(?P<x>.)`, `(?:.)`, `[[:digit:]]`))
}

func (g generator) address() string {
	family := pick(g, "ipv4", "ipv4", "ipv6")
	grain, _ := pick(g, g.fleet...).Grains.Lookup(family)
	address := pick(g, append(value.Strings(grain), "192.0.2.0", "2001:db8::")...)
	if family == "ipv4" && !g.rarely() {
		prefix := address[:strings.LastIndex(address, ".")+1]
		return pick(g, address, prefix+pick(g, "0/24", "128/25", "0/255.255.255.0", "0/0.0.0.63", "0/024", "1/24"))
	}
	return pick(g, address, strings.ToUpper(address)) +
		pick(g, "", "/32", "/64", "/128", "/129", "/", "%eth0", "/255.0.255.0")
}

func (g generator) term() target.Spec {
	spec := target.Spec{Type: pick(g, target.Glob, target.PCRE, target.List, target.IPCIDR, target.Grain, target.Grain,
		target.GrainPCRE, target.Pillar, target.PillarPCRE, target.PillarExact, target.ResourceType,
		target.ManagingMinion)}
	switch spec.Type {
	case target.Glob:
		spec.Tgt = g.glob(g.id())
		if g.rarely() {
			spec.Tgt = g.glob(g.id()) + "," + g.glob(g.id())
		}
	case target.ResourceType:
		resource := pick(g, oddResources()...)
		spec.Tgt = pick(g, resource.Type, resource.Type, "ssh", "v*", "") +
			pick(g, "", "", ":", ":ghost", ":"+resource.ID, ":"+g.glob(resource.ID))
	case target.ManagingMinion:
		spec.Tgt = pick(g, "web1", "web2", "db1", "gone", "web*", g.id())
	case target.PCRE:
		spec.Tgt = g.regexp(g.id())
	case target.List:
		spec.Tgt = g.id() + pick(g, ",", ",", ",,", ", ", ",ghost,", ",", ",", ",a/b,") + g.id()
	case target.IPCIDR:
		spec.Tgt = g.address()
	default:
		minion := pick(g, g.fleet...)
		pattern := g.glob
		data := minion.Grains
		if strings.HasPrefix(spec.Type, target.Pillar) {
			data = minion.Pillar
		}
		if strings.HasSuffix(spec.Type, target.PCRE) {
			pattern = g.regexp
		}
		parts := g.path(data)
		parts[len(parts)-1] = pattern(parts[len(parts)-1])
		spec.Delimiter = pick(g, ":", ":", ":", ":", ":", "|", ".", "@")
		spec.Tgt = strings.Join(parts, spec.Delimiter)
	}
	return spec
}

func (g generator) group() string {
	name, _ := pick(g, nodegroups.Entries()[:pick(g, 9, 9, nodegroups.Len())]...).Key.(string)
	return name
}

func (g generator) words(depth int) []string {
	switch n := g.IntN(10); {
	case depth > 0 && n < 5:
		left := g.words(depth - 1)
		operator := pick(g, []string{"and"}, []string{"or"}, []string{"or"}, []string{"and", "not"}, []string{"not"})
		return slices.Concat(left, operator, g.words(depth-1))
	case depth > 0 && n < 7:
		return slices.Concat(pick(g, []string{"("}, []string{"not", "("}), g.words(depth-1), []string{")"})
	case n == 9:
		return []string{"N@" + g.group()}
	}
	spec := g.term()
	prefix := map[string]string{
		"pcre": "E", "list": "L", "ipcidr": "S", "grain": "G",
		"grain_pcre": "P", "pillar": "I", "pillar_pcre": "J", "pillar_exact": "I",
		"resource": "T", "managing_minion": "M",
	}[spec.Type]
	if prefix != "" {
		prefix += strings.Trim(spec.Delimiter, ":") + "@"
	}
	return []string{prefix + strings.ReplaceAll(value.Str(spec.Tgt), " ", pick(g, "?", "?", "?", " "))}
}

func (g generator) target() target.Spec {
	switch n := g.IntN(40); {
	case n == 0:
		return target.Spec{Tgt: g.group(), Type: target.Nodegroup}
	case n == 1:
		return target.Spec{
			Tgt: []any{g.id(), pick[any](g, g.id(), "ghost", int64(1001), ","+g.id()+",")}, Type: target.List,
		}
	case n < 22:
		return g.term()
	}
	words := g.words(3)
	for g.IntN(4) == 0 {
		i := g.IntN(len(words))
		words = slices.Replace(words, i, i+g.IntN(2),
			pick(g, "(", ")", "not", "and", "or", "AND", "", "( )", "("+words[i], words[i]+")", "g@os:*", "N@"))
	}
	if g.rarely() {
		return target.Spec{Tgt: value.FromStrings(words), Type: target.Compound}
	}
	return target.Spec{
		Tgt: strings.Join(words, " "),
		Type: pick(g, target.Compound, target.Compound, target.Compound, target.Compound,
			target.Compound, target.CompoundPillarExact),
	}
}
