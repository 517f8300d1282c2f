package normalize

import (
	"fmt"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// masterException starts the result of a runner or wheel function that raised.
	masterException = "Exception occurred in "
	// masterUsage starts the result of one that got the wrong arguments. Salt reports that as a success.
	masterUsage      = "\nPassed invalid arguments: "
	tracebackHeading = "Traceback (most recent call last):"
	// maxMessage bounds an error's message. The whole text stays in the return's value.
	maxMessage = 1000
)

// failureInValue finds a failure that shows in what a function returned. flagged and cleared
// say that the retcode or the success flag already tell of a failure, or of none.
func (c call) failureInValue(flagged, cleared bool) *api.ReturnError {
	if failure := c.compileFailure(); failure != nil {
		return failure
	}
	switch v := c.value.(type) {
	case string:
		if failure := masterFailure(v); failure != nil && (c.load.Kind != api.KindLocal || c.callsMaster()) {
			return failure
		}
		inner := c.load.argument("fun", 0)
		if c.load.function() == "salt.cmd" && v == fmt.Sprintf("'%s' is not available.", inner) {
			return newError(api.ErrorUnknownFunction, v)
		}
		if cleared || c.success == true {
			return nil
		}
		return minionFailure(c.load.function(), v, flagged)
	case *value.Map:
		// For a name that only starts real functions' names, a minion lists those as well.
		if text := v.Text(c.load.function()); !cleared && unavailable(text) {
			return newError(api.ErrorUnknownFunction, text)
		}
		return c.reportedFailure(v)
	default:
		return nil
	}
}

// callsMaster reports whether a minion's function passes on the result of a runner or wheel function.
func (c call) callsMaster() bool {
	return c.load.function() == "saltutil.runner" || c.load.function() == "saltutil.wheel"
}

// reportedFailure applies the minion's own rule, which its scheduler and the master's runners omit:
// a map whose result or success is false is a failure.
func (c call) reportedFailure(m *value.Map) *api.ReturnError {
	for _, key := range []string{"result", "success"} {
		// A highstate that state.disable forbids says so in text, and ends with retcode 0.
		if m.Get(key) == false || m.Get(key) == "False" && runsStates(c.load) {
			return newError(api.ErrorRetcode, fmt.Sprintf("%s reported that its %s is false", c.name(), key))
		}
	}
	// Salt also says this of an entry from pillar, which it cannot change, and leaves the result true.
	if strings.HasPrefix(c.load.function(), "schedule.") &&
		strings.HasPrefix(m.Text("comment"), "Event module not available") {
		return newError(api.ErrorRetcode,
			c.name()+" changed nothing; an entry that comes from pillar can only be changed there")
	}
	// salt-run exits with this retcode. A minion has already put it in its own, if that is
	// known, unless told to ignore it.
	code, _ := m.Get("retcode").(int64)
	if code != 0 && (c.load.Kind != api.KindLocal || c.retcode == nil && c.success == nil) {
		return newError(api.ErrorRetcode, fmt.Sprintf("%s ended with retcode %d", c.name(), code))
	}
	return nil
}

func masterFailure(text string) *api.ReturnError {
	if strings.HasPrefix(text, masterUsage) {
		return newError(api.ErrorInvalidArguments, firstLine(text))
	}
	if !strings.HasPrefix(text, masterException) {
		return nil
	}
	cause := exceptionLine(text)
	switch {
	case strings.Contains(cause, "' is not available."):
		return newError(api.ErrorUnknownFunction, cause)
	case strings.Contains(cause, "SaltInvocationError"):
		return newError(api.ErrorInvalidArguments, cause)
	default:
		return newError(api.ErrorException, cause)
	}
}

// minionFailure recognises the texts that a minion writes for a function that it could not run to its end.
// Those that any command could print count only if the return is flagged as a failure.
func minionFailure(fun, text string, flagged bool) *api.ReturnError {
	switch {
	case unavailable(text) && (flagged || strings.HasPrefix(text, "'"+fun+"'")):
		return newError(api.ErrorUnknownFunction, text)
	case strings.HasPrefix(text, "Function '"+fun+"' is not supported for resource type "):
		return newError(api.ErrorUnknownFunction, text)
	case strings.HasPrefix(text, "Passed invalid arguments to "+fun+":"),
		strings.HasPrefix(text, "ERROR executing '"+fun+"':"):
		return newError(api.ErrorInvalidArguments, firstLine(text))
	case strings.HasPrefix(text, "The minion function caused an exception"),
		flagged && strings.HasPrefix(text, tracebackHeading) && !strings.HasPrefix(fun, "cmd."):
		return newError(api.ErrorException, exceptionLine(text))
	case strings.HasPrefix(text, "Command required for '"+fun+"' not found"),
		text == "Unhandled exception running "+fun,
		flagged && strings.HasPrefix(text, "ERROR: ") && !strings.HasPrefix(fun, "cmd."):
		return newError(api.ErrorException, text)
	default:
		return nil
	}
}

func unavailable(text string) bool {
	return strings.HasPrefix(text, "'") &&
		(strings.Contains(text, "' is not available.") || strings.Contains(text, "' __virtual__ returned False"))
}

// exceptionLine gives what follows the last frame of a traceback.
func exceptionLine(text string) string {
	// The message of a render error may quote further tracebacks, and the first such error is the cause.
	const renderError = "salt.exceptions.SaltRenderError: "
	if _, cause, found := strings.Cut(text, "\n"+renderError); found {
		cause, _, _ = strings.Cut(cause, "\n\nDuring handling of")
		cause, _, _ = strings.Cut(cause, "\n"+tracebackHeading)
		return renderError + cause
	}
	start := strings.LastIndex(text, tracebackHeading)
	if start < 0 {
		return text
	}
	rest := strings.TrimPrefix(text[start+len(tracebackHeading):], "\n")
	for strings.HasPrefix(rest, " ") {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return rest
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

func newError(kind api.ReturnErrorKind, message string) *api.ReturnError {
	message = strings.TrimSpace(message)
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "…"
	}
	return &api.ReturnError{Kind: kind, Message: message}
}
