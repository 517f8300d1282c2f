// Package doctor judges a set-up, and says how to mend what is wrong with it. No check writes anything.
package doctor

import (
	"fmt"
	"slices"
)

// Level says how much a finding matters.
type Level string

// The levels. With a Problem, saltgate does not start or cannot do its work.
const (
	OK      Level = "ok"
	Skipped Level = "skipped"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is one thing that a check saw. A warning and a problem say how to mend it. Neither text holds a secret.
type Finding struct {
	Level      Level
	Text, Mend string
}

// Result is the findings of one check.
type Result []Finding

// Skip is the result of a check that does not apply, or cannot be made.
func Skip(why string) Result { return Result{{Level: Skipped, Text: why}} }

// Failed reports whether there is a problem.
func (r Result) Failed() bool {
	return slices.ContainsFunc(r, func(f Finding) bool { return f.Level == Problem })
}

func (r *Result) warn(mend, format string, args ...any) { r.add(Warning, mend, format, args...) }

func (r *Result) fail(mend, format string, args ...any) { r.add(Problem, mend, format, args...) }

func (r *Result) add(level Level, mend, format string, args ...any) {
	f := Finding{level, fmt.Sprintf(format, args...), mend}
	if !slices.Contains(*r, f) {
		*r = append(*r, f)
	}
}

// orOK gives the findings, or one OK finding with this text if there are none.
func (r Result) orOK(format string, args ...any) Result {
	if len(r) == 0 {
		r.add(OK, "", format, args...)
	}
	return r
}

func problem(mend, format string, args ...any) (r Result) {
	r.fail(mend, format, args...)
	return r
}

// Settings judges the error with which the services opened.
func Settings(err error) Result {
	if err != nil {
		return problem("Correct that setting. saltgate serve --help explains its own.", "serve would not start: %v", err)
	}
	return Result{}.orOK("serve takes them, and the master's rest_cherrypy")
}
