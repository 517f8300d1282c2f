//go:build salt

package integration_test

import (
	"os"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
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
		output, _ := m.SaltRun(t.Context(), "state.orchestrate", "orch")
		printed = append(printed, output...)
		for _, mark := range []string{"by_state_top", "by_pillar_top", `"web1": "by_orchestration"`, "by_mine_web1"} {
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
	if status != 0 || !strings.Contains(report, "fixed: 6") {
		t.Fatalf("status %d: %s", status, report)
	}
	try(true)
	lab.Eventually(t, "the reactor's job", reacted)
}
