package saltapi

import (
	"net/http"
	"testing"

	"github.com/saltgate/saltgate/normalize/value"
)

func FuzzBodyOfAnyType(f *testing.F) {
	f.Add("application/x-yaml; charset=utf-8", []byte("- &a {client: local}\n- *a"))
	f.Add("TEXT/plain", []byte("\ufeff[{\"a\": NaN}]"))
	f.Fuzz(func(t *testing.T, contentType string, raw []byte) {
		data, err := parseBody(contentType, raw)
		if err != nil && pageOf(err).status >= http.StatusInternalServerError {
			t.Errorf("a bad body is a %d: %v", pageOf(err).status, err)
		}
		value.Pack(data) // It panics on what cannot be sent to the master.
	})
}

func FuzzAccept(f *testing.F) {
	f.Add("text/html;q=0.9, application/x-yaml; q=NaN, */*;q=")
	f.Fuzz(func(t *testing.T, header string) {
		if format, err := negotiate(header); err == nil && format != jsonType && format != yamlType {
			t.Errorf("%q chose %q", header, format)
		}
	})
}
