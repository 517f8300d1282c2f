package settings

import (
	"strings"
	"testing"
)

func FuzzSettingsFile(f *testing.F) {
	f.Add("\ufeffData_Dir: /a # b\r\ncors-origins: &x [c, d]\nlisten: *x")
	f.Fuzz(func(t *testing.T, text string) {
		resolver, err := ReadFile(strings.NewReader(text))
		if err != nil && !strings.HasPrefix(err.Error(), "--config") {
			t.Errorf("the error does not name the file's flag: %v", err)
		}
		if (err == nil) == (resolver == nil) {
			t.Errorf("got %v and %v", resolver, err)
		}
	})
}
