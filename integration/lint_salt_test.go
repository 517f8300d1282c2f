//go:build salt

package integration_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// Each file says that it is for role:web, with a word that Salt does not read there.
var misworded = map[string]string{
	"srv/salt/top.sls": "base:\r\n{% for role in ['web'] %}\r\n  'role:{{ role }}':\r\n" +
		"    - tgt_type: grain\r\n    - by_state_top\r\n{% endfor %}\r\n",
	"srv/pillar/top.sls":    "base:\n  'role:web':\n    - match:grain\n    - marked\n",
	"srv/pillar/marked.sls": "mark: by_pillar_top\n",
	"srv/salt/orch.sls": "step:\n  salt.function:\n    - name: test.echo\n    - arg: [by_orchestration]\n" +
		"    - tgt: role:web\n    - expr_form: Grain\n",
	"srv/salt/peers.sls": "by_mine_{{ salt['mine.get']('role:web', 'test.ping', expr_form='grain') " +
		"| join }}: test.nop\n",
	"srv/salt/runner.sls": "by_runner_{{ salt.saltutil.runner('cache.grains', tgt='role:web', expr_form='grain') " +
		"| join }}: test.nop\n",
	"srv/reactor/touch.sls": "touch:\n  local.file.touch:\n    - tgt: role:web\n" +
		"    - match: grain\n    - arg: [$ROOT/by_reactor]\n",
}

func TestFixedFilesDoWhatTheySay(t *testing.T) {
	t.Parallel()
	m, err := lab.StartMaster(t.Context(), lab.Options{
		Minions: 1, Files: misworded, MinionConfig: "mine_functions: {test.ping: []}",
		MasterConfig: "reactor: [lint/touch: [$ROOT/srv/reactor/touch.sls]]",
	})
	lab.Check(t, err)
	t.Cleanup(m.Close)
	reacted := func() bool {
		_, err := os.Stat(m.Path("by_reactor"))
		return err == nil
	}
	try := func(works bool) {
		_, err := m.SaltRun(t.Context(), "event.send", "lint/touch", "{a: b}")
		lab.Check(t, err)
		_, err = m.SaltCall(t.Context(), "web1", "mine.update")
		lab.Check(t, err)
		var printed []byte
		for _, call := range [][]string{{"state.show_top"}, {"pillar.items"}, {"state.apply", "peers"}} {
			output, _ := m.SaltCall(t.Context(), "web1", call...) // Before the fix, some of these fail.
			printed = append(printed, output...)
		}
		for _, orchestration := range []string{"orch", "runner"} {
			output, _ := m.SaltRun(t.Context(), "state.orchestrate", orchestration)
			printed = append(printed, output...)
		}
		for _, mark := range []string{
			"by_state_top", "by_pillar_top", `"web1": "by_orchestration"`, "by_mine_web1", "by_runner_web1",
		} {
			if strings.Contains(string(printed), mark) != works {
				t.Errorf("%s shows: %v, want %v, in\n%s", mark, !works, works, printed)
			}
		}
	}
	try(false)
	if reacted() {
		t.Error("the reactor worked before the fix")
	}
	report, status := saltgate(t, nil, "lint", "--fix", m.Path("srv"))
	if status != 0 || !strings.Contains(report, "fixed: 7") {
		t.Fatalf("status %d: %s", status, report)
	}
	try(true)
	lab.Eventually(t, "the reactor's job", reacted)
}

func TestLintFailsJustTheTopFilesThatSaltRefuses(t *testing.T) {
	texts := []string{
		"base:\n  '*':\n    - a\n", "", "base: {}\n", "base:\n  '*': []\n", "base:\n  '*':\n    - '2024'\n",
		"base:\n  '*':\n", "base:\n", "base:\n  '*': [a]\ndev:\n", "base:\n'*':\n  - a\n", "'*':\n  - a\n",
		"base:\n  - '*':\n    - a\n", "- base\n", "2024:\n  '*': [a]\n", "dev:\n  '*': a\n", "include:\n",
		"base:\n  '*':\n    - ok:\n", "base:\n  '*':\n    -\n", "base:\n  '*':\n    - 2024\n",
		"base:\n  '*':\n    - yes\n", "base:\n  '*':\n    - ''\n", "base:\n  '*':\n    - order: 0\n",
		"base:\n  '*': [a]\n{% if true %}\n  '*': [b]\n{% endif %}\n",
		"base:\n{% if grains.os == 'Debian' %}\n  '*': [a]\n{% endif %}\n",
		"base:\n  '*': [a]\n  web1:\n{% if grains.os == 'Debian' %}\n    - b\n{% endif %}\n",
		"base:\n  '*':\n{% if grains.os == 'Debian' %}\n    - a\n{% else %}\n    - b\n{% endif %}\n",
		"base:\n{% if true %}\n  '*': [a]\n",
		"base:\n  '*': [a]\n{% endif %}\n", "base:\n  '*':\n    - {{ grains['os']] }}\n",
		"base:\n  '*':\n    - {{ grains['os'] | lowre }}\n",
		"{% load_yaml as all %}[a]{% endload %}{% do all.append('b') %}\n" +
			"{% profile as 'top' %}\nbase:\n  '*': {{ all | yaml }}\n{% endprofile %}\n",
	}
	var cases []*value.Map
	for _, text := range texts {
		opts := value.NewMap("grains", value.NewMap("os", "Rocky"))
		files := value.NewMap("base", value.NewMap("top.sls", text), "dev", value.NewMap())
		cases = append(cases, value.NewMap("pillar", false, "opts", opts, "files", files))
	}
	folder := filepath.Join(t.TempDir(), "salt")
	lab.Check(t, os.Mkdir(folder, 0o700))
	for i, answer := range askSaltOfTops(t, cases) {
		lab.Check(t, os.WriteFile(filepath.Join(folder, "top.sls"), []byte(texts[i]), 0o600))
		if printed, status := saltgate(t, nil, "lint", folder); (status == 1) != answer.Has("error") {
			t.Errorf("%q: Salt gives %s, and lint exits %d: %s", texts[i], value.Repr(answer), status, printed)
		}
	}
}

func TestLintFailsJustTheNamesThatSaltCannotFind(t *testing.T) {
	t.Parallel()
	m, err := lab.StartMaster(t.Context(), lab.Options{Minions: 1})
	lab.Check(t, err)
	t.Cleanup(m.Close)
	for _, name := range []string{"a", "b", "c d", "e/sls"} {
		lab.Check(t, m.WriteFile("srv/salt/"+name+".sls", name+": test.nop\n"))
	}
	for _, items := range []string{
		"- a\n    - c d\n    - e.sls", "- a.sls", "- a, b", "- a\n      - b", "- salt://a", "- base:a",
	} {
		lab.Check(t, m.WriteFile("srv/salt/top.sls", "base:\n  '*':\n    "+items+"\n"))
		output, _ := m.SaltCall(t.Context(), "web1", "state.show_highstate") // It fails for most of these.
		notFound := strings.Contains(string(output), "No matching sls found")
		if printed, status := saltgate(t, nil, "lint", m.Path("srv/salt")); (status == 1) != notFound {
			t.Errorf("%q: Salt gives %s, and lint exits %d: %s", items, output, status, printed)
		}
	}
}
