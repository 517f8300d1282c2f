package sim

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// function is one of Salt's functions. C is what it runs in: a minion or the master.
type function[C any] struct {
	// params is the signature in Python's notation, with defaults in YAML: "key, default='', **kwargs".
	params string
	doc    string
	run    func(c C, a arguments) (any, error)
}

// arguments holds a call's values by parameter name.
type arguments struct {
	*value.Map
	// rest and keywords are what *args and **kwargs took.
	rest     []any
	keywords *value.Map
}

func (a arguments) str(name string) string { return value.Str(a.Get(name)) }

func (a arguments) flag(name string) bool { return value.Truthy(a.Get(name)) }

// number reads a number, also from text, as Python's float does.
func (a arguments) number(name string) (float64, error) {
	n, err := strconv.ParseFloat(a.str(name), 64)
	if err != nil || math.IsNaN(n) {
		return 0, raise("ValueError", "invalid literal for a number: %s", value.Repr(a.Get(name)))
	}
	return n, nil
}

// signature is a function's parameters, parsed.
type signature struct {
	names          []string
	defaults       *value.Map
	rest, keywords bool
}

func (f function[C]) signature() signature {
	s := signature{defaults: value.NewMap()}
	for param := range strings.SplitSeq(f.params, ", ") {
		name, fallback, optional := strings.Cut(param, "=")
		switch name {
		case "":
		case "*args":
			s.rest = true
		case "**kwargs":
			s.keywords = true
		default:
			s.names = append(s.names, name)
			if optional {
				s.defaults.Append(name, saltarg.Value(fallback))
			}
		}
	}
	return s
}

// call binds the arguments as Python does, and runs the function.
func (f function[C]) call(c C, name string, args []any, kwargs *value.Map) (any, error) {
	s := f.signature()
	a := arguments{Map: s.defaults, rest: []any{}, keywords: kwargs.Clone()}
	name = name[strings.LastIndex(name, ".")+1:]
	for i, param := range s.names {
		named := a.keywords.Has(param)
		switch {
		case i < len(args) && named:
			return nil, raise(typeError, "%s() got multiple values for argument '%s'", name, param)
		case i < len(args):
			a.Set(param, args[i])
		case named:
			a.Set(param, a.keywords.Delete(param))
		case !a.Has(param):
			return nil, raise(typeError, "%s() missing 1 required positional argument: '%s'", name, param)
		}
	}
	if len(args) > len(s.names) {
		if !s.rest {
			return nil, raise(typeError, "%s() takes %d positional arguments but %d were given",
				name, len(s.names), len(args))
		}
		a.rest = args[len(s.names):]
	}
	if a.keywords.Len() > 0 && !s.keywords {
		return nil, raise(typeError, "%s() got an unexpected keyword argument %s",
			name, value.Repr(a.keywords.Entries()[0].Key))
	}
	return f.run(c, a)
}

// The exceptions that Salt reports in a way of their own.
const (
	typeError    = "TypeError"
	commandError = "CommandExecutionError"
)

// exceptionError is a Python exception.
type exceptionError struct{ class, message string }

func raise(class, format string, args ...any) error {
	return &exceptionError{class, fmt.Sprintf(format, args...)}
}

func (e *exceptionError) Error() string { return e.message }

// classOf gives the class of an exception. Any other error comes from a file, and is an OSError.
func classOf(err error) string {
	if e, ok := errors.AsType[*exceptionError](err); ok {
		return e.class
	}
	return "OSError"
}

func traceback(fun string, err error) string {
	module, name, _ := strings.Cut(fun, ".")
	return fmt.Sprintf("Traceback (most recent call last):\n  File \"salt/%s.py\", line 1, in %s\n%s: %s\n",
		module, name, classOf(err), err)
}
