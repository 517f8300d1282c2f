package sim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

var processModule = module{
	"cmd.run": {"cmd, python_shell=None, **kwargs", "Pretends to run a command. Nothing is executed.", runCommand},
	"saltutil.running": {"", "Lists the jobs that are running.", func(e *execution, _ arguments) (any, error) {
		running := []any{}
		for _, p := range e.others() {
			running = append(running, p.describe())
		}
		return running, nil
	}},
	"saltutil.find_job": {"jid", "Describes a job if it is running.", func(e *execution, a arguments) (any, error) {
		if p := e.other(a.str("jid")); p != nil {
			return p.describe(), nil
		}
		return value.NewMap(), nil
	}},
	"ps.pgrep":          {"pattern, user=None, full=False", "Finds the processes of jobs by their title.", findProcesses},
	"saltutil.kill_job": {"jid", "Kills a job, which then never answers.", signalJob(9)},
	"saltutil.term_job": {"jid", "Ends a job, which then never answers.", signalJob(15)},
}

func findProcesses(e *execution, a arguments) (any, error) {
	e.minion.mu.Lock()
	defer e.minion.mu.Unlock()
	var pids []any
	for p := range e.minion.processes {
		title := "salt-minion"
		if a.flag("full") {
			title += " ProcessPayload(jid=" + p.job.Text("jid") + ")"
		}
		if strings.Contains(title, a.str("pattern")) {
			pids = append(pids, p.pid)
		}
	}
	if pids == nil {
		return nil, nil //nolint:nilnil // Salt answers None.
	}
	return pids, nil
}

func signalJob(signal int) func(*execution, arguments) (any, error) {
	return func(e *execution, a arguments) (any, error) {
		p := e.other(a.str("jid"))
		if p == nil {
			return "", nil
		}
		p.kill()
		return fmt.Sprintf("Signal %d sent to job %s at pid %d", signal, a.str("jid"), p.pid), nil
	}
}

// others gives the minion's other jobs, oldest first.
func (e *execution) others() []*process {
	e.minion.mu.Lock()
	defer e.minion.mu.Unlock()
	var others []*process
	for _, jid := range slices.Sorted(maps.Keys(e.minion.running)) {
		if jid != e.job.Text("jid") {
			others = append(others, e.minion.running[jid])
		}
	}
	return others
}

func (e *execution) other(jid string) *process {
	for _, p := range e.others() {
		if p.job.Text("jid") == jid {
			return p
		}
	}
	return nil
}

func (p *process) describe() *value.Map { return merged(value.NewMap("pid", p.pid), p.job) }

const notFound = 127

// runCommand has a shell only when asked. Without one, the line is a single program with its arguments.
func runCommand(e *execution, a arguments) (any, error) {
	if a.flag("python_shell") {
		stdout, stderr, code := e.shell(a.str("cmd"))
		e.retcode = code
		return strings.TrimSpace(stdout + "\n" + stderr), nil
	}
	output, code, words := "", int64(notFound), commandWords(a.str("cmd"))
	if len(words) > 0 && words[0] != "exit" {
		output, code = e.command(words[0], words[1:])
	}
	if code == notFound {
		return nil, raise(commandError, "Unable to run command '%s', reason: [Errno 2] No such file or directory",
			value.Repr(value.FromStrings(words)))
	}
	e.retcode = code
	return output, nil
}

func commandWords(command string) []string {
	return strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(command))
}

// shell works out what a command line would print, for a few commands joined by ";".
// It never starts a program.
func (e *execution) shell(line string) (stdout, stderr string, code int64) {
	var out, errs []string
	for command := range strings.SplitSeq(line, ";") {
		words := commandWords(command)
		if len(words) == 0 {
			continue
		}
		text, status := e.command(words[0],
			slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return word == ">&2" }))
		if text != "" && (status != 0 || slices.Contains(words, ">&2")) {
			errs = append(errs, text)
		} else if text != "" {
			out = append(out, text)
		}
		code = status
		if words[0] == "exit" {
			break
		}
	}
	return strings.Join(out, "\n"), strings.Join(errs, "\n"), code
}

func (e *execution) command(name string, args []string) (output string, code int64) {
	number, _ := strconv.ParseFloat(strings.Join(args, ""), 64)
	grains := e.minion.facts().grains
	switch name {
	case "echo":
		return strings.Join(args, " "), 0
	case "true":
		return "", 0
	case "false":
		return "", 1
	case "exit":
		return "", int64(number)
	case "sleep":
		e.spend(seconds(number))
		return "", 0
	case "whoami":
		return "root", 0
	case "hostname":
		return grains.Text("host"), 0
	case "uname":
		if slices.Contains(args, "-r") {
			return grains.Text("kernelrelease"), 0
		}
		return grains.Text("kernel"), 0
	}
	return "/bin/sh: 1: " + name + ": not found", notFound
}
