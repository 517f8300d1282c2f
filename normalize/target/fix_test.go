package target_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/target"
)

func TestAFixIsWhatWasMeantOrThereIsNone(t *testing.T) {
	for tgt, want := range map[string]string{
		"G@os:Red Hat Enterprise Linux and web*": "G@os:Red?Hat?Enterprise?Linux and web*",
		"G@role:web adn G@env:prod":              "G@role:web and G@env:prod",
		"G@role:web ro G@env:prod":               "G@role:web or G@env:prod",
		"web* and nto G@env:prod":                "web* and not G@env:prod",
		"web* AND NOT G@env:prod":                "web* and not G@env:prod",
		"G@site:North End and web*":              "G@site:North?End and web*",
		`G@os:"Red Hat" and web*`:                "G@os:Red?Hat and web*",
		"P@os:Red Hat.*":                         `P@os:Red\sHat.*`,
		"G@role: web":                            "G@role:web",
		"G@role : web and db*":                   "G@role:web and db*",
		"G@ role:web":                            "G@role:web",
		"G@role == web":                          "G@role:web",
		"web* and G@env != prod":                 "web* and not G@env:prod",
		"L@web1 web2 web3":                       "L@web1,web2,web3",
		"not web1, web2":                         "not L@web1,web2",
		"web1 web2 web3":                         "web1 or web2 or web3",
		"( a or b ) G@env:prod":                  "( a or b ) and G@env:prod",
		"a or b ) and c":                         "( a or b ) and c",
		"(web1 or db1)and G@env:prod":            "( web1 or db1 ) and G@env:prod",
		"a and and b":                            "a and b",

		"G@role:web adn": "", "web1 xor web2": "", "web* and not": "", "web* AND NOT": "", "a and or b": "",
		"G@osrelease < 13": "", "G@osrelease: < 13": "", "G@role:web web*": "", "G@role:web G@role:db": "",
		"not web1 web2": "", "G@a:b and web1 web2": "", "a or b G@env:prod": "", "( a or b and c": "",
		"a and b or c )": "", "N@ok-wbe or ( )": "",
	} {
		_, err := target.Parse(target.Spec{Tgt: tgt, Type: target.Compound}, newest)
		if refused, ok := errors.AsType[*api.Error](err); !ok || orEmpty(refused.Fix) != want {
			t.Errorf("%q: got %v, want the fix %q", tgt, err, want)
		}
	}
}

// checkFixes holds that every fix which is offered for a target parses, and gives their number.
func checkFixes(t *testing.T, spec target.Spec) (fixes int) {
	parsed, err := target.Parse(spec, newest)
	var warnings []api.TargetWarning
	if refused, ok := errors.AsType[*api.Error](err); ok {
		warnings = []api.TargetWarning{{Fix: refused.Fix}}
	} else {
		warnings = slices.Concat(parsed.Warnings, unmatched(parsed, smallFleet))
	}
	for _, w := range warnings {
		if w.Fix == nil {
			continue
		}
		fixes++
		fixed := target.Spec{Tgt: *w.Fix, Type: spec.Type, Delimiter: spec.Delimiter}
		if w.FixTgtType != nil {
			fixed.Type = *w.FixTgtType
		}
		if _, err := target.Parse(fixed, newest); err != nil {
			t.Errorf("%q has the fix %q, which is refused: %v", spec, fixed, err)
		}
	}
	return fixes
}

var pieces = strings.Fields(`and or not ( ) AND adn nto && ! web* wbe* db1 dbb1 web1, (db1 db1) not(a )and G@ L@
	G@env:prod G@env:prd G@evn:prod G@os:Red Hat G@role G@env: : = != <13 g@a:b role:web 'a' L@web1,dbb1 E@*web E@web*
	E@( P@os:\D P@os:\Z S@10.0.0.5/8 10.0.0.0/8 N@ok-web N@ok-wbe N@ok-either N@globs ok-web a|b a,b* I@tier:glod é`)

func TestEveryFixParses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fixes := 0
	for i := range 20000 {
		var tgt strings.Builder
		for range 1 + random.IntN(5) {
			tgt.WriteString(pieces[random.IntN(len(pieces))] + []string{" ", " ", " and ", ""}[random.IntN(4)])
		}
		spec := target.Spec{Tgt: strings.TrimSuffix(tgt.String(), " "), Type: target.Compound}
		if i%2 == 0 {
			spec.Type = target.Types[random.IntN(len(target.Types))]
		}
		fixes += checkFixes(t, spec)
	}
	if fixes < 3000 {
		t.Errorf("only %d fixes were tried", fixes)
	}
}

func FuzzFixesParse(f *testing.F) {
	for i, piece := range pieces {
		f.Add(piece, uint8(i), "")
		f.Add("G@os:Red "+piece+" db*", uint8(slices.Index(target.Types, target.Compound)), "|")
	}
	f.Fuzz(func(t *testing.T, tgt string, kind uint8, delimiter string) {
		checkFixes(t, target.Spec{Tgt: tgt, Type: target.Types[int(kind)%len(target.Types)], Delimiter: delimiter})
	})
}
