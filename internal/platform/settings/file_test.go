package settings

import (
	"strings"
	"testing"
)

func TestARefusalNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"no_tls: true\ntrusted_proxies:\n\t- 10.0.0.1\n": "line 3 is indented with a tab",
		"# a\u00a0b\nlisten:\u00a0:8000\nno_tls: true\n": "line 2 has a no-break space",
		"#" + strings.Repeat(" ", maxFileSize):           "larger than 1 MiB",
	} {
		if _, err := ReadFile(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %q", text, err, want)
		}
	}
}
