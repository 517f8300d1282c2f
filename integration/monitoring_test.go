package integration_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/saltgate/saltgate/integration/lab"
)

type monitoringRule struct {
	Alert  string `json:"-"`
	Record string `json:"record"`
	Expr   string `json:"expr"`
}

func alertRules(t *testing.T) []monitoringRule {
	t.Helper()
	var file struct {
		Groups []struct{ Rules []monitoringRule }
	}
	lab.Check(t, yaml.Unmarshal([]byte(lab.Run(t, "..", "cat", "packaging/monitoring/alerts.yml")), &file))
	return file.Groups[0].Rules
}

// promtool writes a document as JSON, which is YAML, and runs a command on it.
func promtool(t *testing.T, command string, document any) {
	t.Helper()
	text, err := json.Marshal(document)
	lab.Check(t, err)
	file := filepath.Join(t.TempDir(), "rules.yml")
	lab.Check(t, os.WriteFile(file, text, 0o600))
	lab.Run(t, ".", lab.Tool("promtool"), command, "rules", file)
}

func TestTheDashboardTheAlertsAndTheDocsUseFiguresThatExist(t *testing.T) {
	t.Parallel()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	lab.Check(t, json.Unmarshal([]byte(lab.Run(t, "..", "cat", "packaging/monitoring/dashboard.json")), &dashboard))
	var queries []monitoringRule
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, monitoringRule{
				Record: "q" + strings.Repeat("_", len(queries)),
				Expr:   strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"),
			})
		}
	}
	promtool(t, "check", map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": queries}}})

	_, get := startWithTLS(t, nil)
	lab.Eventually(t, "a request to be counted", func() bool {
		_, text := get()
		return strings.Contains(text, "\nsaltgate_http_requests_total{")
	})
	_, scraped := get()
	docs := lab.Run(t, "..", "cat", "docs/monitoring.md")
	for _, family := range regexp.MustCompile(`# TYPE (saltgate_\w+)`).FindAllStringSubmatch(scraped, -1) {
		if !strings.Contains(docs, "`"+family[1]+"`") {
			t.Errorf("docs/monitoring.md lacks %s", family[1])
		}
	}
	label := regexp.MustCompile(`(\w+)(?:=|!=|=~|!~)"`)
	for _, rule := range slices.Concat(queries, alertRules(t), []monitoringRule{{Expr: docs}}) {
		metricUse := regexp.MustCompile(`\b((?:saltgate|process|go)_\w+)(\{[^}]*\})?`)
		for _, use := range metricUse.FindAllStringSubmatch(rule.Expr, -1) {
			series := regexp.MustCompile(`(?m)^` + use[1] + `(_bucket)?[{ ].*`).FindString(scraped)
			if series == "" {
				t.Errorf("there is no figure %s", use[1])
			}
			for _, name := range label.FindAllStringSubmatch(use[2], -1) {
				if name[1] != "job" && name[1] != "instance" && !strings.Contains(series, name[1]+`="`) {
					t.Errorf("%s has no label %s", use[1], name[1])
				}
			}
		}
	}
}

// Each series has the values of a healthy gateway and those of one in trouble, minute by minute.
var alertSeries = []struct{ alert, series, healthy, troubled string }{
	{"SaltgateDown", `up{`, "1x90", "0x90"},
	{"SaltgateCheckFailing", `saltgate_check_up{check="redis",`, "1x90", "0x90"},
	{"SaltgateHasNoSingleLeader", `saltgate_leader{`, "1x90", "0x90"},
	{"", `saltgate_http_requests_total{code="200",route="/api/v1/jobs",`, "0+100x90", ""},
	{"", `saltgate_http_requests_total{code="503",route="/readyz",`, "0+100x90", ""},
	{"SaltgateRequestsFailing", `saltgate_http_requests_total{code="503",route="/api/v1/jobs",`, "0+1x90", "0+10x90"},
	{"SaltgateIndexLagging", `saltgate_index_lag_seconds{`, "1x90", "60x90"},
	{"SaltgateHistoryIncomplete", `saltgate_index_current{`, "1x90", "0x90"},
	{"SaltgateBusFlapping", `saltgate_bus_gaps_total{`, "0x80 1x10", "0+1x90"},
	{"", `saltgate_jobs_ended_total{status="succeeded",`, "0+2x90", ""},
	{"SaltJobsFailing", `saltgate_jobs_ended_total{status="failed",`, "0+1x90", "0+3x90"},
	{"SaltgateCertificateExpiring", `saltgate_tls_expiry_timestamp_seconds{`, "9000000x90", "90000x90"},
	{"SaltgateCertificateNotReloaded", `saltgate_tls_reload_failing{`, "0x90", "1x90"},
}

func TestEachAlertFiresForItsTroubleAlone(t *testing.T) {
	type object = map[string]any
	var tests []object
	for _, rule := range alertRules(t) {
		var input []object
		for _, s := range alertSeries {
			values := s.healthy
			if s.alert == rule.Alert {
				values = s.troubled
			}
			input = append(input, object{"series": s.series + `job="saltgate",instance="a"}`, "values": values})
		}
		tests = append(tests, object{"interval": "1m", "input_series": input, "promql_expr_test": []object{{
			"expr": `count by (alertname) (ALERTS{alertstate="firing"})`, "eval_time": "90m",
			"exp_samples": []object{{"labels": `{alertname="` + rule.Alert + `"}`, "value": 1}},
		}}})
	}
	alerts := inRepository(t, "packaging/monitoring/alerts.yml")
	promtool(t, "test", object{"rule_files": []string{alerts}, "tests": tests})
}
