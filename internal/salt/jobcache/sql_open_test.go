package jobcache

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/platform/certs/certstest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

func TestMySQLTakesCertificatesSavedOnWindows(t *testing.T) {
	pair := certstest.New(t, "db", time.Hour)
	save := func(pem string) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		testkit.Check(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(pem, "\n", "\r\n")), 0o600))
		return path
	}
	secure, err := mysqlTLS(save(pair.Cert), save(pair.Cert), save(pair.Key))
	if err != nil || secure.RootCAs == nil || len(secure.Certificates) != 1 {
		t.Errorf("got %+v, %v", secure, err)
	}
	if _, err := mysqlTLS(save(pair.Key), "", ""); err == nil || !strings.Contains(err.Error(), "mysql.ssl_ca") {
		t.Errorf("a key in the place of the CA gave %v", err)
	}
}
