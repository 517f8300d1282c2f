package integration_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestABadSettingStopsTheStartAndIsNamed(t *testing.T) {
	t.Parallel()
	m, err := lab.StartMaster(t.Context(), lab.Options{
		Simulator: true, Minions: lab.NoMinions,
		Files: map[string]string{"junk": "not a certificate", "secret": strings.Repeat("0123", 16)},
	})
	lab.Check(t, err)
	defer m.Close()
	const upstream = "upstream_user: a\nupstream_password: hunter2\nupstream: "
	for _, c := range []struct{ flag, variable, file, want string }{
		{flag: "--data-dri=x", want: `unknown flag --data-dri, did you mean "--data-dir"`},
		{
			variable: "SALTGATE_DATA_DRI=hunter2",
			want:     "unknown variable SALTGATE_DATA_DRI; did you mean SALTGATE_DATA_DIR?",
		},
		{variable: "saltgate_redis=hunter2", want: "unknown variable saltgate_redis; did you mean SALTGATE_REDIS?"},
		{variable: "SALTGATE_PORT=8000", want: "unknown variable SALTGATE_PORT"},
		{variable: "SALTGATE_JOB_RETENTION=30d", want: "--job-retention"},
		{file: "\ndata_dri: hunter2", want: `line 2: unknown setting "data_dri"; did you mean data_dir?`},
		{file: "log_level: warn\n---\nredsi: x", want: `unknown setting "redsi"`},
		{file: "no-tls: true\nNO_TLS: false", want: `"no_tls" is given twice`},
		{file: "upstream_password: {hunter2: x}", want: "upstream_password must be a plain value"},
		{file: "public_url: [a, b]", want: "public_url takes one value"},
		{file: "upstream_password=hunter2", want: "line 1: settings are written as"},
		{file: "#" + strings.Repeat(" ", 1<<20), want: "larger than 1 MiB"},
		{file: "no_tls: perhaps", want: "--no-tls"},
		{
			file: "webhook_secrets: ['a comma, and enough bytes']\nmetrics_from: everywhere",
			want: `--metrics-from: "everywhere"`,
		},
		{file: "trusted_proxies: [10.0.0.0/33]", want: "--trusted-proxies"},
		{file: "cors_origins: [grafana]", want: "--cors-origins"},
		{file: upstream + "salt:8000", want: "--upstream"},
		{file: upstream + "https://127.0.0.1:1\nupstream_ca: $ROOT/junk", want: "--upstream-ca"},
		{file: "database: mysql://a:hunter2@127.0.0.1:1/b", want: "--database"},
		{
			file: "database: postgres://127.0.0.1:1/b\nsecret_file: $ROOT/secret\nredis: http://:hunter2@127.0.0.1:1",
			want: "--redis",
		},
		{file: "secret_file: $ROOT/junk", want: "--secret-file"},
		{file: "tls_cert: $ROOT/junk\ntls_key: $ROOT/gone", want: "--tls-cert: " + m.Path("junk")},
		{flag: "--config=" + m.Path("gone"), want: m.Path("gone")},
	} {
		lab.Check(t, m.WriteFile("settings.yaml", c.file))
		// The variables of Kubernetes, and those of saltgate's other commands, are no mistake.
		environment := "SALTGATE_SERVICE_HOST=10.0.0.1 SALTGATE_REDIS_PORT=tcp://10.0.0.2:6379 " +
			"SALTGATE_PORT_80_TCP_ADDR=10.0.0.1 SALTGATE_URL=x SALTGATE_TOKEN=x " +
			"SALTGATE_CONFIG=" + m.Path("settings.yaml ") + c.variable
		printed, status := saltgate(t, strings.Fields(environment),
			strings.Fields("serve --listen=127.0.0.1:0 --master-config="+m.ConfigDir+
				" --data-dir="+m.Path("data ")+c.flag)...)
		if status == 0 || !strings.Contains(printed, c.want) || strings.Contains(printed, "hunter2") {
			t.Errorf("%.200v: status %d, %s", c, status, printed)
		}
	}
}

func TestEveryKeyOfTheExampleIsTaken(t *testing.T) {
	example, _ := saltgate(t, nil, "settings")
	help, _ := saltgate(t, nil, "serve", "--help")
	keys := regexp.MustCompile(`(?m)^#(\w+: )`)
	if got, want := len(keys.FindAllString(example, -1)), strings.Count(help, "($SALTGATE_")-1; got != want {
		t.Errorf("the example has %d keys, and the help %d beside --config", got, want)
	}
	for _, text := range []string{example, keys.ReplaceAllString(example, "$1")} {
		file := filepath.Join(t.TempDir(), "saltgate.yaml")
		lab.Check(t, os.WriteFile(file, []byte(text), 0o600))
		// This refusal comes once the file has been read, and before anything is opened.
		printed, _ := saltgate(t, nil, "serve", "--config", file, "--master-timeout=-1s")
		if !strings.Contains(printed, "--master-timeout cannot be negative") {
			t.Error(printed)
		}
	}
}
