package sim

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/saltgate/saltgate/normalize/value"
)

// stateCall is one state at work on a minion. It changes only the minion's memory.
type stateCall struct {
	*execution
	*chunk
	dryRun, triggered bool
}

var stateFunctions = map[string]func(stateCall) stateOutcome{
	"test.nop":                     testState(true, false),
	"test.succeed_without_changes": testState(true, false),
	"test.succeed_with_changes":    testState(true, true),
	"test.fail_without_changes":    testState(false, false),
	"test.fail_with_changes":       testState(false, true),
	"pkg.installed":                stateCall.packageInstalled,
	"file.managed":                 stateCall.fileManaged,
	"service.running":              stateCall.serviceRunning,
	"cmd.run":                      stateCall.commandRun,
}

func (s stateCall) apply() stateOutcome {
	function, ok := stateFunctions[s.module+"."+s.fun]
	if !ok {
		return unknownState(s.chunk)
	}
	if comment, broken := s.minion.Broken[s.name()]; broken && !s.dryRun {
		return stateOutcome{result: false, comment: comment}
	}
	return function(s)
}

// changed is the outcome of a state that has work to do, which takes about as long as given.
func (s stateCall) changed(changes *value.Map, did, would string, takes time.Duration) stateOutcome {
	if s.dryRun {
		return stateOutcome{comment: would, changes: changes}
	}
	s.spend(takes/2 + rand.N(takes+1))
	return stateOutcome{result: true, comment: did, changes: changes}
}

func testState(succeeds, changes bool) func(stateCall) stateOutcome {
	return func(s stateCall) stateOutcome {
		outcome := stateOutcome{result: true, comment: "Success!"}
		if changes {
			pretended := value.NewMap("testing", value.NewMap("old", "Unchanged", "new", "Something pretended to change"))
			outcome = s.changed(pretended, "Success!", "If we weren't testing, this would be successful with changes", 0)
		}
		if !succeeds && outcome.result != nil {
			outcome.result, outcome.comment = false, "Failure!"
		}
		if comment := s.args.Text("comment"); comment != "" && !s.dryRun {
			outcome.comment = comment
		}
		return outcome
	}
}

func (s stateCall) packageInstalled() stateOutcome {
	version := "1.0-1"
	if s.args.Has("version") {
		version = value.Str(s.args.Get("version"))
	}
	old, _ := s.minion.manage("pkg:"+s.name(), version, s.dryRun)
	if old == version {
		return stateOutcome{result: true, comment: "All specified packages are already installed"}
	}
	return s.changed(value.NewMap(s.name(), value.NewMap("old", old, "new", version)),
		"The following packages were installed/updated: "+s.name(),
		"The following packages would be installed/updated: "+s.name(), time.Second)
}

func (s stateCall) fileManaged() stateOutcome {
	content, err := s.fileContent()
	if err != nil {
		return stateOutcome{result: false, comment: err.Error()}
	}
	old, existed := s.minion.manage("file:"+s.name(), content, s.dryRun)
	changes := value.NewMap("diff", "New file", "mode", "0644")
	switch {
	case existed && old == content:
		return stateOutcome{result: true, comment: "File " + s.name() + " is in the correct state"}
	case existed:
		changes = value.NewMap("diff", udiff.Unified("", "", old, content))
	case s.dryRun:
		changes = value.NewMap("newfile", s.name())
	}
	return s.changed(changes, "File "+s.name()+" updated", "The file "+s.name()+" is set to be changed", 30*time.Millisecond)
}

func (s stateCall) fileContent() (string, error) {
	source := s.args.Text("source")
	if source == "" {
		return strings.TrimSuffix(s.args.Text("contents"), "\n") + "\n", nil
	}
	content, ok := s.master.fileRoots().read(s.env, strings.TrimPrefix(source, "salt://"))
	if !ok {
		return "", raise(commandError, "Source file %s not found in saltenv '%s'", source, s.env)
	}
	if s.args.Text("template") == "jinja" {
		return substitute(content, s.minion.facts())
	}
	return content, nil
}

func (s stateCall) serviceRunning() stateOutcome {
	changes := value.NewMap(s.name(), true)
	if _, running := s.minion.manage("service:"+s.name(), "", s.dryRun); !running {
		return s.changed(changes, "Started service "+s.name(), "Service "+s.name()+" is set to start", 300*time.Millisecond)
	}
	if s.triggered {
		return s.changed(changes, "Service restarted", "Service is set to be restarted", 300*time.Millisecond)
	}
	return stateOutcome{result: true, comment: "The service " + s.name() + " is already running"}
}

func (s stateCall) commandRun() stateOutcome {
	if s.dryRun {
		return stateOutcome{
			comment: fmt.Sprintf("Command %q would have been executed", s.name()),
			changes: value.NewMap("cmd", s.name()),
		}
	}
	stdout, stderr, code := s.shell(s.name())
	changes := value.NewMap("pid", newPID(), "retcode", code, "stdout", stdout, "stderr", stderr)
	return stateOutcome{result: code == 0, comment: fmt.Sprintf("Command %q run", s.name()), changes: changes}
}

func newPID() int64 { return 1000 + rand.Int64N(60000) }
